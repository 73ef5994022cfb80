doc: ONNX's operators for classical machine learning, and its optimisers.
import: [array, linalg, nn]
components:
  # Features

  count_ngrams:
    doc: >
      How often each n-gram of `pool` occurs in each row, with the same number of tokens, up to `skip`, left out at every step.
      Those of length `n` start at `pool[starts[n - 1]]`, and the count of the `g`-th of all goes to `columns[g]`.
    args:
      - x: input I[...Rows, Length]
      - pool: input i64[Pool]
      - starts: param i64[Longest]
      - columns: param i64[Grams]
      - shortest: param i64
      - longest: param i64
      - skip: param i64
      - y: output f32[...Rows, Width]
    let:
      - Width = max[g](columns[g]) + 1
      - Count = ([...starts[1:], Pool] - starts) // [n + 1 for n < Longest]
    require:
      - shortest > 0 and skip >= 0 and sum(Count) == Grams
    body:
      - for: shortest <= n <= min(longest, Longest)
        unroll: true
        do:
          - y[...r, columns[sum(Count[:n - 1]) + g]] += sum[1 <= step <= (skip + 1 if n > 1 else 1), t < Length](
              t + step * (n - 1) < Length and all[k < n](x[...r, t + step * k] == pool[starts[n - 1] + n * g + k]))
              for ...r < Rows, g < Count[n - 1]

  array_feature_extractor:
    doc: The elements at positions `index` of the last axis. A vector counts as one row.
    args:
      - x: input T[...S, N]
      - index: input i64[...K]
      - y: output
    body:
      - flat = array.reshape(index, [prod(K)])
      - picked[...i, k] = x[...i, flat[k]] for ...i < S
      - y = array.reshape(picked, [...[1 for a < 1 - len(S)], ...S, prod(K)])

  normalizer:
    doc: Divides each row by its greatest element ("MAX") or by its norm ("L1", "L2"), unless that is zero.
    args:
      - x: input T[...S]
      - norm: param str = "MAX"
      - y: output f32[...S]
    require:
      - norm == "MAX" or norm == "L1" or norm == "L2"
    body:
      - if: norm == "MAX"
        then:
          - divisor = array.reduce(f32(x), [-1], "max", keepdims=true)
        else:
          - divisor = array.expand_dims(linalg.norm(f32(x), 1 if norm == "L1" else 2), [-1])
      - y = f32(x) / (1 if divisor == 0 else divisor)

  one_hot_encoder:
    doc: A new last axis that marks each element's category. Without `zeros`, an element that has none is an error.
    args:
      - x: input T[...S]
      - categories: input i64[C]
      - zeros: param bool = true
      - y: output f32[...S, C]
    body:
      - require: ["zeros or any[c](i64(x) == categories[c])"]
      - y[..., c] = i64(x) == categories[c]

  label_encoder:
    doc: The value of the last key that equals each element, or `default`. NaN equals NaN.
    args:
      - x: input K[...S]
      - keys: input K[N]
      - values: input V[N]
      - default: input V
      - y: output V[...S]
    body:
      - found = max[n](n if x == keys[n] or isnan(x) and isnan(keys[n]) else -1)
      - y[...i] = values[found[...i]] if found[...i] >= 0 else default for ...i < S

  # Models

  linear_regressor:
    doc: An affine map of each row to `targets` scores. A vector counts as one row.
    args:
      - x: input T[...S, N]
      - coefficients: input f32[Weights]
      - targets: param i64
      - intercepts: input f32[targets] = 0
      - y: output f32[prod(S), targets]
    body:
      - y = nn.linear(array.reshape(f32(x), [prod(S), N]), array.reshape(coefficients, [targets, N]), intercepts)

  linear_classifier:
    doc: The label with the best score of `linear_regressor`, and the scores after `post_transform`.
    args:
      - x: input T[...S, N]
      - coefficients: input f32[Weights]
      - labels: input i64[C]
      - intercepts: input f32[C] = 0
      - transform: param str = "NONE"
      - label: output i64[prod(S)]
      - scores: output f32[prod(S), C]
    body:
      - raw = linear_regressor(x, coefficients, C, intercepts)
      - label = array.take(labels, array.argmax(raw))
      - scores = post_transform(raw, transform)

  post_transform:
    doc: The scores as they are ("NONE"), or after "SOFTMAX" or "LOGISTIC".
    args:
      - x: input T[B, C]
      - transform: param str = "NONE"
      - y: output T[B, C]
    require:
      - transform == "NONE" or transform == "SOFTMAX" or transform == "LOGISTIC"
    body:
      - if: transform == "NONE"
        then:
          - y = x
      - if: transform == "SOFTMAX"
        then:
          - y = nn.softmax(x)
      - if: transform == "LOGISTIC"
        then:
          - y = nn.sigmoid(x)

  tree_ensemble:
    doc: >
      For each target the "sum", "mean", "min" or "max" of the weights of the leaves that a row reaches, or 0 if it reaches none.
      Row 1 of `next` and `is_leaf` is for a test that holds. The `modes` are <=, <, >=, >, ==, != and membership, whose sets
      follow one another in `members`, each ended by NaN.
    args:
      - x: input T[B, Features]
      - roots: input i64[Trees]
      - features: input i64[Nodes]
      - modes: input u8[Nodes]
      - splits: input T[Nodes]
      - next: input i64[2, Nodes]
      - is_leaf: input i64[2, Nodes]
      - leaf_targets: input i64[Leaves]
      - leaf_weights: input T[Leaves]
      - targets: param i64
      - members: input T[Members]
      - missing_holds: input i64[Nodes] = 0
      - op: param str = "sum"
      - y: output T[B, targets]
    locals:
      - done: bool[B, Trees]
    body:
      - set_of_node = linalg.cumsum(i64(modes == 6)) - 1
      - set_of_member = linalg.cumsum(i64(isnan(members)))
      - at[b, t] = roots[t] for b < B
      - while: not all(done)
        limit: Nodes
        do:
          - node = 0 if done else at
          - value[b, t] = x[b, features[node[b, t]]]
          - split = array.take(splits, node)
          - mode = array.take(modes, node)
          - set = array.take(set_of_node, node)
          - holds = (value <= split if mode == 0 else value < split if mode == 1 else value >= split if mode == 2
              else value > split if mode == 3 else value == split if mode == 4 else value != split if mode == 5
              else any[m](set_of_member[m] == set and members[m] == value))
              or isnan(value) and array.take(missing_holds, node) != 0
          - at[b, t] = at[b, t] if done[b, t] else next[i64(holds[b, t]), node[b, t]]
          - done[b, t] = done[b, t] or is_leaf[i64(holds[b, t]), node[b, t]] != 0
      - require: [done]
      - weight = array.take(leaf_weights, at)
      - counts[b, k, t] = leaf_targets[at[b, t]] == k for k < targets
      - if: op == "sum" or op == "mean"
        then:
          - y[b, k] = sum[t if counts[b, k, t]](weight[b, t]) / (Trees if op == "mean" else 1)
        else:
          - direction = 1 if op == "max" else -1
          - y[b, k] = direction * max[t if counts[b, k, t]](direction * weight[b, t]) if any(counts[b, k]) else 0

  # Optimisers. Each gives one tensor, whose rows are the new `x` and then the new statistics.

  adagrad:
    doc: Step number `count` of Adagrad, with the sum of squared gradients `h`.
    args:
      - rate: input R
      - count: input i64
      - x: input T[...]
      - gradient: input T[...]
      - h: input T[...]
      - decay_factor: param f32
      - epsilon: param f32
      - norm_coefficient: param f32
      - y: output T[2, ...]
    body:
      - &regularise g = norm_coefficient * x + gradient
      - y[1] = h + g * g
      - y[0] = x - rate / (1 + count * decay_factor) * g / (sqrt(y[1]) + epsilon)

  momentum:
    doc: Step number `count` of gradient descent with the momentum `v`.
    args:
      - rate: input R
      - count: input i64
      - x: input T[...]
      - gradient: input T[...]
      - v: input T[...]
      - alpha: param f32
      - beta: param f32
      - norm_coefficient: param f32
      - nesterov: param bool = false
      - y: output T[2, ...]
    body:
      - *regularise
      - y[1] = alpha * v + (beta if count > 0 else 1) * g
      - y[0] = x - rate * (g + alpha * y[1] if nesterov else y[1])

  adam:
    doc: Step number `count` of Adam, with the averages `v` of the gradients and `h` of their squares.
    args:
      - rate: input R
      - count: input i64
      - x: input T[...]
      - gradient: input T[...]
      - v: input T[...]
      - h: input T[...]
      - alpha: param f32
      - beta: param f32
      - epsilon: param f32
      - norm_coefficient: param f32
      - norm_coefficient_post: param f32
      - y: output T[3, ...]
    body:
      - *regularise
      - y[1] = alpha * v + (1 - alpha) * g
      - y[2] = beta * h + (1 - beta) * g * g
      - corrected = rate * sqrt(1 - beta ** count) / (1 - alpha ** count) if count > 0 else rate
      - y[0] = (1 - norm_coefficient_post) * (x - corrected * y[1] / (sqrt(y[2]) + epsilon))
