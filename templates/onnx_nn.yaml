doc: >
  ONNX's layers, where they differ from those of `nn`. `pads` lists the padding before each spatial axis, then that
  after each. Statistics of 16-bit floats are taken in `f32`.
import: [array, nn]
components:
  # Activations

  prelu:
    doc: The rectifier with slopes below zero that broadcast to `x`.
    args:
      - x: input T[...S]
      - slope: input T[...G]
      - y: output T[...S]
    let:
      - Aligned = [...[1 for a < len(S) - len(G)], ...G]
      - per_channel = len(S) > 1 and all(proven(Aligned == [S[a] if a == 1 else 1 for a < len(S)]))
    body:
      - if: per_channel and is_float(T)
        then:
          - y = nn.prelu(x, array.reshape(slope, [S[1]]))
        else:
          - y = x if x > 0 else slope * x

  celu:
    doc: The exponential linear unit whose slope is continuous for any `alpha`.
    args:
      - x: input T[...]
      - alpha: param T = 1
      - y: output T[...]
    body:
      - y = x if x > 0 else alpha * expm1(min(x, 0) / alpha)

  shrink:
    doc: Zero within `lambd` of zero, and elsewhere `x` moved towards zero by `bias`.
    args:
      - x: input T[...]
      - lambd: param f32 = 0.5
      - bias: param f32 = 0
      - y: output T[...]
    body:
      - y = T(x + bias if x < -lambd else x - bias if x > lambd else 0)

  hardmax:
    doc: One at the first greatest element along `axis`, and zero elsewhere.
    args:
      - x: input T[...S]
      - axis: param i64 = -1
      - y: output T[...S]
    let:
      - Axis = axis % len(S)
      - Before = [S[a] for a < Axis]
      - After = [S[a] for Axis < a < len(S)]
    require:
      - -len(S) <= axis < len(S)
    body:
      - winner[...i, ...j] = argmax[k](x[...i, k, ...j]) for ...i < Before, ...j < After
      - y[...i, k, ...j] = T(k == winner[...i, ...j]) for ...i < Before, k < S[Axis], ...j < After

  over_last_axes:
    doc: Applies `function` to the axes from `axis` on as if they were one, as `Softmax` does before opset 13.
    args:
      - x: input T[...S]
      - function: param component
      - axis: param i64
      - y: output T[...S]
    require:
      - -len(S) <= axis < len(S)
    body:
      - if: axis % len(S) == len(S) - 1
        then:
          - y = function(x)
        else:
          - y = array.reshape(function(nn.flatten(x, axis)), S)

  dropout:
    doc: Dropout that is told at run time whether to train. It fails where it would drop elements at random.
    args:
      - x: input T[...]
      - ratio: input f32 = 0.5
      - training_mode: input bool = false
      - y: output T[...]
      - mask: output bool[...]
    body:
      - drops_at_random = training_mode and ratio != 0
      - require: [not drops_at_random]
      - y = x
      - mask = true

  dropout_mask:
    doc: The mask of a dropout that keeps every element.
    args:
      - x: input T[...S]
      - mask: output bool[...S]
    body:
      - mask = true

  # Convolutions

  _padding:
    doc: The padding before and after each axis. The "SAME" modes add just enough for `ceil(In / strides)` windows.
    args:
      - In: param i64[A]
      - kernel_shape: param i64[A]
      - strides: param i64[A]
      - pads: param i64[2 * A]
      - dilations: param i64[A]
      - auto_pad: param str
      - before: output
      - after: output
    require:
      - &known_auto_pad auto_pad == "NOTSET" or auto_pad == "VALID" or auto_pad == "SAME_UPPER" or auto_pad == "SAME_LOWER"
    body:
      - if: auto_pad == "NOTSET" or auto_pad == "VALID"
        then:
          - before = pads[:A]
          - after = pads[A:]
        else:
          - total = max(dilations * (kernel_shape - 1) - (In - 1) % strides, 0)
          - before = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
          - after = total - before

  conv:
    doc: "`nn.conv` with `auto_pad`."
    args:
      - x: input T[B, C, ...In]
      - weight: input T[F, GroupChannels, ...K]
      - bias: input T[F] = 0
      - strides: param i64[len(In)] = 1
      - pads: param i64[2 * len(In)] = 0
      - dilations: param i64[len(In)] = 1
      - group: param i64 = 1
      - auto_pad: param str = "NOTSET"
      - y: output
    body:
      - before, after = _padding(In, K, strides, pads, dilations, auto_pad)
      - y = nn.conv(x, weight, bias, strides, before, dilations, group, after)

  conv_transpose:
    doc: "`nn.conv_transpose` with uneven padding, or with the padding that gives `output_shape` or suits `auto_pad`."
    args:
      - x: input T[B, C, ...In]
      - weight: input T[C, GroupFilters, ...K]
      - bias: input T[group * GroupFilters] = 0
      - strides: param i64[len(In)] = 1
      - pads: param i64[2 * len(In)] = 0
      - dilations: param i64[len(In)] = 1
      - group: param i64 = 1
      - auto_pad: param str = "NOTSET"
      - output_padding: param i64[len(In)] = 0
      - output_shape: param i64[len(In)] = -1
      - y: output T[B, group * GroupFilters, ...Out]
    let:
      - Full = strides * (In - 1) + dilations * (K - 1) + 1
      - is_same = auto_pad == "SAME_UPPER" or auto_pad == "SAME_LOWER"
      - is_sized = all(output_shape >= 0)
      - Out = output_shape if is_sized else strides * In if is_same
          else Full + output_padding - pads[:len(In)] - pads[len(In):]
      - Excess = max(Full + output_padding - Out, 0)
      - Before = pads[:len(In)] if not (is_sized or is_same)
          else Excess // 2 if auto_pad == "SAME_UPPER" else Excess - Excess // 2
      - Extra = Out - Full + 2 * Before
    require: [*known_auto_pad]
    body:
      - if: all(proven(0 <= Extra < strides))
        then:
          - y = nn.conv_transpose(x, weight, bias, strides, Before, Extra, group, dilations)
        else:
          - full = nn.conv_transpose(x, weight, stride=strides, groups=group, dilation=dilations)
          - cut = array.pad(full, [0, 0, ...(-Before)], [0, 0, ...(Extra - Before)])
          - y[n, f, ...o] = cut[n, f, ...o] + bias[f] for ...o < Out

  deform_conv:
    doc: >
      A convolution whose every tap is moved by `offset`, read by linear interpolation with zeros outside, and weighted
      by `mask`.
    args:
      - x: input T[B, C, ...In]
      - weight: input T[F, GroupChannels, ...K]
      - offset: input T[B, offset_group * prod(K) * len(K), ...Out]
      - bias: input T[F] = 0
      - mask: input T[B, offset_group * prod(K), ...Out] = 1
      - strides: param i64[len(In)] = 1
      - pads: param i64[2 * len(In)] = 0
      - dilations: param i64[len(In)] = 1
      - group: param i64 = 1
      - offset_group: param i64 = 1
      - y: output T[B, F, ...Out]
    let:
      - Rank = len(In)
      - Taps = prod(K)
      - TapSteps = [prod(K[a + 1:]) for a < Rank]
      - Corners = [2 for a < Rank]
      - OffsetChannels = C // offset_group
    require:
      - len(K) == len(Out) == Rank
      - C % offset_group == 0
      - Out == (pads[:Rank] + In + pads[Rank:] - dilations * (K - 1) - 1) // strides + 1
    body:
      - moved = f32(offset) if bit_width(T) < 32 else offset
      - place[n, t, ...o, a] = moved[n, t * Rank + a, ...o] + (strides * o)[a] - pads[a]
          + dilations[a] * (t % Taps // TapSteps[a] % K[a]) for t < offset_group * Taps, ...o < Out, a < Rank
      - low = i64(clip(floor(place), -2, 2 ** 40))
      - part = place - floor(place)
      - taps[n, c, t, ...o] = mask[n, c // OffsetChannels * Taps + t, ...o] * T(sum[...r < Corners
            if all([0 <= low[n, c // OffsetChannels * Taps + t, ...o, a] + r[a] < In[a] for a < Rank])](
          x[n, c, ...[low[n, c // OffsetChannels * Taps + t, ...o, a] + r[a] for a < Rank]]
          * prod([abs(1 - r[a] - part[n, c // OffsetChannels * Taps + t, ...o, a]) for a < Rank])))
          for t < Taps, ...o < Out
      - y = nn.conv(array.reshape(taps, [B, C * Taps, ...Out]),
                    array.reshape(weight, [F, GroupChannels * Taps, ...[1 for a < Rank]]), bias, groups=group)

  # Pooling

  max_pool:
    doc: >
      `nn.max_pool` with `auto_pad`, and the position of each winner in the flattened `x`. With `column_major` the first
      spatial axis varies fastest in those positions.
    args:
      - x: input T[B, C, ...In]
      - kernel_shape: param i64[len(In)]
      - strides: param i64[len(In)] = 1
      - pads: param i64[2 * len(In)] = 0
      - dilations: param i64[len(In)] = 1
      - auto_pad: param str = "NOTSET"
      - ceil_mode: param bool = false
      - column_major: param bool = false
      - y: output
      - indices: output
    let:
      - TapSteps = [prod(kernel_shape[a + 1:]) for a < len(In)]
      - Steps = [prod(In[:a]) if column_major else prod(In[a + 1:]) for a < len(In)]
    body:
      - &pool_padding before, after = _padding(In, kernel_shape, strides, pads, dilations, auto_pad)
      - y = nn.max_pool(x, kernel_shape, strides, before, dilations, ceil_mode, after)
      - Out = shape(y)[2:]
      - winner[n, c, ...o] = argmax[t < prod(kernel_shape)
            if all(0 <= strides * o - before + dilations * (t // TapSteps % kernel_shape) < In)](
          x[n, c, ...(strides * o - before + dilations * (t // TapSteps % kernel_shape))]) for ...o < Out
      - indices[n, c, ...o] = (n * C + c) * prod(In)
          + sum(Steps * (strides * o - before + dilations * (winner[n, c, ...o] // TapSteps % kernel_shape)))
          for ...o < Out

  average_pool:
    doc: "`nn.avg_pool` with `auto_pad` and dilated windows."
    args:
      - x: input T[B, C, ...In]
      - kernel_shape: param i64[len(In)]
      - strides: param i64[len(In)] = 1
      - pads: param i64[2 * len(In)] = 0
      - dilations: param i64[len(In)] = 1
      - auto_pad: param str = "NOTSET"
      - ceil_mode: param bool = false
      - count_include_pad: param bool = false
      - y: output
    body:
      - *pool_padding
      - if: all(dilations == 1)
        then:
          - y = nn.avg_pool(x, kernel_shape, strides, before, ceil_mode, count_include_pad, after)
        else:
          - &widen wide = f32(x) if bit_width(T) < 32 else x
          - ones[n, c, ...i] = 1 for n < 1, c < 1, ...i < In
          - count = _window_sum(ones, kernel_shape, strides, before, after, dilations, ceil_mode, i64(count_include_pad))
          - y = T(_window_sum(wide, kernel_shape, strides, before, after, dilations, ceil_mode) / count)

  lp_pool:
    doc: The `p`-norm of each window.
    args:
      - x: input T[B, C, ...In]
      - kernel_shape: param i64[len(In)]
      - strides: param i64[len(In)] = 1
      - pads: param i64[2 * len(In)] = 0
      - dilations: param i64[len(In)] = 1
      - auto_pad: param str = "NOTSET"
      - ceil_mode: param bool = false
      - p: param i64 = 2
      - y: output
    require:
      - p > 0
    body:
      - *pool_padding
      - *widen
      - y = T(_window_sum(abs(wide) ** p, kernel_shape, strides, before, after, dilations, ceil_mode) ** (1 / p))

  _window_sum:
    doc: The sums of the windows of `nn.max_pool`. The padding holds `fill`, and what overhangs it is zero.
    args:
      - x: input T[B, C, ...In]
      - K: param i64[len(In)]
      - strides: param i64[len(In)]
      - before: param i64[len(In)]
      - after: param i64[len(In)]
      - dilations: param i64[len(In)]
      - ceil_mode: param bool
      - fill: input T = 0
      - y: output T[B, C, ...Out]
    let:
      - Room = before + In + after - dilations * (K - 1) - 1
      - Out = (min(Room + strides - 1, before + In - 1) if ceil_mode else Room) // strides + 1
    require:
      - K > 0 and strides > 0 and dilations > 0
    body:
      - padded = array.pad(x, [0, 0, ...before], [0, 0, ...after], value=fill)
      - if: ceil_mode
        then:
          - padded = array.pad(padded, 0, [0, 0, ...(strides - 1)])
      - y[n, c, ...o] = sum[...r < K](padded[n, c, ...(strides * o + dilations * r)]) for ...o < Out

  global_average_pool:
    doc: The mean of each channel, with the spatial axes kept.
    args: &global_args
      - x: input T[B, C, ...In]
      - y: output T[B, C, ...Ones]
    let: &global_shape
      - Ones = [1 for a < len(In)]
    body:
      - y = array.reshape(nn.global_avg_pool(x), [B, C, ...Ones])

  global_max_pool:
    doc: The greatest element of each channel, with the spatial axes kept.
    args: *global_args
    let: *global_shape
    body:
      - y = array.reshape(nn.global_max_pool(x), [B, C, ...Ones])

  max_unpool:
    doc: >
      Puts each element at its position in a flattened tensor of zeros. `max_pool` counts positions in its own input,
      which has `output_shape`. Positions that then lie outside their windows count in the default shape instead, as in
      the standard's example.
    args:
      - x: input T[B, C, ...In]
      - indices: input i64[B, C, ...In]
      - kernel_shape: param i64[len(In)]
      - strides: param i64[len(In)] = 1
      - pads: param i64[2 * len(In)] = 0
      - output_shape: param i64[len(In) + 2] = [B, C, ...(strides * (In - 1) + kernel_shape - pads[:len(In)] - pads[len(In):])]
      - y: output T[...output_shape]
    let:
      - Before = pads[:len(In)]
      - Default = [B, C, ...(strides * (In - 1) + kernel_shape - Before - pads[len(In):])]
      - Out = output_shape[2:]
      - Steps = [prod(Out[a + 1:]) for a < len(In)]
    body:
      - if: all(proven(output_shape == Default))
        then:
          - y = _scatter_flat(x, indices, output_shape)
        else:
          - in_window[n, c, ...i] = all(0 <= indices[n, c, ...i] // Steps % Out + Before - strides * i < kernel_shape)
              for ...i < In
          - if: all(in_window) or any(indices >= prod(Default))
            then:
              - y = _scatter_flat(x, indices, output_shape)
            else:
              - y = array.pad(_scatter_flat(x, indices, Default), 0, output_shape - Default)

  _scatter_flat:
    doc: Zeros of the shape `Out`, with each element of `x` at its row-major position.
    args:
      - x: input T[...S]
      - positions: input i64[...S]
      - Out: param i64[A]
      - y: output T[...Out]
    locals:
      - flat: T[prod(Out)]
    body:
      - flat[positions[...i]] = x[...i] for ...i < S
      - y = array.reshape(flat, Out)

  # Normalisation

  batch_norm_training:
    doc: Normalises each channel by this batch's mean and biased variance, and moves the running ones towards them.
    args:
      - x: input T[B, C, ...S]
      - scale: input W[C]
      - bias: input W[C]
      - input_mean: input U[C]
      - input_var: input U[C]
      - epsilon: param f32 = 1e-5
      - momentum: param f32 = 0.9
      - y: output T[B, C, ...S]
      - running_mean: output U[C]
      - running_var: output U[C]
    body:
      - *widen
      - centre[c] = mean[n, ...i < S](wide[n, c, ...i])
      - variance[c] = mean[n, ...i < S]((wide[n, c, ...i] - centre[c]) ** 2)
      - y = nn.batch_norm(wide, centre, variance, scale, bias, epsilon)
      - running_mean = momentum * input_mean + (1 - momentum) * centre
      - running_var = momentum * input_var + (1 - momentum) * variance

  layer_norm:
    doc: "`nn.layer_norm` over the axes from `axis` on, with a `scale` and a `bias` that broadcast to `x`."
    args:
      - x: input T[...S]
      - scale: input T[...G]
      - bias: input = 0
      - axis: param i64 = -1
      - epsilon: param f32 = 1e-5
      - y: output T[...S]
    let: &normalized_shape
      - Last = S[axis % len(S):]
      - scale_fits = len(G) == len(Last) and proven(prod(G) == prod(Last))
    require: &axis_exists
      - -len(S) <= axis < len(S)
    body:
      - *widen
      - if: scale_fits and len(shape(bias)) == len(G) and proven(prod(shape(bias)) == prod(G))
        then:
          - y = nn.layer_norm(wide, Last, scale, bias, epsilon)
        else:
          - y = nn.layer_norm(wide, Last, eps=epsilon) * scale + bias

  layer_mean:
    doc: The mean that `layer_norm` subtracts.
    args:
      - x: input T[...S]
      - axis: param i64 = -1
      - y: output
    require: *axis_exists
    body:
      - *widen
      - y = array.reduce(wide, [a for axis % len(S) <= a < len(S)], op="mean", keepdims=true)

  layer_inverse_deviation:
    doc: The factor by which `layer_norm` brings the variance to 1.
    args:
      - x: input T[...S]
      - axis: param i64 = -1
      - epsilon: param f32 = 1e-5
      - y: output
    body:
      - y = rsqrt(layer_mean((x - layer_mean(x, axis)) ** 2, axis) + epsilon)

  rms_norm:
    doc: "`nn.rms_norm` over the axes from `axis` on, with a `scale` that broadcasts to `x` and gives the result its type."
    args:
      - x: input T[...S]
      - scale: input V[...G]
      - axis: param i64 = -1
      - epsilon: param f32 = 1e-5
      - y: output V[...S]
    let: *normalized_shape
    require: *axis_exists
    body:
      - *widen
      - if: scale_fits
        then:
          - y = nn.rms_norm(wide, Last, scale, epsilon)
        else:
          - y = nn.rms_norm(wide, Last, eps=epsilon) * scale

  group_norm:
    doc: "`nn.group_norm` with a `scale` and a `bias` for each channel, or as in opset 18 for each group."
    args:
      - x: input T[B, C, ...S]
      - scale: input T[N]
      - bias: input T[N]
      - num_groups: param i64
      - epsilon: param f32 = 1e-5
      - y: output T[B, C, ...S]
    require:
      - N == C or N == num_groups
    body:
      - *widen
      - if: proven(N != num_groups) or proven(N == C)
        then:
          - y = nn.group_norm(wide, num_groups, scale, bias, epsilon)
        else:
          - gain[c] = scale[c // (C // N)] for c < C
          - shift[c] = bias[c // (C // N)] for c < C
          - y = nn.group_norm(wide, num_groups, gain, shift, epsilon)

  lp_norm:
    doc: Divides by the `p`-norm along `axis`. A vector of zeros stays as it is.
    args:
      - x: input T[...S]
      - axis: param i64 = -1
      - p: param i64 = 2
      - y: output T[...S]
    require:
      - p == 1 or p == 2
    body:
      - *widen
      - total = array.reduce(abs(wide) if p == 1 else wide * wide, [axis], keepdims=true)
      - norm = total if p == 1 else sqrt(total)
      - y = 0 if norm == 0 else x / norm

  mean_variance_norm:
    doc: Normalises along `axes` to mean 0 and variance 1.
    args:
      - x: input T[...S]
      - axes: param i64[A]
      - y: output T[...S]
    body:
      - *widen
      - centred = wide - array.reduce(wide, axes, op="mean", keepdims=true)
      - y = centred / (sqrt(array.reduce(centred * centred, axes, op="mean", keepdims=true)) + 1e-9)

  local_response_norm:
    doc: Divides by a power of the mean square over `size` neighbouring channels.
    args:
      - x: input T[B, C, ...S]
      - size: param i64
      - alpha: param f32 = 1e-4
      - beta: param f32 = 0.75
      - bias: param f32 = 1
      - y: output T[B, C, ...S]
    let:
      - none = [0 for a < len(S)]
    require:
      - size > 0
    body:
      - *widen
      - squares = array.pad(wide * wide, [0, (size - 1) // 2, ...none], [0, size // 2, ...none])
      - power[n, c, ...i] = mean[k < size](squares[n, c + k, ...i]) for c < C, ...i < S
      - y = x / (bias + alpha * power) ** beta
