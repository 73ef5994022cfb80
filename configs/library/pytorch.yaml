# The components of the standard library that PyTorch has operators for. Any other call is opened.
imports:
  - import torch
  - import torch.nn.functional as F

x-any: &any {batched: equations}
x-real: &real {types: [f32, f64], batched: equations}
x-field: &field {types: [f32, f64, c64, c128], batched: equations}
x-ordered: &ordered {types: [float, u8, i8, i16, i32, i64], batched: equations}
# Along the last axes or none, so that indices are only more leading axes.
x-rows: &rows [{when: x.rank == y.rank}, equations]
x-pointwise: &pointwise {types: float, batched: *rows}

definitions:
  lstm: |
    def lstm(x, h, c, weights):
        is_training = torch.is_grad_enabled()
        start = (h[None], c[None])
        y, h, c = torch.lstm(x, start, weights, True, 1, 0.0, is_training, False, False)
        return y, h[0], c[0]
  gru: |
    def gru(x, h, weights):
        is_training = torch.is_grad_enabled()
        y, h = torch.gru(x, h[None], weights, True, 1, 0.0, is_training, False, False)
        return y, h[0]
  rnn: |
    def rnn(x, h, weights, nonlinearity):
        layer = torch.rnn_relu if nonlinearity == "relu" else torch.rnn_tanh
        is_training = torch.is_grad_enabled()
        y, h = layer(x, h[None], weights, True, 1, 0.0, is_training, False, False)
        return y, h[0]
  padded_avg_pool: |
    def padded_avg_pool(x, size, stride, pads, count_include_pad=True):
        """Takes any padding, in the order of `F.pad`."""
        pool = (F.avg_pool1d, F.avg_pool2d, F.avg_pool3d)[x.ndim - 3]
        mean = pool(F.pad(x, pads), size, stride)
        if count_include_pad:
            return mean
        return mean / pool(F.pad(x.new_ones(1, 1, *x.shape[2:]), pads), size, stride)
  in_reverse: |
    def in_reverse(layer, x, *arguments):
        """Runs a recurrent layer from the last step to the first."""
        y, *last = layer(x.flip(0), *arguments)
        return y.flip(0), *last

