doc: Controllers and estimators in discrete time. Each call is one step.
import: [linalg]
components:
  # Feedback

  pid:
    doc: >
      A proportional, integral and derivative controller for each element of `error`, with its command kept between `low` and `high`.
      The integral holds still while it would push further past a limit. The first step has no derivative.
    args:
      - error: input T[...]
      - kp: input T[...]
      - ki: input T[...] = 0
      - kd: input T[...] = 0
      - dt: input T = 1
      - low: input T[...] = -inf
      - high: input T[...] = inf
      - command: output T[...]
    locals:
      - integral: state T[...]
      - last_error: state T[...]
      - started: state bool
    body:
      - growth = ki * error * dt
      - change = (error - last_error) / dt if started else 0
      - wanted = kp * error + integral + growth + kd * change
      - command = clip(wanted, low, high)
      - integral += 0 if (wanted > high and growth > 0) or (wanted < low and growth < 0) else growth
      - last_error = error
      - started = true

  mpc:
    doc: >
      Linear model-predictive control. From the state `x` of the plant `x' = a x + b u`, plans `horizon` commands between `low` and
      `high` that minimise the sum of `(x' - goal) q (x' - goal) + u r u`, by `iterations` accelerated projected gradient
      steps. `q` and `r` are symmetric. Apply `plan[0]`.
    args:
      - x: input T[X]
      - a: input T[X, X]
      - b: input T[X, U]
      - q: input T[X, X]
      - r: input T[U, U]
      - horizon: param i64
      - low: input T[U] = -inf
      - high: input T[U] = inf
      - goal: input T[X] = 0
      - iterations: param i64 = 100
      - plan: output T[horizon, U]
    locals:
      - ahead: T[horizon, U]
    require:
      - horizon > 0 and iterations > 0
    body:
      - drift, effect = _responses(x, a, b, horizon)
      - weighted[t, i, s, u] = sum[j](q[i, j] * effect[t, j, s, u])
      - hessian[s, u, p, v] = sum[t, i](weighted[t, i, s, u] * effect[t, i, p, v]) + (r[u, v] if s == p else 0)
      - pull[s, u] = sum[t, i](weighted[t, i, s, u] * (drift[t, i] - goal[i]))
      # A diagonal of the absolute row sums dominates the Hessian, so these steps cannot overshoot.
      - stiffness[s, u] = sum[p, v](abs(hessian[s, u, p, v]))
      - rate = 1 / stiffness if stiffness > 0 else 0
      - for: step < iterations
        do:
          - slope[s, u] = sum[p, v](hessian[s, u, p, v] * ahead[p, v]) + pull[s, u]
          - next = clip(ahead - rate * slope, low, high)
          - ahead = next + T(step) / (step + 3) * (next - plan)
          - plan = next

  _responses:
    doc: The states that follow `x` with no command, and how state `t + 1` moves with command `s`.
    args:
      - x: input T[X]
      - a: input T[X, X]
      - b: input T[X, U]
      - horizon: param i64
      - drift: output T[horizon, X]
      - effect: output T[horizon, X, horizon, U]
    locals:
      - reach: T[X, horizon, U]
    body:
      - free = x
      - for: t < horizon
        do:
          - free = linalg.matvec(a, free)
          - reach[i, s, u] = b[i, u] if s == t else sum[j](a[i, j] * reach[j, s, u])
          - drift[t] = free
          - effect[t] = reach

  # Estimation

  kalman_predict:
    doc: Moves the estimate `x` and its covariance `p` on by the model `x' = f x + drive`, whose noise has the covariance `q`.
    args:
      - x: state T[X]
      - p: state T[X, X]
      - f: input T[X, X]
      - q: input T[X, X]
      - drive: input T[X] = 0
    body:
      - x = linalg.matvec(f, x) + drive
      - p = _congruent(f, p) + q

  kalman_update:
    doc: >
      Corrects `x` and `p` by a measurement `z = h x`, whose noise has the covariance `r`. It uses Joseph's form, which keeps `p`
      positive under rounding.
    args:
      - x: state T[X]
      - p: state T[X, X]
      - z: input T[Z]
      - h: input T[Z, X]
      - r: input T[Z, Z]
    body:
      - gain = linalg.transpose(linalg.solve(_congruent(h, p) + r, linalg.matmul(h, p)))
      - x += linalg.matvec(gain, z - linalg.matvec(h, x))
      - kept[i, j] = (i == j) - sum[k](gain[i, k] * h[k, j])
      - p = _congruent(kept, p) + _congruent(gain, r)

  kalman:
    doc: >
      A Kalman filter that owns its estimate `x` and its covariance `p`, which start as zeros and the identity. It predicts, corrects
      by `z`, and gives the new `x`.
    args:
      - z: input T[Z]
      - f: input T[X, X]
      - h: input T[Z, X]
      - q: input T[X, X]
      - r: input T[Z, Z]
      - drive: input T[X] = 0
      - estimate: output T[X]
    locals:
      - x: state T[X]
      - p: state T[X, X] = [[i == j for j < X] for i < X]
    body:
      - kalman_predict(x, p, f, q, drive)
      - kalman_update(x, p, z, h, r)
      - estimate = x

  _congruent:
    doc: The covariance `m p m^T` of `m x`, where `p` is that of `x`.
    args:
      - m: input T[M, N]
      - p: input T[N, N]
      - y: output T[M, M]
    body:
      - y = linalg.matmul(linalg.matmul(m, p), linalg.transpose(m))
