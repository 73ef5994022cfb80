doc: Making, rearranging and reducing tensors of any rank. An axis below zero counts from the end, as in NumPy.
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
      # No axis is longer than 2 ** 48. Saying so keeps a size that is taken whole as short as it was.
      - begin = 0 if proven(step > 0 and start == 0) else inside[0]
      - end = size if proven(step > 0 and stop >= 2 ** 48) else inside[1]
      - count = size if proven(step == 1 and begin == 0 and end == size) else max(-((begin - end) // step), 0)
      - Out = [sum([count[n] for n < A if axis[n] == a]) if any(axis == a) else S[a] for a < len(S)]
      - first = [sum([begin[n] for n < A if axis[n] == a]) for a < len(S)]
      - stride = [prod([step[n] for n < A if axis[n] == a]) for a < len(S)]
    require:
      - -len(S) <= axes < len(S)
      - step != 0
      - all([sum(axis == a) for a < len(S)] <= 1)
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
      size 1. A mean of integers is truncated toward zero.
    args:
      - x: input T[...S]
      - axes: param i64[A]
      - op: param str = "sum"
      - keepdims: param bool = false
      - y: output T[...Out]
    let:
      - reduced = [sum(axes % len(S) == a) for a < len(S)] > 0
      - Span = S if reduced else 1
      - Kept = 1 if reduced else S
      - shown = [a for a < len(S) if keepdims or not reduced[a]]
      - Out = [Kept[shown[n]] for n < len(shown)]
    require:
      - -len(S) <= axes < len(S)
      - op == "sum" or op == "prod" or op == "mean" or op == "max" or op == "min"
      - all([sum(axes % len(S) == a) for a < len(S)] <= 1)
    body:
      - if: op == "sum"
        then:
          - y[...[i[shown[n]] for n < len(shown)]] = sum[...r < Span](x[...(i + r)]) for ...i < Kept
      - if: op == "prod"
        then:
          - y[...[i[shown[n]] for n < len(shown)]] = prod[...r < Span](x[...(i + r)]) for ...i < Kept
      - if: op == "mean" and is_integer(T)
        then:
          - y[...[i[shown[n]] for n < len(shown)]] = T(sum[...r < Span](f64(x[...(i + r)])) / prod(Span)) for ...i < Kept
      - if: op == "mean" and not is_integer(T)
        then:
          - y[...[i[shown[n]] for n < len(shown)]] = mean[...r < Span](x[...(i + r)]) for ...i < Kept
      - if: op == "max"
        then:
          - y[...[i[shown[n]] for n < len(shown)]] = max[...r < Span](x[...(i + r)]) for ...i < Kept
      - if: op == "min"
        then:
          - y[...[i[shown[n]] for n < len(shown)]] = min[...r < Span](x[...(i + r)]) for ...i < Kept

  argmax:
    doc: The position along `axis` of the first greatest element, or of the first NaN.
    args: &winner_args
      - x: input T[...S]
      - axis: param i64 = -1
      - keepdims: param bool = false
      - index: output i64[...Out]
    let: &winner_sizes
      - along = [a == axis % len(S) for a < len(S)]
      - Length = S[axis % len(S)]
      - Kept = 1 if along else S
      - shown = [a for a < len(S) if keepdims or not along[a]]
      - Out = [Kept[shown[n]] for n < len(shown)]
    require: &winner_exists
      - -len(S) <= axis < len(S)
      - Length > 0 or prod(Kept) == 0
    body:
      - index[...[i[shown[n]] for n < len(shown)]] = argmax[k < Length](x[...(k if along else i)]) for ...i < Kept

  argmin:
    doc: The position along `axis` of the first least element, or of the first NaN.
    args: *winner_args
    let: *winner_sizes
    require: *winner_exists
    body:
      - index[...[i[shown[n]] for n < len(shown)]] = argmin[k < Length](x[...(k if along else i)]) for ...i < Kept

  reshape:
    doc: The same elements, in row-major order, in another shape. One size may be -1, which stands for what is left.
    args:
      - x: input T[...S]
      - shape: param i64[A]
      - y: output T[...Out]
    let:
      - is_free = proven(shape == -1)
      - Out = exact_div(prod(S), prod(1 if is_free else shape)) if is_free else shape
      - from = [prod(S[a + 1:]) for a < len(S)]
      - to = [prod(Out[a + 1:]) for a < A]
    locals:
      - flat: T[prod(S)]
    require:
      - sum(is_free) <= 1
      - prod(Out) == prod(S)
    body:
      - flat[sum(from * i)] = x[...i] for ...i < S
      - y[...i] = flat[sum(to * i)] for ...i < Out

  squeeze:
    doc: Removes `axes`, whose sizes must be 1.
    args:
      - x: input T[...S]
      - axes: param i64[A]
      - y: output T[...Out]
    let:
      - removed = [any(axes % len(S) == a) for a < len(S)]
      - Out = [S[a] for a < len(S) if not removed[a]]
    require:
      - -len(S) <= axes < len(S)
      - not removed or S == 1
    body:
      - y[...i] = x[...[0 if removed[a] else i[a - sum(removed[:a])] for a < len(S)]] for ...i < Out

  expand_dims:
    doc: Inserts axes of size 1, which are `axes` of the result.
    args:
      - x: input T[...S]
      - axes: param i64[A]
      - y: output T[...Out]
    let:
      - Rank = len(S) + A
      - added = [any(axes % Rank == a) for a < Rank]
      - source = [a - sum(added[:a]) for a < Rank]
      - Out = [1 if added[a] else S[source[a]] for a < Rank]
    require:
      - -Rank <= axes < Rank
      - sum(added) == A
    body:
      - y[...[0 if added[a] else i[source[a]] for a < Rank]] = x[...i] for ...i < S

  broadcast_to:
    doc: Repeats `x` along new leading axes and along those of size 1, to fill `shape`. A run-time size may be that 1 too.
    args:
      - x: input T[...S]
      - shape: param i64[A]
      - y: output T[...shape]
    let:
      - Lead = A - len(S)
    require:
      - len(S) <= A
      - S == shape[Lead:] or S == 1
    body:
      - y[...i] = x[...(0 if proven(S == 1) else i[Lead:] if proven(S == shape[Lead:] or S != 1) else min(i[Lead:], S - 1))]
          for ...i < shape

  tile:
    doc: Repeats the whole of each axis `a`, `reps[a]` times.
    args:
      - x: input T[...S]
      - reps: param i64[len(S)]
      - y: output T[...(reps * S)]
    require:
      - reps >= 0
    body:
      - y[...(r * S + i)] = x[...i] for ...r < reps, ...i < S

  flip:
    doc: Reverses the order along `axes`.
    args:
      - x: input T[...S]
      - axes: param i64[A]
      - y: output T[...S]
    let:
      - flipped = [any(axes % len(S) == a) for a < len(S)]
    require:
      - -len(S) <= axes < len(S)
    body:
      - y[...i] = x[...(S - 1 - i if flipped else i)] for ...i < S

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
      - all([sum(source == a) for a < len(S)] == 1)
    body:
      - y[...[i[source[a]] for a < len(S)]] = x[...i] for ...i < S

  take:
    doc: >
      The slices at positions `index` along `axis`, whose place the axes of `index` take. A position below zero counts from
      the end, and one outside the axis is an error.
    args:
      - x: input T[...S]
      - index: input I[...K]
      - axis: param i64 = 0
      - y: output T[...Before, ...K, ...After]
    let:
      - Axis = axis % len(S)
      - Before = S[:Axis]
      - After = S[Axis + 1:]
    require:
      - -len(S) <= axis < len(S)
    body:
      - y[...i, ...k, ...j] = x[...i, index[...k] + (S[Axis] if index[...k] < 0 else 0), ...j]
          for ...i < Before, ...k < K, ...j < After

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

  tril:
    doc: Each matrix with zeros above its diagonal `k`. The main diagonal is 0, and those above it are positive.
    args: &triangle_args
      - x: input T[..., M, N]
      - k: input i64 = 0
      - y: output T[..., M, N]
    body:
      - y[..., i, j] = x[..., i, j] if j - i <= k else T(0)

  triu:
    doc: Each matrix with zeros below its diagonal `k`.
    args: *triangle_args
    body:
      - y[..., i, j] = x[..., i, j] if j - i >= k else T(0)

  full:
    doc: A tensor whose every element is `value`.
    args:
      - shape: param i64[A]
      - value: input T
      - y: output T[...shape]
    body:
      - y = value

  eye:
    doc: A matrix of zeros with ones on its diagonal `k`. It takes its type by keyword, as in `T=f32`.
    args:
      - rows: param i64
      - columns: param i64 = rows
      - k: param i64 = 0
      - y: output T[rows, columns]
    body:
      - y[i, j] = T(j - i == k)

  arange:
    doc: The numbers from `start` in steps of `step`, up to `stop` and without it.
    args:
      - start: param T
      - stop: param T
      - step: param T = 1
      - y: output T[Count]
    let:
      - Count = max(-((i64(start) - i64(stop)) // i64(step)) if is_integer(T) else i64(ceil(f64(stop - start) / f64(step))), 0)
    require:
      - step != 0
    body:
      - y[n] = start + n * step
