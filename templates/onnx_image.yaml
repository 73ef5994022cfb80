doc: ONNX's operators that resample images, or cut regions from them.
import: [array]
components:
  # Resizing

  resize:
    doc: >
      Resamples `axes` by `scales` or to `sizes`, one axis after another. `coordinates` and `rounding` are ONNX's
      `coordinate_transformation_mode` and `nearest_mode`; "by_scale" rounds down when enlarging and up when shrinking.
      A symbolic size needs `sizes`, or a scale that is a multiple of 1/64.
    args:
      - x: input T[...S]
      - scales: param f32[A] = 0
      - sizes: param i64[A] = -1
      - axes: param i64[A] = [a for a < len(S)]
      - mode: param str = "nearest"
      - coordinates: param str = "half_pixel"
      - rounding: param str = "round_prefer_floor"
      - cubic_a: param f32 = -0.75
      - exclude_outside: param bool = false
      - antialias: param bool = false
      - aspect: param str = "stretch"
      - roi: input = 0
      - fill: param f32 = 0
      - y: output
    let:
      - Axes = axes % len(S)
      - In = [S[Axes[n]] for n < A]
      - by_scales = any(scales != 0)
      - is_crop = coordinates == "tf_crop_and_resize"
    require:
      - -len(S) <= axes < len(S)
      - all([sum(Axes == a) <= 1 for a < len(S)])
      - scales > 0 if by_scales else sizes >= 0
      - mode == "nearest" or mode == "linear" or mode == "cubic"
      - aspect == "stretch" or aspect == "not_larger" or aspect == "not_smaller"
    body:
      - Out, ratio = _resized(In, scales, sizes, aspect, coordinates)
      - if: mode == "nearest"
        then:
          - image = x
        else:
          - image = _as_float(x)
      # The innermost axis is the dearest to gather along, and most images are enlarged, so it goes first.
      - for: A > n >= 0
        unroll: true
        do:
          - if: is_crop or not (scales[n] == 1 if by_scales else proven(Out[n] == In[n]))
            then:
              - if: is_crop
                then:
                  - crop: place = _crop_places(In[n], Out[n], f32(roi[n]), f32(roi[A + n]))
                else:
                  - source: place = _source_places(In[n], Out[n], ratio[n], coordinates)
              - if: mode == "nearest"
                then:
                  - pick: image = array.take(image, _nearest(place, In[n], ratio[n], rounding), Axes[n])
                else:
                  - blend: image = _interpolate(image, place, Axes[n], ratio[n], mode, cubic_a, exclude_outside, antialias)
              - if: is_crop
                then:
                  - outside = array.reshape(place < 0 or place > In[n] - 1, [Out[n], ...[1 for Axes[n] < a < len(S)]])
                  - image = cast_like(fill, image) if outside else image
      - if: mode != "nearest" and is_integer(T)
        then:
          - image = round(image)
      - y = T(image)

  _resized:
    doc: >
      The new sizes, and the ratio of each to the old one before it was rounded. Shrinking with aligned corners by a scale
      that gives no whole size is refused, since the standard's text and its examples give different results.
    args:
      - In: param i64[A]
      - scales: param f32[A]
      - sizes: param i64[A]
      - aspect: param str
      - coordinates: param str
      - Out: output
      - ratio: output
    body:
      - if: any(scales != 0)
        then:
          - ratio = scales
          # The first two forms are polynomials.
          - Out = [In[n] * i64(scales[n]) if scales[n] % 1 == 0
                   else In[n] * i64(64 * scales[n]) // 64 if 64 * scales[n] % 1 == 0
                   else i64(f32(In[n]) * scales[n]) for n < A]
          - if: coordinates == "align_corners" and any(scales < 1)
            then:
              - shrinks_to_whole_sizes = all(scales >= 1 or f32(In) * scales == Out)
              - require: [shrinks_to_whole_sizes]
        else:
          - if: aspect == "stretch"
            then:
              - Out = sizes
              - ratio = f32(sizes) / f32(In)
            else:
              - each = f32(sizes) / f32(In)
              - common = min[n](each[n]) if aspect == "not_larger" else max[n](each[n])
              - ratio[n] = common for n < A
              - Out = i64(floor(common * f32(In) + 0.5))

  _source_places:
    doc: Where in the old axis each new element lies.
    args:
      - In: param i64
      - Out: param i64
      - ratio: input f32
      - coordinates: param str
      - place: output f32[Out]
    require:
      - coordinates == "half_pixel" or coordinates == "half_pixel_symmetric" or coordinates == "pytorch_half_pixel"
          or coordinates == "align_corners" or coordinates == "asymmetric" or coordinates == "tf_half_pixel_for_nn"
    body:
      - place[o] = f32(o) / ratio if coordinates == "asymmetric"
          else f32(o) * f32(In - 1) / f32(max(Out - 1, 1)) if coordinates == "align_corners"
          else (f32(o) + 0.5) / ratio if coordinates == "tf_half_pixel_for_nn"
          else 0 if coordinates == "pytorch_half_pixel" and Out == 1
          else f32(In) / 2 * (1 - f32(Out) / (ratio * f32(In))) + (f32(o) + 0.5) / ratio - 0.5
            if coordinates == "half_pixel_symmetric"
          else (f32(o) + 0.5) / ratio - 0.5

  _crop_places:
    doc: Places that are spread evenly from `start` to `end`, which are fractions of the old axis.
    args:
      - In: param i64
      - Out: param i64
      - start: input f32
      - end: input f32
      - place: output f32[Out]
    body:
      - place[o] = start * (In - 1) + o * (end - start) * (In - 1) / (Out - 1) if Out > 1 else 0.5 * (start + end) * (In - 1)

  _nearest:
    doc: The element of an axis of size `In` that each place rounds to.
    args:
      - place: input f32[Out]
      - In: param i64
      - ratio: input f32
      - rounding: param str
      - index: output i64[Out]
    require:
      - rounding == "round_prefer_floor" or rounding == "round_prefer_ceil" or rounding == "floor" or rounding == "ceil"
          or rounding == "by_scale"
    body:
      - part = place - floor(place)
      - goes_up = part > 0.5 if rounding == "round_prefer_floor" else part >= 0.5 if rounding == "round_prefer_ceil"
          else part > 0 and (rounding == "ceil" or (rounding == "by_scale" and ratio < 1))
      - index = clip(i64(floor(place)) + goes_up, 0, In - 1)

  _interpolate:
    doc: Reads `x` at the places along one axis. With `antialias` the filter widens as the axis shrinks.
    args:
      - x: input T[...S]
      - place: input f32[Out]
      - axis: param i64
      - ratio: input f32
      - mode: param str
      - cubic_a: param f32
      - exclude_outside: param bool
      - antialias: param bool
      - y: output T[...Before, Out, ...After]
    let:
      - In = S[axis]
      - Before = [S[a] for a < axis]
      - After = [S[a] for axis < a < len(S)]
      - Support = 2 if mode == "cubic" else 1
      # The ratio is at least (Out - 1/2) / In.
      - Reach = max(2 * Support * In // max(2 * Out - 1, 1) + 1, Support) if antialias else Support
    body:
      - tap[o, k] = i64(floor(place[o])) + k + 1 - Reach for k < 2 * Reach
      - distance[o, k] = T(tap[o, k] - place[o]) * (min(ratio, 1) if antialias else 1)
      - weight = _filter(distance, mode, cubic_a)
      - if: exclude_outside
        then:
          - weight = weight if 0 <= tap < In else 0
      - if: exclude_outside or antialias
        then:
          - weight = weight / array.reduce(weight, [1], keepdims=true)
      - index = clip(tap, 0, In - 1)
      - y[...i, o, ...j] = sum[k](weight[o, k] * x[...i, index[o, k], ...j]) for ...i < Before, ...j < After

  _filter:
    doc: The weight of an element at `distance`, in "linear" or "cubic" interpolation.
    args:
      - distance: input T[...]
      - mode: param str
      - a: param T
      - weight: output T[...]
    body:
      - d = abs(distance)
      - weight = max(1 - d, 0) if mode == "linear" else ((a + 2) * d - (a + 3)) * d * d + 1 if d <= 1
          else a * (d - 1) * (d - 2) * (d - 2) if d < 2 else 0

  _as_float:
    doc: The elements in a float type of at least 32 bits that holds them.
    args:
      - x: input T[...]
      - y: output
    body:
      - if: is_float(T) and bit_width(T) >= 32
        then:
          - y = x
        else:
          - if: bit_width(T) < 32
            then:
              - y = f32(x)
            else:
              - y = f64(x)

  # Grids

  grid_sample:
    doc: >
      Reads `x` at the places in `grid`, which run from -1 to 1 and list the last axis first. `padding_mode` is "zeros",
      "border" or "reflection".
    args:
      - x: input T[B, C, ...In]
      - grid: input G[B, ...Out, len(In)]
      - mode: param str = "linear"
      - padding_mode: param str = "zeros"
      - align_corners: param bool = false
      - y: output T[B, C, ...Out]
    let:
      - Rank = len(In)
      - Taps = 1 if mode == "nearest" else 2 if mode == "linear" else 4
      - Stencil = [Taps for a < Rank]
      - Period = max(2 * In - 2, 1) if align_corners else 2 * In
    require:
      - mode == "nearest" or mode == "linear" or mode == "cubic"
      - padding_mode == "zeros" or padding_mode == "border" or padding_mode == "reflection"
    body:
      - unit = _as_float(grid) + 1
      - place[n, a, ...o] = unit[n, ...o, Rank - 1 - a] / 2 * (In[a] - 1) if align_corners
          else (unit[n, ...o, Rank - 1 - a] * In[a] - 1) / 2 for a < Rank, ...o < Out
      - first = clip(i64(round(place) if mode == "nearest" else floor(place)), -2 ** 40, 2 ** 40) - (Taps - 1) // 2
      - tap[n, a, k, ...o] = first[n, a, ...o] + k for k < Taps, ...o < Out
      - index[n, a, k, ...o] = tap[n, a, k, ...o] if padding_mode == "zeros"
          else clip(tap[n, a, k, ...o], 0, In[a] - 1) if padding_mode == "border"
          else min(tap[n, a, k, ...o] % Period[a], (-tap[n, a, k, ...o] - (0 if align_corners else 1)) % Period[a])
          for ...o < Out
      - if: mode == "nearest"
        then:
          - y[n, c, ...o] = x[n, c, ...[index[n, a, 0, ...o] for a < Rank]]
              if all([0 <= index[n, a, 0, ...o] < In[a] for a < Rank]) else T(0) for ...o < Out
        else:
          - distance[n, a, k, ...o] = place[n, a, ...o] - floor(place[n, a, ...o]) + (Taps - 1) // 2 - k
              for k < Taps, ...o < Out
          - weight = _filter(distance, mode, -0.75)
          - y[n, c, ...o] = T(sum[...r < Stencil if all([0 <= index[n, a, r[a], ...o] < In[a] for a < Rank])](
              x[n, c, ...[index[n, a, r[a], ...o] for a < Rank]] * prod([weight[n, a, r[a], ...o] for a < Rank])))
              for ...o < Out

  affine_grid:
    doc: The grid for `grid_sample` that moves an image of the shape `size` by the affine maps `theta`.
    args:
      - theta: input T[B, Rank, Rank + 1]
      - size: param i64[Rank + 2]
      - align_corners: param bool = false
      - grid: output T[B, ...Out, Rank]
    let:
      - Out = size[2:]
    require:
      - size[0] == B
    body:
      - grid[n, ...o, a] = theta[n, a, Rank] + sum([theta[n, a, Rank - 1 - d]
          * ((2 * o[d] / max(Out[d] - 1, 1) if align_corners else (2 * o[d] + 1) / Out[d]) - 1) for d < Rank])
          for ...o < Out

  # Regions

  roi_align:
    doc: >
      Divides each region `[x1, y1, x2, y2]` into `size` bins, and takes the "avg" or "max" of bilinear samples in each:
      `sampling_ratio` along each axis, or one for each pixel. As in ONNX, "max" is over the samples' weighted corners.
    args:
      - x: input T[B, C, H, W]
      - rois: input T[R, 4]
      - batch_indices: input I[R]
      - size: param i64[2]
      - mode: param str = "avg"
      - sampling_ratio: param i64 = 0
      - spatial_scale: param f32 = 1
      - half_pixel: param bool = true
      - y: output T[R, C, ...size]
    require:
      - mode == "avg" or mode == "max"
      - size > 0 and sampling_ratio >= 0
    body:
      - corner = _as_float(rois) * spatial_scale - (0.5 if half_pixel else 0)
      - start[r, a] = corner[r, 1 - a] for a < 2
      - extent[r, a] = corner[r, 3 - a] - start[r, a]
      - bin = (extent if half_pixel else max(extent, 1)) / size
      - count[r, a] = sampling_ratio if sampling_ratio > 0 else max(i64(ceil(bin[r, a])), 0) for r < R, a < 2
      - for: m < R
        do:
          - pooled[c, i, j] = cast_like(0, corner) for c < C, i < size[0], j < size[1]
          - for: s < count[m, 0]
            do:
              - row, row_weight = _bin_samples(start[m, 0], bin[m, 0], s, count[m, 0], size[0], H)
              - for: t < count[m, 1]
                do:
                  - column, column_weight = _bin_samples(start[m, 1], bin[m, 1], t, count[m, 1], size[1], W)
                  - part[c, i, j, p, q] = row_weight[i, p] * column_weight[j, q]
                      * x[batch_indices[m], c, row[i, p], column[j, q]]
                  - if: mode == "avg"
                    then:
                      - pooled[c, i, j] += sum[p, q](part[c, i, j, p, q])
                    else:
                      - pooled[c, i, j] = max(max[p, q](part[c, i, j, p, q]), pooled[c, i, j] if s + t > 0 else -inf)
          - y[m] = pooled / max(prod(count[m]), 1) if mode == "avg" else pooled

  _bin_samples:
    doc: The two neighbours and their weights, for one of the `count` samples in each bin along an axis.
    args:
      - start: input T
      - bin: input T
      - sample: input i64
      - count: input i64
      - Bins: param i64
      - In: param i64
      - index: output i64[Bins, 2]
      - weight: output T[Bins, 2]
    body:
      - place[i] = start + i * bin + (T(sample) + 0.5) * bin / count for i < Bins
      - inside = clip(place, 0, In - 1)
      - index[i, p] = min(i64(inside[i]) + p, In - 1)
      - weight[i, p] = abs(1 - p - (inside[i] - floor(inside[i]))) if -1 <= place[i] <= In else 0

  max_roi_pool:
    doc: The greatest element in each of `size` bins of each region `[sample, x1, y1, x2, y2]`, or zero in an empty bin.
    args:
      - x: input T[B, C, H, W]
      - rois: input T[R, 5]
      - size: param i64[2]
      - spatial_scale: param f32 = 1
      - y: output T[R, C, ...size]
    require:
      - size > 0
    body:
      - scaled = _as_float(rois[:, 1:]) * spatial_scale
      - corner = i64(scaled + 0.5 * sign(scaled))
      - top, bottom = _bin_ends(corner[:, 1], corner[:, 3], size[0], H)
      - left, right = _bin_ends(corner[:, 0], corner[:, 2], size[1], W)
      - y[r, c, i, j] = max[top[r, i] <= p < bottom[r, i], left[r, j] <= q < right[r, j]](x[i64(rois[r, 0]), c, p, q])
          if top[r, i] < bottom[r, i] and left[r, j] < right[r, j] else 0

  _bin_ends:
    doc: Where each bin of the range from `first` to `last` begins and ends, within an axis of size `In`.
    args:
      - first: input i64[R]
      - last: input i64[R]
      - Bins: param i64
      - In: param i64
      - begin: output i64[R, Bins]
      - end: output i64[R, Bins]
    body:
      - bin = f32(max(last - first + 1, 1)) / Bins
      - begin[r, i] = clip(first[r] + i64(floor(i * bin[r])), 0, In)
      - end[r, i] = clip(first[r] + i64(ceil((i + 1) * bin[r])), 0, In)

  col2im:
    doc: Adds up the windows of a convolution, each a column of `x`, into an image.
    args:
      - x: input T[B, Rows, Windows]
      - image_shape: param i64[A]
      - block_shape: param i64[A]
      - strides: param i64[A] = 1
      - pads: param i64[2 * A] = 0
      - dilations: param i64[A] = 1
      - y: output T[B, C, ...image_shape]
    let:
      - C = Rows // prod(block_shape)
      - Padded = pads[:A] + image_shape + pads[A:]
      - Grid = (Padded - dilations * (block_shape - 1) - 1) // strides + 1
    locals:
      - padded: T[B, C, ...Padded]
    require:
      - block_shape > 0 and strides > 0 and dilations > 0
      - Rows % prod(block_shape) == 0 and Windows == prod(Grid)
    body:
      - blocks = array.reshape(x, [B, C, ...block_shape, ...Grid])
      - padded[n, c, ...(strides * o + dilations * r)] += blocks[n, c, ...r, ...o] for ...r < block_shape, ...o < Grid
      - y = array.pad(padded, [0, 0, ...(-pads[:A])], [0, 0, ...(-pads[A:])])
