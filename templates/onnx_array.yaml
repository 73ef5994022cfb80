doc: ONNX's operators that rearrange tensors, where they differ from those of `array`.
import: [array, linalg]
components:
  # Shapes

  reshape:
    doc: As `array.reshape`, but a size of 0 stands for that of `x` on the same axis.
    args:
      - x: input T[...S]
      - shape: param i64[A]
      - y: output
    let:
      - copies = proven(shape == 0)
    require:
      - not copies or [a for a < A] < len(S)
    body:
      - y = array.reshape(x, [S[a] if copies[a] else shape[a] for a < A])

  flatten:
    doc: A matrix with a row for each position on the axes before `axis`.
    args:
      - x: input T[...S]
      - axis: param i64 = 1
      - y: output T[prod(S[:First]), prod(S[First:])]
    let:
      - First = axis + len(S) if axis < 0 else axis
    require:
      - -len(S) <= axis <= len(S)
    body:
      - y = array.reshape(x, [prod(S[:First]), prod(S[First:])])

  squeeze:
    doc: As `array.squeeze`, but no axes stand for all those of size 1.
    args:
      - x: input T[...S]
      - axes: param i64[A]
      - y: output
    body:
      - if: A > 0
        then:
          - y = array.squeeze(x, axes)
        else:
          # The rank cannot depend on a run-time size.
          - require: [proven(S == 1) or S != 1]
          - y = array.squeeze(x, [a for a < len(S) if proven(S[a] == 1)])

  expand:
    doc: Broadcasts `x` with a tensor of `shape`, in which a size may be 1 too.
    args:
      - x: input T[...S]
      - shape: param i64[A]
      - y: output T[...Out]
    let:
      - Own = [...[1 for a < A - len(S)], ...S]
      - Asked = [...[1 for a < len(S) - A], ...shape]
      - Out = Own if proven(Asked == 1) or proven(Own != 1) else Asked
    require:
      - Asked == Out or Asked == 1
    body:
      - y = array.broadcast_to(x, Out)

  range:
    doc: As `array.arange`, but each number may stand in a list of its own.
    args:
      - start: param T[...A]
      - stop: param T[...B]
      - step: param T[...C]
      - y: output
    require:
      - prod(A) == prod(B) == prod(C) == 1
    body:
      - y = array.arange(start[...(A - 1)], stop[...(B - 1)], step[...(C - 1)])

  depth_to_space:
    doc: Spreads channels over squares of `size` pixels. With `channels_first` those of one square are adjacent.
    args:
      - x: input T[B, Depth, H, W]
      - size: param i64
      - channels_first: param bool = false
      - y: output T[B, C, H * size, W * size]
    let:
      - C = Depth // size ** 2
    require:
      - size > 0 and Depth % size ** 2 == 0
    body:
      - y[n, c, h * size + i, w * size + j] =
          x[n, (c * size + i) * size + j if channels_first else (i * size + j) * C + c, h, w]
          for c < C, i < size, j < size

  space_to_depth:
    doc: Moves each square of `size` pixels into the channels.
    args:
      - x: input T[B, C, H, W]
      - size: param i64
      - y: output T[B, size * size * C, H // size, W // size]
    require:
      - size > 0 and H % size == 0 and W % size == 0
    body:
      - y[n, (i * size + j) * C + c, h, w] = x[n, c, h * size + i, w * size + j] for i < size, j < size

  # Parts and borders

  slice:
    doc: As `array.slice`, but a start before the axis is its first element when the step is negative too.
    args:
      - x: input T[...S]
      - start: param i64[A]
      - stop: param i64[A]
      - axes: param i64[A] = [n for n < A]
      - step: param i64[A] = 1
      - y: output
    require:
      - -len(S) <= axes < len(S)
    body:
      - y = array.slice(x, [max(start[n], -S[axes[n] % len(S)]) if proven(step[n] < 0 and start[n] < -1) else start[n] for n < A],
                        stop, axes, step)

  split:
    doc: One of the parts of `sizes` into which `axis` is cut.
    args:
      - x: input T[...S]
      - sizes: param i64[Count]
      - part: param i64
      - axis: param i64 = 0
      - y: output T[...Out]
    let:
      - along = [a == axis % len(S) for a < len(S)]
      - Out = sizes[part] if along else S
      - first = sum(sizes[:part]) if along else 0
    require:
      - -len(S) <= axis < len(S)
      - 0 <= part < Count
      - sizes >= 0 and sum(sizes) == S[axis % len(S)]
    body:
      - y[...i] = x[...(first + i)] for ...i < Out

  split_evenly:
    doc: One of `count` parts of equal size along `axis`, of which the last may be smaller.
    args:
      - x: input T[...S]
      - count: param i64
      - part: param i64
      - axis: param i64 = 0
      - y: output
    let:
      - Length = S[axis % len(S)]
      - Size = (Length + count - 1) // count
    require:
      - -len(S) <= axis < len(S)
    body:
      - y = split(x, [Size if p < count - 1 else Length - p * Size for p < count], part, axis)

  pad:
    doc: >
      Adds `pads[n]` elements before each axis `axes[n]`, and as many as the second half of `pads` says after it. What a
      negative count removes is gone before `mode` reads the rest.
    args:
      - x: input T[...S]
      - pads: param i64[2 * A]
      - mode: param str = "constant"
      - value: input = 0
      - axes: param i64[A] = [n for n < A]
      - y: output
    let:
      - before = [sum([pads[n] for n < A if axes[n] % len(S) == a]) for a < len(S)]
      - after = [sum([pads[A + n] for n < A if axes[n] % len(S) == a]) for a < len(S)]
    require:
      - -len(S) <= axes < len(S)
    body:
      - if: mode == "constant"
        then:
          - y = array.pad(x, before, after, value=T(array.reshape(value, [])))
        else:
          - if: proven(all(pads >= 0))
            then:
              - y = array.pad(x, before, after, mode)
            else:
              - y = array.pad(array.pad(x, min(before, 0), min(after, 0)), max(before, 0), max(after, 0), mode)

  center_crop_pad:
    doc: Crops `axes`, or pads them with zeros, to `shape`. The end takes the greater half of the difference.
    args:
      - x: input T[...S]
      - shape: param i64[A]
      - axes: param i64[A] = [n for n < A]
      - y: output T[...Out]
    let:
      - Out = [sum([shape[n] for n < A if axes[n] % len(S) == a]) if any(axes % len(S) == a) else S[a] for a < len(S)]
      - before = max(Out - S, 0) // 2 - max(S - Out, 0) // 2
    require:
      - -len(S) <= axes < len(S)
    body:
      - y = array.pad(x, before, Out - S - before)

  reverse_sequence:
    doc: Reverses the first `lengths[b]` steps of each sample `b`. The steps are axis 0 or 1, and the samples the other.
    args:
      - x: input T[M, N, ...S]
      - lengths: input i64[B]
      - time_axis: param i64 = 0
      - y: output T[M, N, ...S]
    require:
      - time_axis == 0 or time_axis == 1
      - B == (N if time_axis == 0 else M)
    body:
      - require: [lengths >= 0]
      - if: time_axis == 0
        then:
          - y[t, b] = x[lengths[b] - 1 - t if t < lengths[b] else t, b]
        else:
          - y[b, t] = x[b, lengths[b] - 1 - t if t < lengths[b] else t]

  # Indexing. A position below zero counts from the end, and one outside its axis is an error.

  one_hot:
    doc: >
      `values[1]` at each position `index` of a new `axis` of size `depth`, and `values[0]` elsewhere. A position outside it
      marks nothing, and without `wraps` neither does one below zero.
    args:
      - index: input I[...S]
      - depth: param D[...]
      - values: input T[2]
      - axis: param i64 = -1
      - wraps: param bool = true
      - y: output T[...Before, Depth, ...After]
    let:
      - Depth = sum(i64(depth))
      - Axis = axis % (len(S) + 1)
      - Before = S[:Axis]
      - After = S[Axis:]
    require:
      - -len(S) - 1 <= axis <= len(S)
    body:
      - position = i64(index) + (Depth if wraps and i64(index) < 0 else 0)
      - y[...i, d, ...j] = values[1] if position[...i, ...j] == d else values[0] for ...i < Before, d < Depth, ...j < After

  gather_elements:
    doc: As `array.take_along_axis`, but the other axes of `index` may be shorter than those of `x`.
    args:
      - x: input T[...S]
      - index: input I[...K]
      - axis: param i64 = 0
      - y: output T[...K]
    let: &along_axis
      - along = [a == axis % len(S) for a < len(S)]
      - Length = S[axis % len(S)]
    require: &index_fits
      - -len(S) <= axis < len(S) == len(K)
      - along or K <= S
    body:
      - &wrap position = i64(index) + (Length if index < 0 else 0)
      - if: proven(all(along or K == S))
        then:
          - y = array.take_along_axis(x, position, axis)
        else:
          - y[...i] = x[...(position[...i] if along else i)] for ...i < K

  scatter_elements:
    doc: >
      `x` with `updates` at the places that `gather_elements` reads. `reduction` says how they meet what is there: "none",
      "add", "mul", "max" or "min".
    args:
      - x: input T[...S]
      - index: input I[...K]
      - updates: input T[...K]
      - axis: param i64 = 0
      - reduction: param str = "none"
      - y: output T[...S]
    let: *along_axis
    require: *index_fits
    body:
      - require: &known_reduction
          - reduction == "none" or reduction == "add" or reduction == "mul" or reduction == "max" or reduction == "min"
      - *wrap
      - y = x
      - if: reduction == "none"
        then: ["y[...(position[...i] if along else i)] = updates[...i] for ...i < K"]
      - if: reduction == "add"
        then: ["y[...(position[...i] if along else i)] += updates[...i] for ...i < K"]
      - if: reduction == "mul"
        then: ["y[...(position[...i] if along else i)] *= updates[...i] for ...i < K"]
      - if: reduction == "max"
        then: ["y[...(position[...i] if along else i)] max= updates[...i] for ...i < K"]
      - if: reduction == "min"
        then: ["y[...(position[...i] if along else i)] min= updates[...i] for ...i < K"]

  gather_nd:
    doc: The slices of `x` that the rows of `index` name, after the first `batch_dims` axes, which the two share.
    args:
      - x: input T[...S]
      - index: input I[...K, Depth]
      - batch_dims: param i64 = 0
      - y: output T[...K, ...Rest]
    let:
      - Named = S[batch_dims:batch_dims + Depth]
      - Rest = S[batch_dims + Depth:]
    require:
      - 0 <= batch_dims <= len(K) and batch_dims + Depth <= len(S)
      - K[:batch_dims] == S[:batch_dims]
    body:
      - &wrap_rows position = i64(index) + (Named if index < 0 else 0)
      - y[...k, ...r] = x[...k[:batch_dims], ...position[...k], ...r] for ...k < K, ...r < Rest

  scatter_nd:
    doc: "`x` with `updates` at the places that `gather_nd` reads, by a `reduction` of `scatter_elements`."
    args:
      - x: input T[...S]
      - index: input I[...K, Depth]
      - updates: input T[...U]
      - reduction: param str = "none"
      - y: output T[...S]
    let:
      - Named = S[:Depth]
      - Rest = S[Depth:]
    require:
      - Depth <= len(S) and len(U) == len(K) + len(S) - Depth
      - U == [...K, ...Rest]
    body:
      - require: *known_reduction
      - *wrap_rows
      - y = x
      - if: reduction == "none"
        then: ["y[...position[...k], ...r] = updates[...k, ...r] for ...k < K, ...r < Rest"]
      - if: reduction == "add"
        then: ["y[...position[...k], ...r] += updates[...k, ...r] for ...k < K, ...r < Rest"]
      - if: reduction == "mul"
        then: ["y[...position[...k], ...r] *= updates[...k, ...r] for ...k < K, ...r < Rest"]
      - if: reduction == "max"
        then: ["y[...position[...k], ...r] max= updates[...k, ...r] for ...k < K, ...r < Rest"]
      - if: reduction == "min"
        then: ["y[...position[...k], ...r] min= updates[...k, ...r] for ...k < K, ...r < Rest"]

  tensor_scatter:
    doc: Writes `update` into `cache` along `axis`, from position `start[b]` in each sample `b`; with `circular`, around the end.
    args:
      - cache: input T[B, ...S]
      - update: input T[B, ...K]
      - start: input i64[B] = 0
      - axis: param i64 = -2
      - circular: param bool = false
      - y: output T[B, ...S]
    let:
      - along = [a + 1 == axis % (len(S) + 1) for a < len(S)]
    require:
      - -len(S) <= axis <= len(S) == len(K) and axis != 0
      - K <= S if along else K == S
    body:
      - y = cache
      - y[b, ...(((start[b] + i) % S if circular else start[b] + i) if along else i)] = update[b, ...i] for ...i < K

  # Results whose size depends on the elements, which are therefore params

  _true_positions:
    doc: The positions at which `mask` is true, in order.
    args:
      - mask: param bool[N]
      - y: output i64[Count]
    let:
      - Count = sum(mask)
    locals:
      - places: i64[Count + 1]
    body:
      - rank = linalg.cumsum(i64(mask))
      - places[rank[n] if mask[n] else 0] = n
      - y = places[1:]

  nonzero:
    doc: A column of subscripts for each element that is not zero.
    args:
      - x: param T[...S]
      - y: output
    let:
      - stride = [prod(S[a + 1:]) for a < len(S)]
    body:
      - offset = _true_positions(array.reshape(bool(x), [prod(S)]))
      - y[a, n] = offset[n] // stride[a] % S[a]

  compress:
    doc: The slices along `axis` at which `condition` is true. It may be shorter than the axis.
    args:
      - x: input T[...S]
      - condition: param bool[N]
      - axis: param i64
      - y: output
    body:
      - y = array.take(x, _true_positions(condition), axis)

  unique:
    doc: >
      The distinct slices along `axis`, in ascending order or without `sorted` in that of `x`; where each first occurs; which
      of them each slice of `x` is; and how often each occurs.
    args:
      - x: param T[...S]
      - axis: param i64
      - sorted: param bool = true
      - y: output
      - first: output
      - inverse: output i64[N]
      - counts: output
    let:
      - Axis = axis % len(S)
      - N = S[Axis]
      - others = [a for a < len(S) if a != Axis]
      - Width = prod(S[:Axis]) * prod(S[Axis + 1:])
    require:
      - -len(S) <= axis < len(S)
    body:
      - rows = array.reshape(array.transpose(x, [Axis, ...others]), [N, Width])
      - order = _order_of_rows(rows)
      - ordered = array.take(rows, order)
      - is_new[n] = n == 0 or any[w](ordered[n, w] != ordered[n - 1, w] and not (isnan(ordered[n, w]) and isnan(ordered[n - 1, w])))
          for n < N
      - start = _true_positions(is_new)
      - group = linalg.cumsum(i64(is_new)) - 1
      - leader[g] = order[start[g]]
      - shown = linalg.argsort(start if sorted else leader)
      - place = linalg.argsort(shown)
      - end = array.pad(start, -1, 1, value=N)
      - first = array.take(leader, shown)
      - counts = array.take(end - start, shown)
      - inverse[order[n]] = place[group[n]]
      - y = array.take(x, first, axis)

  _order_of_rows:
    doc: The positions that sort the rows as words are sorted. Equal rows keep their order.
    args:
      - rows: input T[N, Width]
      - order: output i64[N]
    body:
      - order[n] = n
      - for: Width > w >= 0
        do:
          - key[n] = rows[order[n], w]
          - order = array.take(order, linalg.argsort(key))

  non_max_suppression:
    doc: >
      A row of sample, class and box for each box that is picked. A box is two opposite corners, or with `centred` its centre
      and its sizes.
    args:
      - boxes: param f32[B, N, 4]
      - scores: param f32[B, C, N]
      - most: param i64[...]
      - iou_threshold: param f32[...]
      - score_threshold: param f32[...]
      - centred: param bool = false
      - y: output
    let:
      - Most = clip(sum(most), 0, N)
    body:
      - one = boxes[:, :, :2]
      - other = boxes[:, :, 2:]
      - low = one - other / 2 if centred else min(one, other)
      - high = one + other / 2 if centred else max(one, other)
      - picks[b, c] = _pick_boxes(low[b], high[b], scores[b, c], Most, sum(iou_threshold), sum(score_threshold))
      - flat = array.reshape(picks, [B * C * Most])
      - at = _true_positions(flat >= 0)
      - y[n] = [at[n] // (C * Most), at[n] // Most % C, flat[at[n]]]

  _pick_boxes:
    doc: The best box, then the best of those that overlap no picked one too much, and so on; -1 once none is left.
    args:
      - low: input f32[N, 2]
      - high: input f32[N, 2]
      - scores: input f32[N]
      - most: param i64
      - iou_threshold: input f32
      - score_threshold: input f32
      - picks: output i64[most]
    locals:
      - count: i64
    body:
      - picks = -1
      - area[n] = prod[a](high[n, a] - low[n, a])
      - left = scores > score_threshold
      - while: any(left)
        limit: most
        do:
          - best = argmax[n if left[n]](scores[n])
          - picks[count] = best
          - count += 1
          - shared[n] = prod[a](max(min(high[n, a], high[best, a]) - max(low[n, a], low[best, a]), 0))
          - left[n] = left[n] and n != best and not shared[n] / (area[n] + area[best] - shared[n]) > iou_threshold
