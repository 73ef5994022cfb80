doc: >
  TensorFlow's operators, where they differ from the library's and from ONNX's. Channels are the last axis, or with
  `channels_first` the second. `same` pads just enough for `ceil(size / strides)` windows, with the greater half at the end;
  otherwise `pads` lists the padding before each spatial axis, then that after each.
import: [array, linalg, nn, onnx_array, onnx_image, onnx_nn]
components:
  # Arithmetic

  floor_div:
    doc: The floor of the quotient. For floats that is the rounded quotient, so 1 by 0.1 is 10.
    args:
      - a: input T[...]
      - b: input T[...]
      - y: output T[...]
    body:
      - if: is_integer(T)
        then:
          - y = a // b
        else:
          - y = floor(a / b)

  select_rows:
    doc: "`a` where `condition` is true, and else `b`. The axes of `condition` are their first ones."
    args:
      - condition: input bool[...K]
      - a: input T[...S]
      - b: input T[...S]
      - y: output T[...S]
    require:
      - len(K) <= len(S) and all(K == S[:len(K)])
    body:
      - y = a if array.reshape(condition, [...K, ...[1 for len(K) <= n < len(S)]]) else b

  top_k:
    doc: "`linalg.topk` along the last axis, with positions of the type `I`, which is given by keyword."
    args:
      - x: input T[..., N]
      - k: param i64
      - values: output T[..., k]
      - index: output I[..., k]
    body:
      - values, position = linalg.topk(x, k)
      - index = I(position)

  broadcast_shapes:
    doc: The shape to which tensors of these two shapes broadcast.
    args:
      - a: param I[A]
      - b: param I[B]
      - y: output
    let:
      - One = [...[1 for n < B - A], ...i64(a)]
      - Other = [...[1 for n < A - B], ...i64(b)]
    require:
      - One == Other or One == 1 or Other == 1
    body:
      - y = I(One if proven(Other == 1 or One == Other or One != 1) else Other if One == 1 else One)

  # Parts of tensors

  stack:
    doc: Joins tensors of one shape along a new axis.
    args:
      - ...parts: input T[...S]
      - axis: param i64 = 0
      - y: output T[...Before, len(S), ...After]
    let:
      - Rank = len(S[0])
      - Before = S[0, :axis % (Rank + 1)]
      - After = S[0, axis % (Rank + 1):]
    require:
      - -Rank - 1 <= axis <= Rank
      - S == S[0]
    body:
      - for: p < len(parts)
        unroll: true
        do:
          - y[...i, p, ...j] = parts[p][...i, ...j] for ...i < Before, ...j < After

  split:
    doc: As `onnx_array.split`, but one size may be -1, which stands for what is left.
    args:
      - x: input T[...S]
      - sizes: param i64[Count]
      - part: param i64
      - axis: param i64
      - y: output
    body:
      - y = onnx_array.split(x, S[axis % len(S)] - sum(sizes) - 1 if proven(sizes == -1) else sizes, part, axis)

  slice:
    doc: The `size[a]` elements from `begin[a]` on, along each axis `a`. A size of -1 reaches the end.
    args:
      - x: input T[...S]
      - begin: param i64[len(S)]
      - size: param i64[len(S)]
      - y: output T[...Out]
    let:
      - Out = S - begin if proven(size == -1) else size
    require:
      - begin >= 0 and begin + Out <= S
    body:
      - y[...i] = x[...(begin + i)] for ...i < Out

  strided_slice:
    doc: >
      NumPy's indexing with an item `begin[n]:end[n]:strides[n]` for each `n`. Bit `n` of a mask leaves out that item's
      begin or end, or makes the item `...`, a new axis, or just `begin[n]`.
    args:
      - x: input T[...S]
      - begin: param i64[A]
      - end: param i64[A]
      - strides: param i64[A] = 1
      - begin_mask: param i64 = 0
      - end_mask: param i64 = 0
      - ellipsis_mask: param i64 = 0
      - new_axis_mask: param i64 = 0
      - shrink_axis_mask: param i64 = 0
      - y: output
    let:
      - bit = [1 << n for n < A]
      - is_ellipsis = ellipsis_mask & bit != 0
      - is_new = new_axis_mask & bit != 0 and not is_ellipsis
      - has_axis = not is_ellipsis and not is_new
      - is_index = shrink_axis_mask & bit != 0 and has_axis
      - is_range = has_axis and not is_index
      - skipped = [len(S) - sum(has_axis) if any(is_ellipsis[:n]) else 0 for n < A]
      - axis = [sum(has_axis[:n]) + skipped[n] for n < A]
      - far = 2 ** 61 if strides > 0 else -2 ** 61
      - start = -far if begin_mask & bit != 0 and is_range else begin
      - stop = (far if proven(begin == -1) else begin + 1) if is_index else far if end_mask & bit != 0 else end
      - is_cut = is_index or is_range and not (begin_mask & end_mask & bit != 0 and strides == 1)
    require:
      - sum(is_ellipsis) <= 1 and sum(has_axis) <= len(S)
      - not is_index or strides > 0
    body:
      - part = x
      - if: any(is_cut)
        then:
          - part = array.slice(part, [start[n] for n < A if is_cut[n]], [stop[n] for n < A if is_cut[n]],
                               [axis[n] for n < A if is_cut[n]], [strides[n] for n < A if is_cut[n]])
      - if: any(is_index)
        then:
          - part = array.squeeze(part, [axis[n] for n < A if is_index[n]])
      - if: any(is_new)
        then:
          - part = array.expand_dims(part, [sum(is_range[:n]) + sum(is_new[:n]) + skipped[n] for n < A if is_new[n]])
      - y = part

  roll:
    doc: Moves the elements by `shift[n]` along each axis `axes[n]`, around the end. Both may be one number.
    args:
      - x: input T[...S]
      - shift: param i64[...K]
      - axes: param i64[...K]
      - y: output T[...S]
    let:
      - Total = [sum(shift if axes % len(S) == a else 0) for a < len(S)]
    require:
      - -len(S) <= axes < len(S)
    body:
      - y = array.pad(x, Total, -Total, "wrap")

  band_part:
    doc: Keeps `lower` diagonals below the main one of each matrix and `upper` above it, or all for a count below zero.
    args:
      - x: input T[..., M, N]
      - lower: input i64
      - upper: input i64
      - y: output T[..., M, N]
    body:
      - y[..., i, j] = x[..., i, j] if (lower < 0 or i - j <= lower) and (upper < 0 or j - i <= upper) else T(0)

  diagonal:
    doc: The main diagonal of each matrix.
    args:
      - x: input T[..., M, N]
      - y: output T[..., min(M, N)]
    body:
      - y[..., i] = x[..., i, i] for i < min(M, N)

  set_diagonal:
    doc: Each matrix with `values` on its main diagonal.
    args:
      - x: input T[..., M, N]
      - values: input T[..., min(M, N)]
      - y: output T[..., M, N]
    body:
      - y[..., i, j] = values[..., i] if i == j else x[..., i, j] for i < M, j < N

  diagonal_matrix:
    doc: Square matrices with `values` on their main diagonal, and `padding` elsewhere.
    args:
      - values: input T[..., N]
      - padding: input T = T(0)
      - y: output T[..., N, N]
    body:
      - y[..., i, j] = values[..., i] if i == j else padding

  gather:
    doc: As `array.take`, for each position on the first `batch_dims` axes, which `x` and `index` share.
    args:
      - x: input T[...S]
      - index: input I[...K]
      - axis: param i64
      - batch_dims: param i64
      - y: output T[...Before, ...Own, ...After]
    let:
      - Axis = axis % len(S)
      - Shared = batch_dims + len(K) if batch_dims < 0 else batch_dims
      - Before = S[:Axis]
      - Own = K[Shared:]
      - After = S[Axis + 1:]
    require:
      - -len(S) <= axis < len(S) and 0 <= Shared <= Axis
      - K[:Shared] == S[:Shared]
    body:
      - y[...i, ...k, ...j] = x[...i, index[...i[:Shared], ...k], ...j] for ...i < Before, ...k < Own, ...j < After

  scatter_rows:
    doc: "`count` rows of zeros, of which row `index[n]` is set to `rows[n]`. The last setting of a row wins."
    args:
      - rows: input T[N, ...S]
      - index: input I[N]
      - count: param i64
      - y: output T[count, ...S]
    body:
      - y[index[n]] = rows[n]

  # Moving between space, the batch and the channels

  space_to_batch:
    doc: Pads the axes after the first, and makes a batch for each position within a `block` of them.
    args:
      - x: input T[B, ...S]
      - block: param i64[A]
      - paddings: param i64[A, 2]
      - y: output
    let:
      - Rest = S[A:]
      - Padded = paddings[:, 0] + S[:A] + paddings[:, 1]
      - Out = Padded // block
    require:
      - block > 0 and Padded % block == 0
    body:
      - padded = array.pad(x, [0, ...paddings[:, 0], ...(0 * Rest)], [0, ...paddings[:, 1], ...(0 * Rest)])
      - blocks = array.reshape(padded, [B, ...[Out[n // 2] if n % 2 == 0 else block[n // 2] for n < 2 * A], prod(Rest)])
      - moved = array.transpose(blocks, [...[2 * a + 2 for a < A], 0, ...[2 * a + 1 for a < A], 2 * A + 1])
      - y = array.reshape(moved, [prod(block) * B, ...Out, ...Rest])

  batch_to_space:
    doc: The inverse of `space_to_batch`.
    args:
      - x: input T[Batches, ...S]
      - block: param i64[A]
      - crops: param i64[A, 2]
      - y: output
    let:
      - Rest = S[A:]
      - B = Batches // prod(block)
    body:
      - blocks = array.reshape(x, [...block, B, ...S[:A], prod(Rest)])
      - moved = array.transpose(blocks, [A, ...[A + 1 + n // 2 if n % 2 == 0 else n // 2 for n < 2 * A], 2 * A + 1])
      - whole = array.reshape(moved, [B, ...(S[:A] * block), ...Rest])
      - y = array.pad(whole, [0, ...(-crops[:, 0]), ...(0 * Rest)], [0, ...(-crops[:, 1]), ...(0 * Rest)])

  depth_to_space:
    doc: Spreads channels over squares of `size` pixels.
    args: &square_args
      - x: input T[...S]
      - size: param i64
      - channels_first: param bool = false
      - y: output
    body:
      - y = _from_planes(onnx_array.depth_to_space(_to_planes(x, channels_first), size), channels_first)

  space_to_depth:
    doc: Moves each square of `size` pixels into the channels.
    args: *square_args
    body:
      - y = _from_planes(onnx_array.space_to_depth(_to_planes(x, channels_first), size), channels_first)

  _to_planes:
    doc: Makes the channels the second axis, as `nn` has them.
    args: &layout_args
      - x: input T[B, ...S]
      - channels_first: param bool = false
      - y: output
    body:
      - if: channels_first
        then:
          - y = x
        else:
          - y = array.transpose(x, [0, len(S), ...[a for 1 <= a < len(S)]])

  _from_planes:
    doc: The inverse of `_to_planes`.
    args: *layout_args
    body:
      - if: channels_first
        then:
          - y = x
        else:
          - y = array.transpose(x, [0, ...[a for 2 <= a <= len(S)], 1])

  # Convolutions and pools

  conv:
    doc: A convolution, in as many groups as `x` has times the channels of `filter`.
    args: &conv_args
      - x: input T[...S]
      - filter: input T[...K, C, F]
      - strides: param i64[len(K)] = 1
      - same: param bool = false
      - pads: param i64[2 * len(K)] = 0
      - dilations: param i64[len(K)] = 1
      - channels_first: param bool = false
      - y: output
    body:
      - &planes planes = _to_planes(x, channels_first)
      - &weight weight = array.transpose(filter, [len(K) + 1, len(K), ...[a for a < len(K)]])
      - &padding before, after = onnx_nn._padding(shape(planes)[2:], K, strides, pads, dilations, "SAME_UPPER" if same else "NOTSET")
      - y = _from_planes(nn.conv(planes, weight, stride=strides, padding=before, dilation=dilations,
                                 groups=shape(planes)[1] // C, padding_end=after), channels_first)

  depthwise_conv:
    doc: Convolves each of the `C` channels by itself, with `F` filters.
    args: *conv_args
    require:
      - S[1 if channels_first else len(S) - 1] == C
    body:
      - y = conv(x, array.reshape(filter, [...K, 1, C * F]), strides, same, pads, dilations, channels_first)

  conv_transpose:
    doc: The transpose of the `conv` of a tensor of the shape `sizes`, which may also list just the spatial axes.
    args:
      - x: input T[...S]
      - filter: input T[...K, C, F]
      - sizes: param i64[A]
      - strides: param i64[len(K)] = 1
      - same: param bool = false
      - pads: param i64[2 * len(K)] = 0
      - dilations: param i64[len(K)] = 1
      - channels_first: param bool = false
      - y: output
    let:
      - First = 0 if A == len(K) else 2 if channels_first else 1
      - Out = sizes[First:First + len(K)]
      - Groups = 1 if A == len(K) else sizes[1 if channels_first else A - 1] // C
    body:
      - *planes
      - *weight
      - before, after = onnx_nn._padding(Out, K, strides, pads, dilations, "SAME_UPPER" if same else "NOTSET")
      - In = shape(planes)[2:]
      - Window = dilations * (K - 1) + 1
      - require: ["In == (before + Out + after - Window) // strides + 1"]
      - y = _from_planes(onnx_nn.conv_transpose(planes, weight, strides=strides, dilations=dilations, group=Groups,
                                                pads=[...before, ...(strides * (In - 1) + Window - before - Out)]),
                         channels_first)

  extract_patches:
    doc: The elements of each window, row by row, as the channels of one pixel.
    args:
      - x: input T[B, H, W, C]
      - size: param i64[2]
      - strides: param i64[2]
      - same: param bool = false
      - dilations: param i64[2] = [1, 1]
      - y: output
    body:
      - before, after = onnx_nn._padding([H, W], size, strides, [0, 0, 0, 0], dilations, "SAME_UPPER" if same else "NOTSET")
      - Out = (before + [H, W] + after - dilations * (size - 1) - 1) // strides + 1
      - padded = array.pad(x, [0, ...before, 0], [0, ...after, 0])
      - windows[n, ...o, ...r, c] = padded[n, ...(strides * o + dilations * r), c] for ...o < Out, ...r < size
      - y = array.reshape(windows, [B, ...Out, prod(size) * C])

  max_pool:
    doc: The greatest element of each window, which is never the padding.
    args: &pool_args
      - x: input T[B, Second, ...S]
      - size: param i64[len(S)]
      - strides: param i64[len(S)] = size
      - same: param bool = false
      - pads: param i64[2 * len(S)] = 0
      - channels_first: param bool = false
      - y: output
    body:
      - *planes
      - &pool_padding before, after = onnx_nn._padding(shape(planes)[2:], size, strides, pads, 0 * size + 1,
                                                       "SAME_UPPER" if same else "NOTSET")
      - y = _from_planes(nn.max_pool(planes, size, strides, before, padding_end=after), channels_first)

  avg_pool:
    doc: The mean of each window, in which the padding does not count.
    args: *pool_args
    body:
      - *planes
      - *pool_padding
      - y = _from_planes(nn.avg_pool(planes, size, strides, before, count_include_pad=false, padding_end=after), channels_first)

  # Normalisation

  add_to_channels:
    doc: Adds `bias[c]` to each channel `c`, which is the second axis.
    args:
      - x: input T[B, C, ...S]
      - bias: input T[C]
      - y: output T[B, C, ...S]
    body:
      - y[n, c, ...i] = x[n, c, ...i] + bias[c] for ...i < S

  batch_norm:
    doc: Normalises each channel by stored statistics, in their type. They may also broadcast with `x`.
    args:
      - x: input T[...S]
      - scale: input U[C]
      - offset: input U[C]
      - moving_mean: input U[C]
      - moving_variance: input U[C]
      - epsilon: param U
      - channels_first: param bool = false
      - y: output
    body:
      - if: channels_first or len(S) > 1 and proven(prod(S[max(len(S) - 1, 0):]) == C)
        then:
          - planes = _to_planes(U(x), channels_first)
          - y = T(_from_planes(nn.batch_norm(planes, moving_mean, moving_variance, scale, offset, epsilon), channels_first))
        else:
          - y = T((x - moving_mean) * rsqrt(moving_variance + epsilon) * scale + offset)

  normalize_batch:
    doc: Normalises each channel by the statistics of this batch.
    args:
      - x: input T[...S]
      - scale: input U[C]
      - offset: input U[C]
      - epsilon: param U
      - channels_first: param bool = false
      - y: output T[...S]
    let:
      - others = [a for a < len(S) if a != (1 if channels_first else len(S) - 1)]
    body:
      - centre = array.reduce(U(x), others, "mean", keepdims=true)
      - variance = array.reduce((U(x) - centre) ** 2, others, "mean")
      - y = batch_norm(x, scale, offset, array.reshape(centre, [C]), variance, epsilon, channels_first)

  local_response_norm:
    doc: Divides by a power of the sum of the squares in the channels that are at most `radius` away.
    args:
      - x: input T[...S]
      - radius: param i64
      - bias: param f32
      - alpha: param f32
      - beta: param f32
      - y: output T[...S]
    let:
      - Size = 2 * radius + 1
    body:
      - y = _from_planes(onnx_nn.local_response_norm(_to_planes(x), Size, alpha * Size, beta, bias))

  # Images

  resize_nearest:
    doc: Resamples the rows and the columns to `size`, each from the nearest old one.
    args: &resize_args
      - x: input T[B, H, W, C]
      - size: param i64[2]
      - align_corners: param bool = false
      - half_pixel_centers: param bool = false
      - y: output T[B, ...size, C]
    body:
      - rows = _nearest(_places(H, size[0], align_corners, half_pixel_centers), H, align_corners)
      - columns = _nearest(_places(W, size[1], align_corners, half_pixel_centers), W, align_corners)
      - y = array.take(array.take(x, columns, 2), rows, 1)

  resize_bicubic:
    doc: Resamples the rows and the columns to `size`, each from four old ones.
    args: *resize_args
    body:
      - wide = _cubic(x, _places(W, size[1], align_corners, half_pixel_centers), 2, half_pixel_centers)
      - y = _cubic(wide, _places(H, size[0], align_corners, half_pixel_centers), 1, half_pixel_centers)

  _places:
    doc: >
      How far each new element lies from the start of the old axis. Many lie on a border between two old ones, so this
      takes TensorFlow's own steps in `f32`, which round otherwise than ONNX's.
    args:
      - In: param i64
      - Out: param i64
      - align_corners: param bool
      - half_pixel_centers: param bool
      - place: output f32[Out]
    body:
      - scale = f32(In - 1) / f32(max(Out - 1, 1)) if align_corners else f32(In) / f32(Out)
      - place[o] = (f32(o) + (0.5 if half_pixel_centers else 0)) * scale

  _nearest:
    doc: The old element in which each place lies, or with `rounds` the one whose start is nearest.
    args:
      - place: input f32[Out]
      - In: param i64
      - rounds: param bool
      - index: output i64[Out]
    body:
      - index = min(i64(place) + (rounds and place - floor(place) >= 0.5), In - 1)

  _cubic:
    doc: Interpolates along one axis. TensorFlow takes the weights from a table with 1,024 steps between two elements.
    args:
      - x: input T[...S]
      - place: input f32[Out]
      - axis: param i64
      - half_pixel_centers: param bool
      - y: output
    body:
      - stepped = round((place - (0.5 if half_pixel_centers else 0)) * 1024) / 1024
      - y = onnx_image._interpolate(x, stepped, axis, 1, "cubic", -0.5 if half_pixel_centers else -0.75,
                                    exclude_outside=half_pixel_centers, antialias=false)
