doc: >
  ONNX's linear quantisation, where an integer `q` stands for `(q - zero_point) * scale`. Rounding goes to even, and
  results saturate. A scale or zero point is one number, one for each position along `axis`, or one for each run of
  `block_size` elements along it.
import: [array, onnx_math, onnx_nn]
components:
  quantize:
    doc: The integers nearest to `x`, in the type of `zero_point`. The division is in the type of `scale`.
    args:
      - x: input T[...S]
      - scale: input P[...G]
      - zero_point: input = u8(0)
      - axis: param i64 = 1
      - block_size: param i64 = 0
      - y: output
    body:
      - steps = P(x) / _spread(scale, S, axis, block_size)
      - y = cast_like(round(f32(steps)) + _spread(zero_point, S, axis, block_size), zero_point)

  dequantize:
    doc: The numbers that `x` stands for, in the type of `scale`.
    args:
      - x: input Q[...S]
      - scale: input T[...G]
      - zero_point: input = 0
      - axis: param i64 = 1
      - block_size: param i64 = 0
      - y: output T[...S]
    body:
      - y = f32(i32(x) - i32(_spread(zero_point, S, axis, block_size))) * _spread(scale, S, axis, block_size)

  _spread:
    doc: A scale or a zero point, in a shape that broadcasts to `S`.
    args:
      - x: input T[...G]
      - S: param i64[Rank]
      - axis: param i64
      - block_size: param i64
      - y: output
    let:
      - along = [a == axis % Rank for a < Rank]
    body:
      - y = _whole(x)
      - if: len(shape(y)) > 0
        then:
          - require: ["-Rank <= axis < Rank", "len(G) == (Rank if block_size > 0 else 1)"]
          - if: block_size > 0
            then:
              - require: ["G == ((S + block_size - 1) // block_size if along else S)"]
              - blocked[...i] = x[...(i // block_size if along else i)] for ...i < S
              - y = blocked
            else:
              - y = array.reshape(x, S if along else 1)

  dynamic_quantize:
    doc: Quantises to `u8` over the range of `x`, widened to hold zero.
    args:
      - x: input f32[...S]
      - y: output u8[...S]
      - scale: output f32
      - zero_point: output u8
    body:
      - low = min(min[...i < S](x[...i]), 0)
      - high = max(max[...i < S](x[...i]), 0)
      - scale = (high - low) / 255 if high > low else 1
      - zero_point = u8(round(-low / scale))
      - y = quantize(x, scale, zero_point)

  requantize:
    doc: Quantises sums of products, whose factors had `x_scale` and a `w_scale` for the whole or for each channel.
    args:
      - sums: input i32[...S]
      - x_scale: input
      - w_scale: input
      - y_scale: input
      - y_zero_point: input
      - y: output
    body:
      - y = _rescale(sums, _spread(x_scale * w_scale / y_scale, S, 1, 0), y_zero_point)

  _rescale:
    doc: The integers nearest to `sums * gain`, moved by `zero_point` and in its type.
    args:
      - sums: input i32[...]
      - gain: input f32[...]
      - zero_point: input Q[...]
      - y: output Q[...]
    body:
      - y = Q(round(f32(sums) * gain) + zero_point)

  matmul_integer:
    doc: The matrix product in `i32`, less zero points for the whole, or for each row of `a` and each column of `b`.
    args:
      - a: input
      - b: input
      - a_zero_point: input = 0
      - b_zero_point: input = 0
      - y: output
    body:
      - y = onnx_math.matmul(i32(a) - i32(_for_rows(a_zero_point)), i32(b) - i32(b_zero_point))

  matmul:
    doc: The quantised matrix product.
    args:
      - a: input
      - a_scale: input
      - a_zero_point: input
      - b: input
      - b_scale: input
      - b_zero_point: input
      - y_scale: input
      - y_zero_point: input
      - y: output
    body:
      - gain = f32(_for_rows(a_scale)) * f32(_whole(b_scale)) / f32(_for_rows(y_scale))
      - y = _rescale(matmul_integer(a, b, a_zero_point, b_zero_point), gain, _for_rows(y_zero_point))

  _for_rows:
    doc: A scale or a zero point, with a vector stood up as a column.
    args:
      - x: input T[...G]
      - y: output
    body:
      - y = _whole(x)
      - if: len(shape(y)) == 1
        then:
          - y = array.reshape(x, [G[0], 1])

  _whole:
    doc: A scale or a zero point, as a scalar if it has one element.
    args:
      - x: input T[...G]
      - y: output
    body:
      - if: len(G) > 0 and proven(prod(G) == 1)
        then:
          - y = x[...(0 * G)]
        else:
          - y = x

  conv_integer:
    doc: The convolution in `i32`, less the zero point of `x`, and that of `w` for the whole or for each filter.
    args:
      - x: input X[B, C, ...In]
      - w: input W[F, ...Filter]
      - x_zero_point: input = 0
      - w_zero_point: input = 0
      - bias: input i32[F] = 0
      - strides: param i64[len(In)] = 1
      - pads: param i64[2 * len(In)] = 0
      - dilations: param i64[len(In)] = 1
      - group: param i64 = 1
      - auto_pad: param str = "NOTSET"
      - y: output
    require:
      - prod(shape(x_zero_point)) == 1
    body:
      - y = onnx_nn.conv(i32(x) - i32(x_zero_point), i32(w) - i32(_spread(w_zero_point, shape(w), 0, 0)), bias,
                         strides, pads, dilations, group, auto_pad)
