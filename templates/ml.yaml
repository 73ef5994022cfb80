doc: >
  Classical models and optimisers. A model gives its mean loss on a batch and the gradients, and an optimiser applies
  a gradient to a `state`, so any model trains with any optimiser. The optimisers follow `torch.optim`.
import: [linalg, nn]
components:
  # Linear models

  least_squares:
    doc: >
      The `w` and `b` that minimise `sum((x w + b - target) ** 2) + alpha * sum(w ** 2)`, by the normal equations.
      Features that depend on each other need an `alpha` above 0.
    args:
      - x: input T[N, F]
      - target: input T[N]
      - alpha: input T = 0
      - w: output T[F]
      - b: output T
    body:
      - centre[f] = mean[n](x[n, f])
      - centred = x - centre
      - level = mean(target)
      - gram[f, g] = sum[n](centred[n, f] * centred[n, g]) + (alpha if f == g else 0)
      - moment[f] = sum[n](centred[n, f] * (target[n] - level))
      - w = linalg.solve(gram, moment)
      - b = level - sum(centre * w)

  linear_regression:
    doc: The mean squared error of the scores `x w + b`, and its gradients. Each model adds `l2 * sum(w ** 2) / 2` to its loss.
    args:
      - x: input T[N, F]
      - target: input T[N]
      - w: input T[F]
      - b: input T = 0
      - l2: input T = 0
      - loss: output T
      - grad_w: output T[F]
      - grad_b: output T
    body:
      - error = linalg.matvec(x, w) + b - target
      - loss, grad_w, grad_b = _penalised_mean(x, w, l2, error ** 2, 2 * error)

  logistic_regression:
    doc: The cross-entropy of the probabilities `sigmoid(x w + b)`, and its gradients.
    args: &classifier_args
      - x: input T[N, F]
      - label: input bool[N]
      - w: input T[F]
      - b: input T = 0
      - l2: input T = 0
      - loss: output T
      - grad_w: output T[F]
      - grad_b: output T
    body:
      - side = 2 * T(label) - 1
      - margin = side * (linalg.matvec(x, w) + b)
      - loss, grad_w, grad_b = _penalised_mean(x, w, l2, nn.softplus(-margin), -side * nn.sigmoid(-margin))

  svm:
    doc: The hinge loss of a linear support vector machine, and its subgradients. A score `x w + b` above 0 means true.
    args: *classifier_args
    body:
      - side = 2 * T(label) - 1
      - margin = side * (linalg.matvec(x, w) + b)
      - loss, grad_w, grad_b = _penalised_mean(x, w, l2, max(1 - margin, 0), -side if margin < 1 else 0)

  _penalised_mean:
    doc: A linear model's loss and gradients, from each sample's loss and its slope in the score.
    args:
      - x: input T[N, F]
      - w: input T[F]
      - l2: input T
      - each: input T[N]
      - slope: input T[N]
      - loss: output T
      - grad_w: output T[F]
      - grad_b: output T
    body:
      - loss = mean(each) + l2 * sum(w ** 2) / 2
      - grad_w[f] = sum[n](slope[n] * x[n, f]) / N + l2 * w[f]
      - grad_b = mean(slope)

  # Clustering

  nearest:
    doc: The nearest centre of each point, the first of equals, and its squared distance.
    args:
      - x: input T[N, D]
      - centres: input T[K, D]
      - cluster: output i64[N]
      - distance: output T[N]
    require:
      - K > 0
    body:
      - distances[n, k] = sum[d]((x[n, d] - centres[k, d]) ** 2)
      - cluster[n] = argmin[k](distances[n, k])
      - distance[n] = min[k](distances[n, k])

  kmeans:
    doc: >
      Lloyd's algorithm from the centres `start`. A centre with no points stays where it is. `cluster` and `inertia`, the sum of the
      squared distances, are those of the final centres.
    args:
      - x: input T[N, D]
      - start: input T[K, D]
      - iterations: param i64 = 10
      - centres: output T[K, D]
      - cluster: output i64[N]
      - inertia: output T
    body:
      - centres = start
      - for: _pass < iterations
        do:
          - cluster, _ = nearest(x, centres)
          - member = T(nn.one_hot(cluster, K))
          - count[k] = sum[n](member[n, k])
          - total[k, d] = sum[n](member[n, k] * x[n, d])
          - centres[k] = total[k] / max(count[k], 1) if count[k] > 0 else centres[k]
      - cluster, distance = nearest(x, centres)
      - inertia = sum(distance)

  # Optimisers

  sgd:
    doc: One step of stochastic gradient descent. With `momentum` it keeps a `velocity`.
    args:
      - w: state T[...S]
      - grad: input T[...S]
      - lr: input T = 1e-3
      - momentum: param T = 0
      - weight_decay: input T = 0
      - nesterov: param bool = false
    let:
      - Kept = S if momentum != 0 else [0]
    locals:
      - velocity: state T[...Kept]
    require:
      - momentum > 0 or (momentum == 0 and not nesterov)
    body:
      - slope = grad + weight_decay * w
      - if: momentum != 0
        then:
          - velocity = momentum * velocity + slope
          - slope = slope + momentum * velocity if nesterov else velocity
      - w -= lr * slope

  adam:
    doc: One step of Adam. With `decoupled` it is AdamW, whose `weight_decay` shrinks `w` and stays out of the moments.
    args:
      - w: state T[...S]
      - grad: input T[...S]
      - lr: input T = 1e-3
      - beta1: param T = 0.9
      - beta2: param T = 0.999
      - eps: param T = 1e-8
      - weight_decay: input T = 0
      - decoupled: param bool = false
    locals:
      - step: state i32
      - exp_avg: state T[...S]
      - exp_avg_sq: state T[...S]
    require:
      - 0 <= beta1 < 1 and 0 <= beta2 < 1
    body:
      - if: decoupled
        then:
          - slope = grad
          - w -= lr * weight_decay * w
        else:
          - slope = grad + weight_decay * w
      - step += 1
      - exp_avg += (1 - beta1) * (slope - exp_avg)
      - exp_avg_sq += (1 - beta2) * (slope ** 2 - exp_avg_sq)
      # 1 - beta ** step, without the cancellation of the first steps.
      - filled1 = -expm1(step * log(beta1))
      - filled2 = -expm1(step * log(beta2))
      - w -= lr / filled1 * exp_avg / (sqrt(exp_avg_sq / filled2) + eps)