ops:
  array.pad:
    - <<: *any
      types: float
      when: mode == "constant" and all(before >= 0) and all(after >= 0)
      value: >
        F.pad(x, [[before, after][side][len(S) - 1 - a] for a < len(S), side < 2
        if a == 0 or not proven(all(before[:len(S) - a] + after[:len(S) - a] == 0))], value=value.value)
      defaults: {value: 0}
    - <<: *real
      when: >
        (mode == "reflect" or mode == "edge") and 3 <= len(S) <= 5 and all(before[:2] + after[:2] == 0) and S[1] > 0
        and all(0 <= before) and all(0 <= after) and all(before[2:] < S[2:]) and all(after[2:] < S[2:])
      value: >
        F.pad(x, [[before, after][side][len(S) - 1 - a] for a < len(S) - 2, side < 2],
        mode="replicate" if mode == "edge" else mode)
    # PyTorch refuses padding that is longer than its axis, as ONNX Runtime does.
    - <<: *real
      origin: onnx
      when: >
        mode == "reflect" and 2 <= len(S) <= 4 and before[0] == 0 and after[0] == 0 and is_fixed([before, after])
        and all(0 <= before) and all(0 <= after) and not is_fixed(S[1:])
      value: F.pad(x, [[before, after][side][len(S) - 1 - a] for a < len(S) - 1, side < 2], mode=mode)
  array.take:
    - {when: index.rank == 0, value: equations}
    - <<: *any
      when: (I == i32 or I == i64) and T != u16 and T != u32 and T != u64
      value: >
        x[index] if axis % len(S) == 0 else x[:, index] if axis % len(S) == 1 else x[:, :, index] if axis % len(S) == 2
        else x[..., index] if axis % len(S) == len(S) - 1 else x.movedim(axis, 0)[index].movedim(
        range(index.rank), range(axis % len(S), axis % len(S) + index.rank))
  array.tile: {<<: *ordered, when: len(S) > 0, value: x.repeat(reps)}
  array.triu: {<<: *ordered, value: x.triu(k.value)}
  array.tril: {<<: *ordered, value: x.tril(k.value)}
  array.reshape:
    - {when: x.shape == y.shape, value: equations}
    - {<<: *any, value: x.reshape(y.shape)}
  array.take_along_axis: {<<: *ordered, when: I == i64, value: "x.gather(axis, index)"}

  nn.linear: {<<: *real, value: "F.linear(x, weight, bias=bias)", defaults: {bias: 0}}
  nn.embedding: {<<: *any, types: [i32, i64], value: "F.embedding(ids, weight)"}
  nn.flatten: {<<: *any, value: x.flatten(start_dim)}

  nn.conv: &conv
    - &even_conv
      <<: *real
      when: 1 <= len(In) <= 3 and padding == padding_end and all(padding >= 0)
      value: >
        [F.conv1d, F.conv2d, F.conv3d][len(In) - 1](
        x, weight, bias=bias, stride=stride, padding=padding, dilation=dilation, groups=groups)
      defaults: {bias: 0, stride: 1, padding: 0, output_padding: 0, dilation: 1, groups: 1}
    - <<: *even_conv
      when: 1 <= len(In) <= 3 and all(padding >= 0) and all(padding_end >= 0)
      value: >
        [F.conv1d, F.conv2d, F.conv3d][len(In) - 1](
        F.pad(x, [[padding, padding_end][side][len(In) - 1 - a] for a < len(In), side < 2]),
        weight, bias=bias, stride=stride, dilation=dilation, groups=groups)
  nn.conv1d: *conv
  nn.conv2d: *conv
  nn.conv3d: *conv
  nn.conv_transpose:
    <<: *even_conv
    when: 1 <= len(In) <= 3
    value: >
      [F.conv_transpose1d, F.conv_transpose2d, F.conv_transpose3d][len(In) - 1](
      x, weight, bias=bias, stride=stride, padding=padding, output_padding=output_padding, groups=groups,
      dilation=dilation)

  nn.max_pool:
    - &pool
      <<: *real
      when: 1 <= len(In) <= 3 and padding == padding_end and all(2 * padding <= kernel_size)
      value: >
        [F.max_pool1d, F.max_pool2d, F.max_pool3d][len(In) - 1](
        x, kernel_size, stride=stride, padding=padding, dilation=dilation, ceil_mode=ceil_mode)
      defaults: {stride: kernel_size, padding: 0, dilation: 1, ceil_mode: false, count_include_pad: true}
    - <<: *pool
      when: 1 <= len(In) <= 3 and not ceil_mode
      value: >
        [F.max_pool1d, F.max_pool2d, F.max_pool3d][len(In) - 1](
        F.pad(x, [[padding, padding_end][side][len(In) - 1 - a] for a < len(In), side < 2], value=-inf),
        kernel_size, stride=stride, dilation=dilation)
  nn.avg_pool:
    - <<: *pool
      value: >
        [F.avg_pool1d, F.avg_pool2d, F.avg_pool3d][len(In) - 1](
        x, kernel_size, stride=stride, padding=padding, ceil_mode=ceil_mode, count_include_pad=count_include_pad)
    - <<: *pool
      when: 1 <= len(In) <= 3 and not ceil_mode
      value: >
        padded_avg_pool(x, kernel_size, stride, [[padding, padding_end][side][len(In) - 1 - a] for a < len(In), side < 2],
        count_include_pad=count_include_pad)
  nn.adaptive_avg_pool:
    <<: *real
    when: 1 <= len(In) <= 3
    value: "[F.adaptive_avg_pool1d, F.adaptive_avg_pool2d, F.adaptive_avg_pool3d][len(In) - 1](x, output_size)"
  nn.adaptive_max_pool:
    <<: *real
    when: 1 <= len(In) <= 3
    value: "[F.adaptive_max_pool1d, F.adaptive_max_pool2d, F.adaptive_max_pool3d][len(In) - 1](x, output_size)"
  nn.global_avg_pool: {<<: *real, when: len(In) > 0, value: "x.mean(range(2, x.rank))"}
  nn.global_max_pool: {<<: *real, when: len(In) > 0 and all(In > 0), value: "x.amax(range(2, x.rank))"}

  # PyTorch refuses statistics and class weights that need a gradient.
  nn.batch_norm: &norm
    <<: *real
    when: eps > 0
    value: F.batch_norm(x, running_mean.detach(), running_var.detach(), weight=weight, bias=bias, eps=eps.value)
    defaults: {weight: 1, bias: 0, eps: 1e-5}
  nn.layer_norm: {<<: *norm, value: "F.layer_norm(x, normalized_shape, weight=weight, bias=bias, eps=eps.value)"}
  nn.rms_norm:
    <<: *real
    value: F.rms_norm(x, normalized_shape, weight=weight, eps=eps.value)
    defaults: {weight: 1}
  nn.group_norm:
    <<: *norm
    when: prod(x.shape[1:]) > num_groups
    value: F.group_norm(x, num_groups, weight=weight, bias=bias, eps=eps.value)
  nn.instance_norm:
    <<: *norm
    when: prod(S) > 1
    value: F.instance_norm(x, weight=weight, bias=bias, eps=eps.value)

  nn.relu: {<<: *pointwise, call: F.relu}
  nn.relu6: {<<: *pointwise, call: F.relu6}
  nn.leaky_relu: {<<: *pointwise, value: "F.leaky_relu(x, negative_slope.value)"}
  nn.prelu: {<<: *real, call: F.prelu}
  nn.elu: {<<: *pointwise, value: "F.elu(x, alpha=alpha.value)", defaults: {alpha: 1}}
  nn.selu: {<<: *pointwise, call: F.selu}
  nn.gelu: {<<: *pointwise, value: "F.gelu(x, approximate=approximate)", defaults: {approximate: "'none'"}}
  nn.sigmoid: {<<: *pointwise, call: torch.sigmoid}
  nn.logsigmoid: {<<: *pointwise, call: F.logsigmoid}
  nn.softplus:
    <<: *pointwise
    # Above the threshold it gives x, which at 20 is not yet exact in f64.
    value: F.softplus(x, beta=beta.value, threshold=40 if T == f64 else 20)
    defaults: {beta: 1, threshold: 20}
  nn.silu: {<<: *pointwise, call: F.silu}
  nn.mish: {<<: *pointwise, call: F.mish}
  nn.softsign: {<<: *pointwise, call: F.softsign}
  nn.hardsigmoid: {<<: *pointwise, call: F.hardsigmoid}
  nn.hardswish: {<<: *pointwise, call: F.hardswish}
  nn.softmax: {<<: *pointwise, value: "F.softmax(x, dim=axis % len(S) - len(S))"}
  nn.log_softmax: {<<: *pointwise, value: "F.log_softmax(x, dim=axis % len(S) - len(S))"}

  nn.scaled_dot_product_attention:
    - &attention
      <<: *real
      when: query.shape[:-2] == y.shape[:-2] and bias.value == 0 and (not is_causal or attn_mask.value == true)
      value: F.scaled_dot_product_attention(query, key, value, attn_mask=attn_mask, is_causal=is_causal, scale=scale.value)
      defaults: {attn_mask: true, is_causal: false, scale: E ** -0.5}
    - <<: *attention
      when: query.shape[:-2] == y.shape[:-2] and attn_mask.value == true and not is_causal
      value: F.scaled_dot_product_attention(query, key, value, bias, scale=scale.value)

  nn.lstm_cell:
    <<: *real
    when: x.rank == 2 and h.shape == h_next.shape and c.shape == h_next.shape and x.shape[0] == h_next.shape[0]
    value: torch.lstm_cell(x, [h, c], weight_ih, weight_hh, bias_ih, bias_hh)
  nn.gru_cell:
    <<: *real
    when: x.rank == 2 and h.shape == h_next.shape and x.shape[0] == h_next.shape[0]
    value: torch.gru_cell(x, h, weight_ih, weight_hh, bias_ih, bias_hh)
  nn.lstm:
    - {<<: *real, when: not reverse, value: "lstm(x, h0, c0, [weight_ih, weight_hh, bias_ih, bias_hh])"}
    - {<<: *real, value: "in_reverse(lstm, x, h0, c0, [weight_ih, weight_hh, bias_ih, bias_hh])"}
  nn.gru:
    - {<<: *real, when: not reverse, value: "gru(x, h0, [weight_ih, weight_hh, bias_ih, bias_hh])"}
    - {<<: *real, value: "in_reverse(gru, x, h0, [weight_ih, weight_hh, bias_ih, bias_hh])"}
  nn.rnn:
    - {<<: *real, when: not reverse, value: "rnn(x, h0, [weight_ih, weight_hh, bias_ih, bias_hh], nonlinearity)"}
    - {<<: *real, value: "in_reverse(rnn, x, h0, [weight_ih, weight_hh, bias_ih, bias_hh], nonlinearity)"}

  nn.mse_loss: &loss
    <<: *real
    value: F.mse_loss(x, target, reduction=reduction)
    defaults: {reduction: "'mean'", delta: 1, ignore_index: -100}
  nn.l1_loss: {<<: *loss, value: "F.l1_loss(x, target, reduction=reduction)"}
  nn.huber_loss: {<<: *loss, value: "F.huber_loss(x, target, reduction=reduction, delta=delta.value)"}
  nn.binary_cross_entropy: {<<: *loss, value: "F.binary_cross_entropy(x, target, reduction=reduction)"}
  nn.binary_cross_entropy_with_logits:
    <<: *loss
    value: F.binary_cross_entropy_with_logits(x, target, reduction=reduction)
  nn.nll_loss:
    - <<: *loss
      when: I == i64 and weight.value == 1
      value: F.nll_loss(x, target, ignore_index=ignore_index, reduction=reduction)
    - <<: *loss
      when: I == i64
      value: F.nll_loss(x, target, weight.detach(), ignore_index=ignore_index, reduction=reduction)
  nn.cross_entropy:
    - <<: *loss
      when: I == i64 and weight.value == 1
      value: F.cross_entropy(x, target, ignore_index=ignore_index, reduction=reduction)
    - <<: *loss
      when: I == i64
      value: F.cross_entropy(x, target, weight.detach(), ignore_index=ignore_index, reduction=reduction)

  linalg.matmul: {<<: *field, operator: "@"}
  linalg.transpose: {<<: *any, value: a.mT}
  linalg.norm: {<<: *real, value: "torch.linalg.vector_norm(x, ord=ord.value, dim=-1)", defaults: {ord: 2}}
  linalg.cholesky: {<<: *field, call: torch.linalg.cholesky}
  linalg.solve: {<<: *field, call: torch.linalg.solve}
  linalg.solve_triangular:
    - <<: *field
      when: len(R) == 1
      value: torch.linalg.solve_triangular(a, b, upper=not lower, unitriangular=unit_diagonal)
      defaults: {unitriangular: false}
    - <<: *field
      value: torch.linalg.solve_triangular(a, b[:, None], upper=not lower, unitriangular=unit_diagonal)[:, 0]
      defaults: {unitriangular: false}
  linalg.inv: {<<: *field, call: torch.linalg.inv}
  linalg.det: {<<: *field, call: torch.linalg.det}
  linalg.cumsum:
    <<: *ordered
    value: torch.cumsum(x, axis % len(S) - len(S), dtype=T)
    batched: *rows
  # `torch.topk` leaves the order of equals open, so `topk` is opened down to this.
  linalg.argsort:
    <<: *ordered
    value: torch.argsort(x, dim=axis % len(S) - len(S), descending=descending, stable=true)
    defaults: {dim: -1, descending: false}
    batched: [{when: x.rank == index.rank}, equations]
  linalg.sort:
    <<: *ordered
    value: torch.sort(x, dim=axis % len(S) - len(S), descending=descending, stable=true).values
    defaults: {dim: -1, descending: false}
    batched: *rows

  dsp.dft: &fft {call: torch.fft.fft, batched: *rows}
  dsp.fft: *fft
  dsp.ifft: {call: torch.fft.ifft, batched: *rows}
  dsp.rfft: {types: [f32, f64], when: C.bits == 2 * T.bits, call: torch.fft.rfft, batched: *rows}
  dsp.irfft: {when: T.family == "float" and C.bits == 2 * T.bits, value: "torch.fft.irfft(x, n)", batched: *rows}
  dsp.hann: {<<: *real, value: "torch.hann_window(N, periodic=not sym, dtype=T, device=device())"}
  dsp.hamming: {<<: *real, value: "torch.hamming_window(N, periodic=not sym, dtype=T, device=device())"}
  dsp.blackman: {<<: *real, value: "torch.blackman_window(N, periodic=not sym, dtype=T, device=device())"}
  dsp.bartlett: {<<: *real, value: "torch.bartlett_window(N, periodic=not sym, dtype=T, device=device())"}

  # What imported models call. The rest of those libraries ends in the components above.
  onnx_math.gemm:
    <<: *real
    when: c.rank > 0 and not (transpose_b and c.shape == y.shape[1:] and alpha == 1 and beta == 1)
    value: torch.addmm(c, a.T if transpose_a else a, b.T if transpose_b else b, alpha=alpha.value, beta=beta.value)
    defaults: {alpha: 1, beta: 1}
  onnx_math.asinh: {<<: *real, call: torch.asinh}
  onnx_math.acosh: {<<: *real, call: torch.acosh}
  onnx_math.atanh: {<<: *real, call: torch.atanh}
  onnx_array.flatten: {<<: *any, when: axis == 1 and x.rank > 1, value: x.flatten(1)}
  onnx_array.depth_to_space: {<<: *real, when: channels_first, value: "F.pixel_shuffle(x, size)"}
  onnx_nn.celu: {<<: *real, when: alpha > 0, value: "F.celu(x, alpha=alpha.value)", defaults: {alpha: 1}}
  onnx_nn.global_average_pool: {<<: *real, when: len(In) > 0, value: "x.mean(range(2, x.rank), keepdim=true)"}
  onnx_nn.global_max_pool: {<<: *real, when: len(In) > 0 and all(In > 0), value: "x.amax(range(2, x.rank), keepdim=true)"}
  onnx_nn.local_response_norm:
    <<: *real
    when: size % 2 == 1 and len(S) > 0
    value: F.local_response_norm(x, size, alpha=alpha.value, beta=beta.value, k=bias.value)
  # PyTorch takes the ratio from the sizes, and rounds the places of other factors in its own way.
  onnx_image.resize:
    - <<: *real
      when: >
        3 <= x.rank <= 5 and y.shape[:2] == x.shape[:2] and mode == "nearest" and aspect == "stretch"
        and (all(y.shape[2:] % x.shape[2:] == 0) if proven(scales.value == 0) else all(scales.elements % 1 == 0))
        and (coordinates == "asymmetric" and (rounding == "floor" or rounding == "by_scale")
        or coordinates == "half_pixel" and (rounding == "round_prefer_floor" or rounding == "round_prefer_ceil"))
      value: F.interpolate(x, y.shape[2:], mode="nearest-exact")
    - <<: *real
      when: >
        3 <= x.rank <= 5 and y.shape[:2] == x.shape[:2] and aspect == "stretch" and not antialias
        and (mode == "linear" or mode == "cubic" and x.rank == 4 and cubic_a == -0.75 and not exclude_outside)
        and (coordinates == "half_pixel" or coordinates == "align_corners"
        or coordinates == "pytorch_half_pixel" and (proven(all(y.shape[2:] > 1)) or proven(all(scales.elements % 1 == 0))))
        and (proven(scales.value == 0) or proven(all(scales.elements % 1 == 0))
        or all(scales.elements * S[axes] == y.shape[axes]))
      value: >
        F.interpolate(x, y.shape[2:], mode="bicubic" if mode == "cubic" else ["linear", "bilinear", "trilinear"][x.rank - 3],
        align_corners=coordinates == "align_corners")
      defaults: {align_corners: false}
