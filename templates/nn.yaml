doc: >
  Neural networks, with the argument order, defaults and layouts of `torch.nn.functional`: a batch, then channels,
  then any number of spatial axes. A name with a capital is a layer that owns its weights under the names that
  PyTorch gives them, so a `state_dict` fits `--params`.
import: [array]
components:
  # Linear maps

  linear:
    doc: The affine map of a fully connected layer, along the last axis.
    args:
      - x: input T[..., In]
      - weight: input T[Out, In]
      - bias: input T[Out] = 0
      - y: output T[..., Out]
    body:
      - y[..., o] = sum[i](x[..., i] * weight[o, i]) + bias[o]

  embedding:
    doc: The row of `weight` for each id. An id outside the table is an error.
    args:
      - ids: input I[...S]
      - weight: input T[Rows, Width]
      - y: output T[...S, Width]
    body:
      - y[...i, d] = weight[ids[...i], d] for ...i < S

  one_hot:
    doc: A row for each id that is true at that position alone. An id outside the classes gives no true.
    args:
      - ids: input I[...]
      - num_classes: param i64
      - y: output bool[..., num_classes]
    body:
      - y[..., c] = ids == c

  flatten:
    doc: Joins the axes from `start_dim` on into one, as `torch.nn.Flatten`.
    args:
      - x: input T[...S]
      - start_dim: param i64 = 1
      - y: output T[...Out]
    let:
      - First = start_dim % len(S)
      - Out = [...[S[a] for a < First], prod(S[First:])]
    require:
      - -len(S) <= start_dim < len(S)
    body:
      - y = array.reshape(x, Out)

  # Convolutions

  conv:
    doc: >
      Cross-correlation over any number of spatial axes, with `padding` zeros before each and `padding_end` after it.
      `GroupChannels` is `C // groups`.
    args: &conv_args
      - x: input T[B, C, ...In]
      - weight: input T[F, GroupChannels, ...K]
      - bias: input T[F] = 0
      - stride: param i64[len(In)] = 1
      - padding: param i64[len(In)] = 0
      - dilation: param i64[len(In)] = 1
      - groups: param i64 = 1
      - padding_end: param i64[len(In)] = padding
      - y: output T[B, F, ...Out]
    let: &conv_sizes
      - Out = (padding + In + padding_end - dilation * (K - 1) - 1) // stride + 1
    require:
      - len(K) == len(In)
      - &conv_steps stride > 0 and dilation > 0 and groups > 0
      - &conv_groups C == groups * GroupChannels and F % groups == 0
    body: &conv_equations
      - if: not all(proven(padding == 0 and padding_end == 0))
        then:
          - padded = array.pad(x, [0, 0, ...padding], [0, 0, ...padding_end])
        else:
          - padded = x
      - if: groups == 1
        then:
          - y[n, f, ...o] = bias[f]
              + sum[c, ...r < K](padded[n, c, ...(stride * o + dilation * r)] * weight[f, c, ...r])
              for ...o < Out
        else:
          - y[n, f, ...o] = bias[f]
              + sum[c, ...r < K](padded[n, f // (F // groups) * GroupChannels + c, ...(stride * o + dilation * r)]
                                 * weight[f, c, ...r])
              for ...o < Out

  conv1d:
    doc: "`conv` over one spatial axis."
    args: *conv_args
    let: *conv_sizes
    require: [len(K) == len(In) == 1, *conv_steps, *conv_groups]
    body: *conv_equations

  conv2d:
    doc: "`conv` over two spatial axes."
    args: *conv_args
    let: *conv_sizes
    require: [len(K) == len(In) == 2, *conv_steps, *conv_groups]
    body: *conv_equations

  conv3d:
    doc: "`conv` over three spatial axes."
    args: *conv_args
    let: *conv_sizes
    require: [len(K) == len(In) == 3, *conv_steps, *conv_groups]
    body: *conv_equations

  conv_transpose:
    doc: >
      The transpose of `conv`, which enlarges each spatial axis by `stride`. `padding` removes elements from both ends
      of the result, and `output_padding` gives some back at the far end.
    args:
      - x: input T[B, C, ...In]
      - weight: input T[C, GroupFilters, ...K]
      - bias: input T[groups * GroupFilters] = 0
      - stride: param i64[len(In)] = 1
      - padding: param i64[len(In)] = 0
      - output_padding: param i64[len(In)] = 0
      - groups: param i64 = 1
      - dilation: param i64[len(In)] = 1
      - y: output T[B, groups * GroupFilters, ...Out]
    let:
      - Reach = dilation * (K - 1)
      - Out = stride * (In - 1) + Reach - 2 * padding + output_padding + 1
      - GroupChannels = C // groups
      - Gap = dilation if stride == 1 else 1
      - Taps = Reach // (stride * Gap) + 1
      - Phases = prod(stride)
      - PhaseSteps = [prod(stride[a + 1:]) for a < len(In)]
    locals:
      - spread: T[C, GroupFilters, ...(stride * Gap * Taps)]
      - turned: T[groups * GroupFilters * Phases, GroupChannels, ...Taps]
    require:
      - len(K) == len(In)
      - stride > 0 and dilation > 0 and groups > 0 and C % groups == 0
      - padding >= 0 and 0 <= output_padding < max(stride, dilation)
    body:
      # The results at each offset within a stride are a plain convolution with their own share of the taps.
      - spread[c, f, ...(dilation * r)] = weight[c, f, ...r] for ...r < K
      - turned[(g * GroupFilters + f) * Phases + sum(PhaseSteps * p), c, ...r]
          = spread[g * GroupChannels + c, f, ...(stride * Gap * (Taps - 1 - r) + p)]
          for g < groups, f < GroupFilters, ...p < stride, c < GroupChannels, ...r < Taps
      - phases = conv(x, turned, padding=Gap * (Taps - 1) - padding // stride, dilation=Gap, groups=groups,
                      padding_end=(Reach - padding + output_padding) // stride)
      - y[n, f, ...o] = bias[f]
          + phases[n, f * Phases + sum(PhaseSteps * ((o + padding) % stride)), ...((o + padding % stride) // stride)]
          for ...o < Out

  # Pooling

  max_pool:
    doc: >
      The greatest element of each window, which is never the padding. With `ceil_mode` the last window may overhang,
      if it starts before the far padding.
    args:
      - x: input T[B, C, ...In]
      - kernel_size: param i64[len(In)]
      - stride: param i64[len(In)] = kernel_size
      - padding: param i64[len(In)] = 0
      - dilation: param i64[len(In)] = 1
      - ceil_mode: param bool = false
      - padding_end: param i64[len(In)] = padding
      - y: output T[B, C, ...Out]
    let:
      - Room = padding + In + padding_end - dilation * (kernel_size - 1) - 1
      - Out = (min(Room + stride - 1, padding + In - 1) if ceil_mode else Room) // stride + 1
      - After = padding_end + (stride - 1 if ceil_mode else 0)
    require:
      - kernel_size > 0 and stride > 0 and dilation > 0
      - padding >= 0 and padding_end >= 0
    body:
      - if: not all(proven(padding + After == 0))
        then:
          - padded = array.pad(x, [0, 0, ...padding], [0, 0, ...After], value=T(-inf))
        else:
          - padded = x
      - y[n, c, ...o] = max[...r < kernel_size](padded[n, c, ...(stride * o + dilation * r)]) for ...o < Out

  avg_pool:
    doc: >
      The mean of each window. Padding counts as zeros with `count_include_pad`, and what overhangs under `ceil_mode`
      never counts.
    args:
      - x: input T[B, C, ...In]
      - kernel_size: param i64[len(In)]
      - stride: param i64[len(In)] = kernel_size
      - padding: param i64[len(In)] = 0
      - ceil_mode: param bool = false
      - count_include_pad: param bool = true
      - padding_end: param i64[len(In)] = padding
      - y: output T[B, C, ...Out]
    let:
      - Room = padding + In + padding_end - kernel_size
      - Out = (min(Room + stride - 1, padding + In - 1) if ceil_mode else Room) // stride + 1
      - Overhang = stride - 1 if ceil_mode else 0
      - After = padding_end + Overhang
    require:
      - kernel_size > 0 and stride > 0
      - padding >= 0 and padding_end >= 0
    body:
      - if: not all(proven(padding + After == 0))
        then:
          - padded = array.pad(x, [0, 0, ...padding], [0, 0, ...After])
        else:
          - padded = x
      - y[n, c, ...o] = mean[...r < kernel_size](padded[n, c, ...(stride * o + r)]) for ...o < Out
      - if: ceil_mode or not count_include_pad
        then:
          - ones[...i] = T(1) for ...i < In
          - counted = array.pad(array.pad(ones, padding, padding_end, value=T(count_include_pad)), 0, Overhang)
          - share[...o] = mean[...r < kernel_size](counted[...(stride * o + r)]) for ...o < Out
          - y = y / share

  adaptive_avg_pool:
    doc: The means of windows that are spread evenly to give `output_size`.
    args: &adaptive_args
      - x: input T[B, C, ...In]
      - output_size: param i64[len(In)]
      - y: output T[B, C, ...output_size]
    let: &adaptive_sizes
      - Widest = (In + 2 * output_size - 2) // output_size
    require:
      - output_size > 0
    body:
      - y[n, c, ...o] = mean[...r < Widest if all((o * In // output_size + r) * output_size < (o + 1) * In)](
          x[n, c, ...(o * In // output_size + r)]) for ...o < output_size

  adaptive_max_pool:
    doc: The greatest elements of windows that are spread evenly to give `output_size`.
    args: *adaptive_args
    let: *adaptive_sizes
    require:
      - output_size > 0
    body:
      - y[n, c, ...o] = max[...r < Widest if all((o * In // output_size + r) * output_size < (o + 1) * In)](
          x[n, c, ...(o * In // output_size + r)]) for ...o < output_size

  global_avg_pool:
    doc: The mean of each channel.
    args:
      - x: input T[B, C, ...In]
      - y: output T[B, C]
    body:
      - y[n, c] = mean[...i < In](x[n, c, ...i])

  global_max_pool:
    doc: The greatest element of each channel.
    args:
      - x: input T[B, C, ...In]
      - y: output T[B, C]
    body:
      - y[n, c] = max[...i < In](x[n, c, ...i])

  # Normalisation

  batch_norm:
    doc: Normalises each channel by stored statistics, as in inference.
    args:
      - x: input T[B, C, ...S]
      - running_mean: input T[C]
      - running_var: input T[C]
      - weight: input T[C] = 1
      - bias: input T[C] = 0
      - eps: param T = 1e-5
      - y: output T[B, C, ...S]
    body:
      - gain = weight * rsqrt(running_var + eps)
      - y[n, c, ...i] = (x[n, c, ...i] - running_mean[c]) * gain[c] + bias[c] for ...i < S

  batch_norm_training:
    doc: >
      Normalises each channel by the statistics of this batch, and moves the stored ones towards its mean and its
      unbiased variance.
    args:
      - x: input T[B, C, ...S]
      - running_mean: state T[C]
      - running_var: state T[C]
      - weight: input T[C] = 1
      - bias: input T[C] = 0
      - momentum: param T = 0.1
      - eps: param T = 1e-5
      - y: output T[B, C, ...S]
    let:
      - Count = B * prod(S)
    require:
      - Count > 1
    body:
      - centre[c] = mean[n, ...i < S](x[n, c, ...i])
      - variance[c] = mean[n, ...i < S]((x[n, c, ...i] - centre[c]) ** 2)
      - y = batch_norm(x, centre, variance, weight, bias, eps)
      - running_mean += momentum * (centre - running_mean)
      - running_var += momentum * (variance * Count / (Count - 1) - running_var)

  layer_norm:
    doc: Normalises over the last axes, whose sizes are `normalized_shape`, to mean 0 and variance 1.
    args:
      - x: input T[...S]
      - normalized_shape: param i64[A]
      - weight: input T[...normalized_shape] = 1
      - bias: input T[...normalized_shape] = 0
      - eps: param T = 1e-5
      - y: output T[...S]
    let: &outer_axes
      - Outer = [S[a] for a < len(S) - A]
    require: &last_axes_match
      - 0 < A <= len(S)
      - S[len(S) - A:] == normalized_shape
    body:
      - centre[...i] = mean[...r < normalized_shape](x[...i, ...r]) for ...i < Outer
      - centred[...i, ...r] = x[...i, ...r] - centre[...i] for ...i < Outer, ...r < normalized_shape
      - y = rms_norm(centred, normalized_shape, weight, eps) + bias

  rms_norm:
    doc: >
      Divides by the root mean square over the last axes, whose sizes are `normalized_shape`. `eps` defaults to the
      machine epsilon of `f64` for that type, and of `f32` for the others.
    args:
      - x: input T[...S]
      - normalized_shape: param i64[A]
      - weight: input T[...normalized_shape] = 1
      - eps: param T = 2 ** -52 if T(1 + 2 ** -52) > 1 else 2 ** -23
      - y: output T[...S]
    let: *outer_axes
    require: *last_axes_match
    body:
      - scale[...i] = rsqrt(mean[...r < normalized_shape](x[...i, ...r] ** 2) + eps) for ...i < Outer
      - y[...i, ...r] = x[...i, ...r] * scale[...i] * weight[...r] for ...i < Outer, ...r < normalized_shape

  group_norm:
    doc: Normalises each of `num_groups` runs of channels in each sample, then scales and shifts each channel.
    args:
      - x: input T[B, C, ...S]
      - num_groups: param i64
      - weight: input T[C] = 1
      - bias: input T[C] = 0
      - eps: param T = 1e-5
      - y: output T[B, C, ...S]
    let:
      - Group = [C // num_groups, ...S]
    require:
      - num_groups > 0 and C % num_groups == 0
    body:
      - grouped = layer_norm(array.reshape(x, [B, num_groups, ...Group]), Group, eps=eps)
      - normal = array.reshape(grouped, [B, C, ...S])
      - y[n, c, ...i] = normal[n, c, ...i] * weight[c] + bias[c] for ...i < S

  instance_norm:
    doc: Normalises each channel of each sample by its own statistics.
    args:
      - x: input T[B, C, ...S]
      - weight: input T[C] = 1
      - bias: input T[C] = 0
      - eps: param T = 1e-5
      - y: output T[B, C, ...S]
    body:
      - normal = layer_norm(x, S, eps=eps)
      - y[n, c, ...i] = normal[n, c, ...i] * weight[c] + bias[c] for ...i < S

  # Activations

  relu:
    doc: The rectifier, `max(x, 0)`.
    args:
      - x: input T[...]
      - y: output T[...]
    body:
      - y = max(x, 0)

  relu6:
    doc: The rectifier, capped at 6.
    args:
      - x: input T[...]
      - y: output T[...]
    body:
      - y = clip(x, 0, 6)

  leaky_relu:
    doc: The rectifier with a slope below zero.
    args:
      - x: input T[...]
      - negative_slope: param T = 0.01
      - y: output T[...]
    body:
      - y = x if x > 0 else negative_slope * x

  prelu:
    doc: The rectifier with a slope below zero for each channel.
    args:
      - x: input T[B, C, ...S]
      - weight: input T[C]
      - y: output T[B, C, ...S]
    body:
      - y[n, c, ...i] = x[n, c, ...i] if x[n, c, ...i] > 0 else weight[c] * x[n, c, ...i] for ...i < S

  elu:
    doc: The exponential linear unit, `alpha * expm1(x)` below zero.
    args:
      - x: input T[...]
      - alpha: param T = 1
      - y: output T[...]
    body:
      - y = x if x > 0 else alpha * expm1(min(x, 0))

  selu:
    doc: The scaled exponential linear unit of self-normalising networks.
    args:
      - x: input T[...]
      - y: output T[...]
    body:
      - y = 1.0507009873554805 * (x if x > 0 else 1.6732632423543772 * expm1(min(x, 0)))

  gelu:
    doc: The Gaussian error linear unit. `approximate` is "none" or "tanh".
    args:
      - x: input T[...]
      - approximate: param str = "none"
      - y: output T[...]
    require:
      - approximate == "none" or approximate == "tanh"
    body:
      - if: approximate == "none"
        then:
          - y = 0.5 * x * (1 + erf(x / sqrt(2)))
        else:
          - y = 0.5 * x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x * x * x)))

  sigmoid:
    doc: The logistic function. It reaches 0 and 1 at the two ends, and never NaN.
    args:
      - x: input T[...]
      - y: output T[...]
    body:
      - y = 1 / (1 + exp(-x))

  logsigmoid:
    doc: The logarithm of `sigmoid`, with no underflow.
    args:
      - x: input T[...]
      - y: output T[...]
    body:
      - y = min(x, 0) - log1p(exp(-abs(x)))

  softplus:
    doc: The smooth rectifier `log(1 + exp(beta * x)) / beta`, with no overflow.
    args:
      - x: input T[...]
      - beta: param T = 1
      - y: output T[...]
    require:
      - beta > 0
    body:
      - y = max(x, 0) + log1p(exp(-abs(beta * x))) / beta

  silu:
    doc: The sigmoid linear unit or swish, `x * sigmoid(x)`.
    args:
      - x: input T[...]
      - y: output T[...]
    body:
      - y = x * sigmoid(x)

  mish:
    doc: The smooth activation `x * tanh(softplus(x))`.
    args:
      - x: input T[...]
      - y: output T[...]
    body:
      - y = x * tanh(softplus(x))

  softsign:
    doc: The sigmoid curve `x / (1 + abs(x))`.
    args:
      - x: input T[...]
      - y: output T[...]
    body:
      - y = x / (1 + abs(x))

  hardsigmoid:
    doc: The piecewise linear sigmoid, from 0 at -3 to 1 at 3.
    args:
      - x: input T[...]
      - y: output T[...]
    body:
      - y = clip(x + 3, 0, 6) / 6

  hardswish:
    doc: The piecewise swish, `x * hardsigmoid(x)`.
    args:
      - x: input T[...]
      - y: output T[...]
    body:
      - y = x * hardsigmoid(x)

  softmax:
    doc: Normalised exponential along one axis.
    args:
      - x: input T[...S]
      - axis: param i64 = -1
      - y: output T[...S]
    body:
      - e = exp(x - array.reduce(x, [axis], op="max", keepdims=true))
      - y = e / array.reduce(e, [axis], keepdims=true)

  log_softmax:
    doc: The logarithm of `softmax`, with no underflow.
    args:
      - x: input T[...S]
      - axis: param i64 = -1
      - y: output T[...S]
    body:
      - shifted = x - array.reduce(x, [axis], op="max", keepdims=true)
      - y = shifted - log(array.reduce(exp(shifted), [axis], keepdims=true))

  # Attention

  scaled_dot_product_attention:
    doc: >
      For each query, the mean of the values weighted by `softmax(scale * query . key + bias)`. A query attends to the keys
      where `attn_mask` is true, and with `is_causal` to none after its own position. One with no key gives zeros.
    args:
      - query: input T[..., L, E]
      - key: input T[..., S, E]
      - value: input T[..., S, V]
      - attn_mask: input bool[..., L, S] = true
      - is_causal: param bool = false
      - scale: input T = 1 / sqrt(E)
      - bias: input T[..., L, S] = 0
      - y: output T[..., L, V]
    body:
      - score[..., i, j] = scale * sum[e](query[..., i, e] * key[..., j, e]) + bias[..., i, j]
      - score[..., i, j] = score[..., i, j] if attn_mask[..., i, j] and (not is_causal or j <= i) else -inf
      - share = softmax(score)
      - share = 0 if score == -inf else share
      - y[..., i, v] = sum[j](share[..., i, j] * value[..., j, v])

  multi_head_attention:
    doc: >
      Attention in `num_heads` heads between projections, with the weights of `torch.nn.MultiheadAttention` and the
      batch first. A query attends where `keep` is true, which is the opposite of that layer's masks.
    args:
      - query: input T[B, L, E]
      - key: input T[B, S, E]
      - value: input T[B, S, E]
      - num_heads: param i64
      - in_proj_weight: input T[3 * E, E]
      - in_proj_bias: input T[3 * E]
      - out_proj_weight: input T[E, E]
      - out_proj_bias: input T[E]
      - keep: input bool[B, L, S] = true
      - is_causal: param bool = false
      - y: output T[B, L, E]
    body:
      - heads = _attend_in_heads(query, key, value, num_heads, in_proj_weight, in_proj_bias, keep, is_causal)
      - y = linear(heads, out_proj_weight, out_proj_bias)

  _attend_in_heads:
    doc: Multi-head attention up to its last projection.
    args:
      - query: input T[B, L, E]
      - key: input T[B, S, E]
      - value: input T[B, S, E]
      - num_heads: param i64
      - weight: input T[3 * E, E]
      - bias: input T[3 * E]
      - keep: input bool[B, L, S]
      - is_causal: param bool
      - y: output T[B, L, E]
    let:
      - Width = E // num_heads
    require:
      - num_heads > 0 and E % num_heads == 0
    body:
      - q = _split_heads(linear(query, weight[:E], bias[:E]), num_heads)
      - k = _split_heads(linear(key, weight[E:2 * E], bias[E:2 * E]), num_heads)
      - v = _split_heads(linear(value, weight[2 * E:], bias[2 * E:]), num_heads)
      - heads = scaled_dot_product_attention(q, k, v, keep, is_causal)
      - y[n, i, h * Width + e] = heads[h, n, i, e]

  _split_heads:
    doc: Gives each head its run of the features. The heads come first, so that a sample's mask broadcasts over them.
    args:
      - x: input T[B, L, E]
      - num_heads: param i64
      - y: output T[num_heads, B, L, E // num_heads]
    body:
      - y[h, n, i, e] = x[n, i, h * (E // num_heads) + e]

  # Recurrent networks

  rnn:
    doc: >
      One layer of simple recurrent units over the steps, from the last to the first with `reverse`. `nonlinearity` is
      "tanh" or "relu". Gives every step's output, and the final `h`.
    args:
      - x: input T[Steps, B, In]
      - weight_ih: input T[H, In]
      - weight_hh: input T[H, H]
      - bias_ih: input T[H] = 0
      - bias_hh: input T[H] = 0
      - h0: input T[B, H] = 0
      - reverse: param bool = false
      - nonlinearity: param str = "tanh"
      - y: output T[Steps, B, H]
      - h: output T[B, H]
    require:
      - nonlinearity == "tanh" or nonlinearity == "relu"
    body:
      - drive = linear(x, weight_ih, bias_ih)
      - h = h0
      - for: t < Steps
        do:
          - z = drive[Steps - 1 - t if reverse else t] + linear(h, weight_hh, bias_hh)
          - h = tanh(z) if nonlinearity == "tanh" else relu(z)
          - y[Steps - 1 - t if reverse else t] = h

  lstm_cell:
    doc: One step of a long short-term memory. The gates are in the order input, forget, cell, output.
    args:
      - x: input T[..., In]
      - h: input T[..., H]
      - c: input T[..., H]
      - weight_ih: input T[4 * H, In]
      - weight_hh: input T[4 * H, H]
      - bias_ih: input T[4 * H] = 0
      - bias_hh: input T[4 * H] = 0
      - h_next: output T[..., H]
      - c_next: output T[..., H]
    body:
      - h_next, c_next = _lstm_gates(linear(x, weight_ih, bias_ih) + linear(h, weight_hh, bias_hh), c)

  lstm:
    doc: >
      One layer of `lstm_cell` over the steps, from the last to the first with `reverse`. Gives every step's output,
      and the final `h` and `c`.
    args:
      - x: input T[Steps, B, In]
      - weight_ih: input T[4 * H, In]
      - weight_hh: input T[4 * H, H]
      - bias_ih: input T[4 * H] = 0
      - bias_hh: input T[4 * H] = 0
      - h0: input T[B, H] = 0
      - c0: input T[B, H] = 0
      - reverse: param bool = false
      - y: output T[Steps, B, H]
      - h: output T[B, H]
      - c: output T[B, H]
    body:
      - drive = linear(x, weight_ih, bias_ih)
      - h = h0
      - c = c0
      - for: t < Steps
        do:
          - h, c = _lstm_gates(drive[Steps - 1 - t if reverse else t] + linear(h, weight_hh, bias_hh), c)
          - y[Steps - 1 - t if reverse else t] = h

  _lstm_gates:
    doc: The next output and cell of an LSTM, from the sums that drive its gates.
    args:
      - z: input T[..., 4 * H]
      - c: input T[..., H]
      - h_next: output T[..., H]
      - c_next: output T[..., H]
    body:
      - c_next = sigmoid(z[..., H:2 * H]) * c + sigmoid(z[..., :H]) * tanh(z[..., 2 * H:3 * H])
      - h_next = sigmoid(z[..., 3 * H:]) * tanh(c_next)

  gru_cell:
    doc: One step of a gated recurrent unit. The gates are in the order reset, update, new.
    args:
      - x: input T[..., In]
      - h: input T[..., H]
      - weight_ih: input T[3 * H, In]
      - weight_hh: input T[3 * H, H]
      - bias_ih: input T[3 * H] = 0
      - bias_hh: input T[3 * H] = 0
      - h_next: output T[..., H]
    body:
      - h_next = _gru_gates(linear(x, weight_ih, bias_ih), linear(h, weight_hh, bias_hh), h)

  gru:
    doc: >
      One layer of `gru_cell` over the steps, from the last to the first with `reverse`. Gives every step's output,
      and the final `h`.
    args:
      - x: input T[Steps, B, In]
      - weight_ih: input T[3 * H, In]
      - weight_hh: input T[3 * H, H]
      - bias_ih: input T[3 * H] = 0
      - bias_hh: input T[3 * H] = 0
      - h0: input T[B, H] = 0
      - reverse: param bool = false
      - y: output T[Steps, B, H]
      - h: output T[B, H]
    body:
      - drive = linear(x, weight_ih, bias_ih)
      - h = h0
      - for: t < Steps
        do:
          - h = _gru_gates(drive[Steps - 1 - t if reverse else t], linear(h, weight_hh, bias_hh), h)
          - y[Steps - 1 - t if reverse else t] = h

  _gru_gates:
    doc: The next output of a GRU, from the sums over its input and over its last output.
    args:
      - drive: input T[..., 3 * H]
      - feedback: input T[..., 3 * H]
      - h: input T[..., H]
      - h_next: output T[..., H]
    body:
      - gate = sigmoid(drive[..., :2 * H] + feedback[..., :2 * H])
      - new = tanh(drive[..., 2 * H:] + gate[..., :H] * feedback[..., 2 * H:])
      - h_next = new + gate[..., H:] * (h - new)

  # Losses

  mse_loss:
    doc: The squared error. In every loss, `reduction` is "mean", "sum", or "none" for the loss of each element.
    args: &loss_args
      - x: input T[...S]
      - target: input T[...S]
      - reduction: param str = "mean"
      - loss: output T[...Out]
    let: &loss_shape
      - Out = [S[a] for a < len(S) if reduction == "none"]
    body:
      - loss = _reduce_loss((x - target) ** 2, reduction)

  l1_loss:
    doc: The absolute error.
    args: *loss_args
    let: *loss_shape
    body:
      - loss = _reduce_loss(abs(x - target), reduction)

  huber_loss:
    doc: Half the squared error up to `delta`, and linear beyond it.
    args:
      - x: input T[...S]
      - target: input T[...S]
      - reduction: param str = "mean"
      - delta: param T = 1
      - loss: output T[...Out]
    let: *loss_shape
    require:
      - delta > 0
    body:
      - error = abs(x - target)
      - loss = _reduce_loss(0.5 * error ** 2 if error < delta else delta * (error - 0.5 * delta), reduction)

  binary_cross_entropy:
    doc: The cross-entropy of probabilities `x`. No logarithm is taken to be below -100.
    args: *loss_args
    let: *loss_shape
    body:
      - loss = _reduce_loss((target - 1) * max(log1p(-x), -100) - target * max(log(x), -100), reduction)

  binary_cross_entropy_with_logits:
    doc: The cross-entropy of the probabilities `sigmoid(x)`, safe for any size of `x`.
    args: *loss_args
    let: *loss_shape
    body:
      - loss = _reduce_loss((1 - target) * softplus(x) + target * softplus(-x), reduction)

  nll_loss:
    doc: >
      The negative log-likelihood of the classes `target`, from log-probabilities `x`. Each counts by its class's `weight`, in
      the mean too, and `ignore_index` not at all. Any other target outside the classes is an error.
    args: &class_loss_args
      - x: input T[B, C, ...S]
      - target: input I[B, ...S]
      - weight: input T[C] = 1
      - ignore_index: param i64 = -100
      - reduction: param str = "mean"
      - loss: output T[...Out]
    let: &class_loss_shape
      - Out = [[B, ...S][a] for a < len(S) + 1 if reduction == "none"]
    body:
      - counts = i64(target) != ignore_index
      - share[n, ...i] = weight[target[n, ...i]] if counts[n, ...i] else 0 for ...i < S
      - each[n, ...i] = -share[n, ...i] * x[n, target[n, ...i], ...i] if counts[n, ...i] else 0 for ...i < S
      - if: reduction == "mean"
        then:
          - loss = sum(each) / sum(share)
        else:
          - loss = _reduce_loss(each, reduction)

  cross_entropy:
    doc: The `nll_loss` of logits `x`.
    args: *class_loss_args
    let: *class_loss_shape
    body:
      - loss = nll_loss(log_softmax(x, 1), target, weight, ignore_index, reduction)

  _reduce_loss:
    doc: The mean or the sum of the losses, or all of them.
    args:
      - each: input T[...S]
      - reduction: param str
      - loss: output T[...Out]
    let: *loss_shape
    require:
      - reduction == "mean" or reduction == "sum" or reduction == "none"
    body:
      - if: reduction == "none"
        then:
          - loss = each
        else:
          - loss = mean(each) if reduction == "mean" else sum(each)

  # Layers

  Linear:
    doc: A fully connected layer. Without `use_bias` it has no `bias`.
    args:
      - x: input T[..., In]
      - out_features: param i64
      - use_bias: param bool = true
      - y: output T[..., out_features]
    locals:
      - weight: param T[out_features, In]
      - bias: param T[out_features if use_bias else 0]
    body:
      - if: use_bias
        then:
          - y = linear(x, weight, bias)
        else:
          - y = linear(x, weight)

  Embedding:
    doc: A table of vectors. It takes their type by keyword, as in `T=f32`.
    args:
      - ids: input I[...]
      - num_embeddings: param i64
      - embedding_dim: param i64
      - y: output T[..., embedding_dim]
    locals:
      - weight: param T[num_embeddings, embedding_dim]
    body:
      - y = embedding(ids, weight)

  Conv1d:
    doc: A convolution over one spatial axis. Without `use_bias` it has no `bias`.
    args: &conv_layer_args
      - x: input T[B, C, ...In]
      - out_channels: param i64
      - kernel_size: param i64[len(In)]
      - stride: param i64[len(In)] = 1
      - padding: param i64[len(In)] = 0
      - dilation: param i64[len(In)] = 1
      - groups: param i64 = 1
      - use_bias: param bool = true
      - y: output T[B, out_channels, ...Out]
    let: &conv_layer_sizes
      - Out = (In + 2 * padding - dilation * (kernel_size - 1) - 1) // stride + 1
    locals: &conv_layer_weights
      - weight: param T[out_channels, C // groups, ...kernel_size]
      - bias: param T[out_channels if use_bias else 0]
    body:
      - if: use_bias
        then:
          - y = conv1d(x, weight, bias, stride, padding, dilation, groups)
        else:
          - y = conv1d(x, weight, stride=stride, padding=padding, dilation=dilation, groups=groups)

  Conv2d:
    doc: A convolution over two spatial axes. Without `use_bias` it has no `bias`.
    args: *conv_layer_args
    let: *conv_layer_sizes
    locals: *conv_layer_weights
    body:
      - if: use_bias
        then:
          - y = conv2d(x, weight, bias, stride, padding, dilation, groups)
        else:
          - y = conv2d(x, weight, stride=stride, padding=padding, dilation=dilation, groups=groups)

  Conv3d:
    doc: A convolution over three spatial axes. Without `use_bias` it has no `bias`.
    args: *conv_layer_args
    let: *conv_layer_sizes
    locals: *conv_layer_weights
    body:
      - if: use_bias
        then:
          - y = conv3d(x, weight, bias, stride, padding, dilation, groups)
        else:
          - y = conv3d(x, weight, stride=stride, padding=padding, dilation=dilation, groups=groups)

  ConvTranspose2d:
    doc: A transposed convolution over two spatial axes. Without `use_bias` it has no `bias`.
    args:
      - x: input T[B, C, ...In]
      - out_channels: param i64
      - kernel_size: param i64[len(In)]
      - stride: param i64[len(In)] = 1
      - padding: param i64[len(In)] = 0
      - output_padding: param i64[len(In)] = 0
      - groups: param i64 = 1
      - use_bias: param bool = true
      - dilation: param i64[len(In)] = 1
      - y: output T[B, out_channels, ...Out]
    let:
      - Out = stride * (In - 1) + dilation * (kernel_size - 1) - 2 * padding + output_padding + 1
    locals:
      - weight: param T[C, out_channels // groups, ...kernel_size]
      - bias: param T[out_channels if use_bias else 0]
    require: [len(In) == 2]
    body:
      - if: use_bias
        then:
          - y = conv_transpose(x, weight, bias, stride, padding, output_padding, groups, dilation)
        else:
          - y = conv_transpose(x, weight, stride=stride, padding=padding, output_padding=output_padding,
                               groups=groups, dilation=dilation)

  BatchNorm1d:
    doc: Batch normalisation in inference, of vectors or sequences. `num_batches_tracked` is accepted and has no effect.
    args: &batch_norm_args
      - x: input T[B, C, ...S]
      - eps: param T = 1e-5
      - y: output T[B, C, ...S]
    locals: &batch_norm_weights
      - weight: param T[C] = 1
      - bias: param T[C] = 0
      - running_mean: const T[C] = 0
      - running_var: const T[C] = 1
      # A float, since an integer would be a setting, which a stored graph fixes.
      - num_batches_tracked: const f32 = 0
    require: [len(S) <= 1]
    body: &batch_norm_call
      - _ignored = num_batches_tracked
      - y = batch_norm(x, running_mean, running_var, weight, bias, eps)

  BatchNorm2d:
    doc: Batch normalisation in inference, of images. `num_batches_tracked` is accepted and has no effect.
    args: *batch_norm_args
    locals: *batch_norm_weights
    require: [len(S) == 2]
    body: *batch_norm_call

  LayerNorm:
    doc: Layer normalisation over the last axis.
    args:
      - x: input T[..., N]
      - eps: param T = 1e-5
      - y: output T[..., N]
    locals:
      - weight: param T[N] = 1
      - bias: param T[N] = 0
    body:
      - y = layer_norm(x, [N], weight, bias, eps)

  RMSNorm:
    doc: Root mean square normalisation over the last axis.
    args:
      - x: input T[..., N]
      - eps: param T = 2 ** -52 if T(1 + 2 ** -52) > 1 else 2 ** -23
      - y: output T[..., N]
    locals:
      - weight: param T[N] = 1
    body:
      - y = rms_norm(x, [N], weight, eps)

  GroupNorm:
    doc: Group normalisation.
    args:
      - x: input T[B, C, ...S]
      - num_groups: param i64
      - eps: param T = 1e-5
      - y: output T[B, C, ...S]
    locals:
      - weight: param T[C] = 1
      - bias: param T[C] = 0
    body:
      - y = group_norm(x, num_groups, weight, bias, eps)

  MultiheadAttention:
    doc: The layer of `multi_head_attention`. Its last projection is the `Linear` named `out_proj`.
    args:
      - query: input T[B, L, E]
      - key: input T[B, S, E]
      - value: input T[B, S, E]
      - num_heads: param i64
      - keep: input bool[B, L, S] = true
      - is_causal: param bool = false
      - y: output T[B, L, E]
    locals:
      - in_proj_weight: param T[3 * E, E]
      - in_proj_bias: param T[3 * E]
    body:
      - heads = _attend_in_heads(query, key, value, num_heads, in_proj_weight, in_proj_bias, keep, is_causal)
      - out_proj: y = Linear(heads, E)

  LSTM:
    doc: One layer of long short-term memory, with the steps first.
    args:
      - x: input T[Steps, B, In]
      - hidden_size: param i64
      - h0: input T[B, hidden_size] = 0
      - c0: input T[B, hidden_size] = 0
      - y: output T[Steps, B, hidden_size]
      - h: output T[B, hidden_size]
      - c: output T[B, hidden_size]
    locals:
      - weight_ih_l0: param T[4 * hidden_size, In]
      - weight_hh_l0: param T[4 * hidden_size, hidden_size]
      - bias_ih_l0: param T[4 * hidden_size]
      - bias_hh_l0: param T[4 * hidden_size]
    body:
      - y, h, c = lstm(x, weight_ih_l0, weight_hh_l0, bias_ih_l0, bias_hh_l0, h0, c0)

  GRU:
    doc: One layer of gated recurrent units, with the steps first.
    args:
      - x: input T[Steps, B, In]
      - hidden_size: param i64
      - h0: input T[B, hidden_size] = 0
      - y: output T[Steps, B, hidden_size]
      - h: output T[B, hidden_size]
    locals:
      - weight_ih_l0: param T[3 * hidden_size, In]
      - weight_hh_l0: param T[3 * hidden_size, hidden_size]
      - bias_ih_l0: param T[3 * hidden_size]
      - bias_hh_l0: param T[3 * hidden_size]
    body:
      - y, h = gru(x, weight_ih_l0, weight_hh_l0, bias_ih_l0, bias_hh_l0, h0)
