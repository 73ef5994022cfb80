doc: One step of stochastic gradient descent for four learners, in the operations that TABLA has.
import: [nn]
components:
  linear:
    doc: Least-squares regression.
    args:
      - x: input f32[Features]
      - y: input f32
      - w: state f32[Features]
      - mu: param f32
    body:
      - error = sum[i](w[i] * x[i]) - y
      - w -= mu * (error * x)

  logistic:
    doc: Logistic regression, for a label of 0 or 1.
    args:
      - x: input f32[Features]
      - y: input f32
      - w: state f32[Features]
      - mu: param f32
    body:
      - error = nn.sigmoid(sum[i](w[i] * x[i])) - y
      - w -= mu * (error * x)

  svm:
    doc: The support vector machine of TABLA's benchmarks, which steps where the margin is above 1. The hinge loss would step below it.
    args:
      - x: input f32[Features]
      - y: input f32
      - w: state f32[Features]
      - mu: param f32
    body:
      - margin = y * sum[i](w[i] * x[i])
      - pull = -y if margin > 1 else 0
      - w -= mu * (pull * x)

  fit:
    doc: Moves each row of factors toward its rating, given the other side's factors.
    args:
      - w: state f32[N, K]
      - x: input f32[K]
      - rated: input f32[N]
      - y: input f32[N]
      - mu: input f32
    body:
      - error[n] = sum[k](w[n, k] * x[k]) * rated[n] - y[n]
      - w[n, k] -= mu * (error[n] * x[k])

  recommender:
    doc: Matrix factorisation, for one item's factors x1 and one user's x2.
    args:
      - x1: input f32[Rank]
      - x2: input f32[Rank]
      - r1: input f32[Items]
      - y1: input f32[Items]
      - r2: input f32[Users]
      - y2: input f32[Users]
      - w1: state f32[Items, Rank]
      - w2: state f32[Users, Rank]
      - mu: param f32
    body:
      - fit(w1, x2, r1, y1, mu)
      - fit(w2, x1, r2, y2, mu)
