doc: Rearranging and reducing tensors of any rank. An axis below zero counts from the end, as in NumPy.
components:
  pad:
    doc: >
      Adds `before[a]` and `after[a]` elements at the two ends of each axis `a`; a negative count removes them.
      `mode` is "constant", "edge", "reflect", "symmetric" or "wrap", as in `numpy.pad`.
    args:
      - x: input T[...S]
      - before: param i64[len(S)]
      - after: param i64[len(S)] = before
      - mode: param str = "constant"
      - value: input T = T(0)
      - y: output T[...Out]
    let:
      - Out = before + S + after
      - grows = before > 0 or after > 0
    require:
      - mode == "constant" or mode == "edge" or mode == "reflect" or mode == "symmetric" or mode == "wrap"
    body:
      - if: mode == "constant"
        then:
          - y[...i] = x[...(i - before)]
              if all((before <= 0 or before <= i) and (after <= 0 or i < before + S))
              else value
              for ...i < Out
      - if: mode == "edge"
        then:
          - y[...i] = x[...(clip(i - before, 0, S - 1) if grows else i - before)] for ...i < Out
      - if: mode == "reflect"
        then:
          - y[...i] = x[...(min((i - before) % (2 * S - 2), (before - i) % (2 * S - 2)) if grows else i - before)]
              for ...i < Out
      - if: mode == "symmetric"
        then:
          - y[...i] = x[...(min((i - before) % (2 * S), (before - i - 1) % (2 * S)) if grows else i - before)]
              for ...i < Out
      - if: mode == "wrap"
        then:
          - y[...i] = x[...((i - before) % S if grows else i - before)] for ...i < Out

  slice:
    doc: >
      Takes `start[n]:stop[n]:step[n]` along each axis `axes[n]`, as NumPy does: an end below zero counts from
      the axis's end, ends are clamped, and a step may be negative.
    args:
      - x: input T[...S]
      - start: param i64[A]
      - stop: param i64[A]
      - axes: param i64[A] = [n for n < A]
      - step: param i64[A] = 1
      - y: output T[...Out]
    let:
      - axis = axes % len(S)
      - size = [S[axis[n]] for n < A]
      - lowest = [-1 if step[n] < 0 else 0 for n < A]
      # clip(e, -1, 0) is -1 just where an end is negative, and stays a polynomial where the end is a symbol.
      # The limit keeps an end that stands for "all the way", such as 2 ** 63 - 1, from overflowing.
      - ends = clip([start, stop], -2 ** 61, 2 ** 61)
      - inside = clip(ends - size * clip(ends, -1, 0), lowest, size + lowest)
      - count = max(-((inside[0] - inside[1]) // step), 0)
      - Out = [sum([count[n] for n < A if axis[n] == a]) if any(axis == a) else S[a] for a < len(S)]
      - first = [sum([inside[0, n] for n < A if axis[n] == a]) for a < len(S)]
      - stride = [prod([step[n] for n < A if axis[n] == a]) for a < len(S)]
    require:
      - -len(S) <= axes < len(S)
      - step != 0
      - all([sum(axis == a) <= 1 for a < len(S)])
    body:
      - y[...i] = x[...(first + stride * i)] for ...i < Out

  concat:
    doc: Joins any number of tensors along one axis; their other sizes must agree.
    args:
      - ...parts: input T[...S]
      - axis: param i64 = 0
      - y: output T[...Out]
    let:
      - Rank = len(S[0])
      - along = [a == axis % Rank for a < Rank]
      - Out = [sum(S[:, a]) if along[a] else S[0, a] for a < Rank]
    require:
      - -Rank <= axis < Rank
      - along or S == S[0]
    body:
      - for: p < len(parts)
        unroll: true
        do:
          - y[...(i + along * sum(S[:p, axis % Rank]))] = parts[p][...i] for ...i < S[p]

  reduce:
    doc: >
      Reduces along `axes` by `op`: "sum", "prod", "mean", "max" or "min". With `keepdims` those axes stay, with
      size 1.
    args:
      - x: input T[...S]
      - axes: param i64[A]
      - op: param str = "sum"
      - keepdims: param bool = false
      - y: output T[...Out]
    let:
      - reduced = [any(axes % len(S) == a) for a < len(S)]
      - Span = S if reduced else 1
      - Kept = 1 if reduced else S
      - shown = [a for a < len(S) if keepdims or not reduced[a]]
      - Out = [Kept[shown[n]] for n < len(shown)]
    require:
      - -len(S) <= axes < len(S)
      - op == "sum" or op == "prod" or op == "mean" or op == "max" or op == "min"
      - all([sum(axes % len(S) == a) <= 1 for a < len(S)])
    body:
      - if: op == "sum"
        then:
          - y[...[i[shown[n]] for n < len(shown)]] = sum[...r < Span](x[...(i + r)]) for ...i < Kept
      - if: op == "prod"
        then:
          - y[...[i[shown[n]] for n < len(shown)]] = prod[...r < Span](x[...(i + r)]) for ...i < Kept
      - if: op == "mean"
        then:
          - y[...[i[shown[n]] for n < len(shown)]] = mean[...r < Span](x[...(i + r)]) for ...i < Kept
      - if: op == "max"
        then:
          - y[...[i[shown[n]] for n < len(shown)]] = max[...r < Span](x[...(i + r)]) for ...i < Kept
      - if: op == "min"
        then:
          - y[...[i[shown[n]] for n < len(shown)]] = min[...r < Span](x[...(i + r)]) for ...i < Kept

  reshape:
    doc: The same elements, in row-major order, in another shape.
    args:
      - x: input T[...S]
      - shape: param i64[A]
      - y: output T[...shape]
    let:
      - from = [prod(S[a + 1:]) for a < len(S)]
      - to = [prod(shape[a + 1:]) for a < A]
    locals:
      - flat: T[prod(S)]
    require:
      - prod(shape) == prod(S)
    body:
      - flat[sum(from * i)] = x[...i] for ...i < S
      - y[...i] = flat[sum(to * i)] for ...i < shape

  transpose:
    doc: Reorders the axes, so that axis `a` of the result is axis `axes[a]` of `x`. By default it reverses them.
    args:
      - x: input T[...S]
      - axes: param i64[len(S)] = [len(S) - 1 - a for a < len(S)]
      - y: output T[...Out]
    let:
      - source = axes % len(S)
      - Out = [S[source[a]] for a < len(S)]
    require:
      - -len(S) <= axes < len(S)
      - all([sum(source == a) == 1 for a < len(S)])
    body:
      - y[...[i[source[a]] for a < len(S)]] = x[...i] for ...i < S

  take_along_axis:
    doc: The elements at positions `index` along `axis`. The other sizes of `index` are those of `x`.
    args:
      - x: input T[...S]
      - index: input I[...Out]
      - axis: param i64 = -1
      - y: output T[...Out]
    let:
      - along = [a == axis % len(S) for a < len(S)]
    require:
      - -len(S) <= axis < len(S) == len(Out)
      - along or S == Out
    body:
      - y[...i] = x[...[i64(index[...i]) if along[a] else i[a] for a < len(S)]] for ...i < Out
