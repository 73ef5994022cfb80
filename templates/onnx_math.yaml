doc: ONNX's arithmetic, products and reductions, where they differ from the language's and the library's.
import: [array, linalg, nn]
components:
  # Elementwise

  div:
    doc: The quotient, which for integers is truncated toward zero.
    args: &binary_args
      - a: input T[...]
      - b: input T[...]
      - y: output T[...]
    body:
      - if: not is_integer(T)
        then:
          - y = a / b
      - if: is_integer(T) and not is_signed(T)
        then:
          - y = a // b
      - if: is_integer(T) and is_signed(T)
        then:
          # The clips stand for tests of the sign, and vanish where `a` is a size.
          - y = (a - clip(a, -1, 0) * (b - 1) if b >= 0 else a + clip(a, 0, 1) * (b + 1)) // b

  fmod:
    doc: The remainder that has the sign of `a`.
    args: *binary_args
    body:
      - if: is_integer(T)
        then:
          - y = a % b - (b if (a < 0) != (b < 0) and a % b != 0 else 0)
        else:
          - y = sign(a) * (abs(a) % abs(b))

  pow:
    doc: The power, in the type of the base.
    args:
      - base: input T[...]
      - exponent: input E[...]
      - y: output T[...]
    body:
      - if: is_integer(T) and is_integer(E)
        then:
          - y = T(i64(base) ** i64(exponent))
      - if: is_integer(T) != is_integer(E)
        then:
          - y = T(f64(base) ** f64(exponent))
      - if: not is_integer(T) and not is_integer(E)
        then:
          - y = base ** exponent

  asinh:
    doc: The inverse of `sinh`.
    args: &unary_args
      - x: input T[...]
      - y: output T[...]
    body:
      - y = sign(x) * (log(abs(x)) + log(2) if abs(x) > 1e9 else log1p(abs(x) + x * x / (1 + sqrt(1 + x * x))))

  acosh:
    doc: The inverse of `cosh`.
    args: *unary_args
    body:
      - y = log(x) + log(2) if x > 1e9 else log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1))

  atanh:
    doc: The inverse of `tanh`.
    args: *unary_args
    body:
      - y = sign(x) * log1p(2 * abs(x) / (1 - abs(x))) / 2

  bitcast:
    doc: >
      The same bits in the type `U`, which is given by keyword. A float's bits are found by arithmetic, which cannot tell one NaN
      from another, so a NaN in `x` is an error unless the types are the same.
    args:
      - x: input T[...]
      - y: output U[...]
    require:
      - max(bit_width(T), 8) == max(bit_width(U), 8)
    body:
      - if: is_float(T)
        then:
          - require: [not isnan(x)]
          - bits = _bits_of_float(x)
        else:
          - bits = i64(x)
      - if: is_float(U)
        then:
          - y = _float_of_bits(bits, T=U)
        else:
          - y = U(bits)

  _bits_of_float:
    doc: The sign, exponent and fraction of a float that is not NaN.
    args:
      - x: input T[...]
      - bits: output i64[...]
    let: &float_format
      - fraction = 52 if bit_width(T) == 64 else 23 if bit_width(T) == 32 else 10 if isinf(T(1e9)) else 7
      - bias = 2 ** (bit_width(T) - fraction - 2) - 1
    body:
      - size = 1 if isinf(x) else abs(f64(x))
      # The logarithm may round across a whole number.
      - guess = clip(i64(floor(log2(size))), 1 - bias, bias)
      - scaled = _scale(size, -guess)
      - exponent = max(guess + (scaled >= 2) - (scaled < 1), 1 - bias)
      - digits = i64(_scale(size, fraction - exponent))
      - bits = (((bias + 1 if isinf(x) else exponent) + bias - 1) << fraction) + digits
          | i64(x < 0 or 1 / x < 0) << (bit_width(T) - 1)

  _float_of_bits:
    doc: The float with that sign, exponent and fraction.
    args:
      - bits: input i64[...]
      - y: output T[...]
    let: *float_format
    body:
      - field = (bits >> fraction) & (2 * bias + 1)
      - digits = bits & (2 ** fraction - 1)
      - finite = _scale(f64(digits + (2 ** fraction if field > 0 else 0)), max(field, 1) - bias - fraction)
      - size = finite if field <= 2 * bias else inf if digits == 0 else nan
      - y = -size if (bits >> (bit_width(T) - 1)) & 1 == 1 else size

  _scale:
    doc: "`x * 2 ** exponent`, exactly. It takes two steps, since that power may be no `f64`."
    args:
      - x: input f64[...]
      - exponent: input i64[...]
      - y: output f64[...]
    body:
      - y = x * _power_of_two(exponent // 2) * _power_of_two(exponent - exponent // 2)

  _power_of_two:
    doc: "`2 ** exponent` by multiplication alone, which is exact in every target."
    args:
      - exponent: input i64[...]
      - y: output f64[...]
    let:
      - squares = [2.0 ** 2 ** b for b < 10]
    body:
      - power = prod[b < 10](f64(squares[b]) if (abs(exponent) >> b) & 1 == 1 else 1)
      - y = power if exponent >= 0 else 1 / power

  # Products

  matmul:
    doc: As `linalg.matmul`, but a vector stands for a row on the left, and for a column on the right.
    args:
      - a: input T[...A]
      - b: input T[...B]
      - y: output
    require:
      - len(A) > 0 and len(B) > 0
    body:
      - if: len(B) == 1
        then:
          - y = sum[k](a[..., k] * b[k])
      - if: len(B) > 1 and len(A) == 1
        then:
          - y = array.squeeze(linalg.matmul([a], b), [-2])
      - if: len(B) > 1 and len(A) > 1
        then:
          - y = linalg.matmul(a, b)

  gemm:
    doc: "`alpha * a b + beta * c`, where either matrix may be transposed first, and `c` broadcasts."
    args:
      - a: input T[A0, A1]
      - b: input T[B0, B1]
      - c: input T[...C]
      - alpha: param f32 = 1
      - beta: param f32 = 1
      - transpose_a: param bool = false
      - transpose_b: param bool = false
      - y: output T[A1 if transpose_a else A0, N]
    let:
      - N = B0 if transpose_b else B1
    body:
      - if: transpose_a
        then:
          - left = linalg.transpose(a)
        else:
          - left = a
      - if: transpose_b and alpha == 1 and beta == 1 and len(C) == 1 and proven(prod(C) == N)
        then:
          - y = nn.linear(left, b, c)
        else:
          - if: transpose_b
            then:
              - product = nn.linear(left, b)
            else:
              - product = linalg.matmul(left, b)
          - if: alpha == 1 and beta == 1
            then:
              - y = product + c
            else:
              - y = T(alpha * _widened(product) + (beta * _widened(c) if beta != 0 else 0))

  det:
    doc: The determinant of each matrix.
    args:
      - a: input T[...Batch, N, N]
      - y: output T[...Batch]
    body:
      - y[...i] = linalg.det(_widened(a[...i])) for ...i < Batch

  _widened:
    doc: The elements in a type in which to compute with fractions.
    args:
      - x: input T[...S]
      - y: output
    body:
      - if: is_integer(T)
        then:
          - y = f64(x)
        else:
          - if: bit_width(T) < 32
            then:
              - y = f32(x)
            else:
              - y = x

  # Reductions

  reduce:
    doc: >
      As `array.reduce`, but no axes stand for all unless `noop` is set, and `op` may also be "l1", "l2", "sum_square",
      "log_sum" or "log_sum_exp".
    args:
      - x: input T[...S]
      - axes: param i64[A]
      - op: param str
      - keepdims: param bool = false
      - noop: param bool = false
      - y: output
    let:
      - along = [a for a < len(S) if any(axes % len(S) == a) or A == 0 and not noop]
    require:
      - -len(S) <= axes < len(S)
    body:
      - if: op == "sum" or op == "prod" or op == "mean" or op == "max" or op == "min"
        then:
          - y = array.reduce(x, along, op, keepdims)
      - if: op == "l1"
        then:
          - y = array.reduce(abs(x), along, keepdims=keepdims)
      - if: op == "sum_square"
        then:
          - y = array.reduce(x * x, along, keepdims=keepdims)
      - if: op == "l2"
        then:
          - y = T(sqrt(array.reduce(_widened(x) ** 2, along, keepdims=keepdims)))
      - if: op == "log_sum"
        then:
          - y = T(log(array.reduce(_widened(x), along, keepdims=keepdims)))
      - if: op == "log_sum_exp"
        then:
          - wide = _widened(x)
          - peak = array.reduce(wide, along, "max", keepdims=true)
          - shift = 0 if isinf(peak) else peak
          - total = array.reduce(exp(wide - shift), along, keepdims=keepdims)
          - y = T(log(total) + array.reshape(shift, shape(total)))

  last_winner:
    doc: The position along `axis` of the last greatest element, or without `largest` of the last least one.
    args:
      - x: input T[...S]
      - axis: param i64
      - keepdims: param bool = false
      - largest: param bool = true
      - index: output
    body:
      - backward = array.flip(x, [axis])
      - if: largest
        then:
          - index = S[axis % len(S)] - 1 - array.argmax(backward, axis, keepdims)
        else:
          - index = S[axis % len(S)] - 1 - array.argmin(backward, axis, keepdims)

  cumulate:
    doc: >
      The running "sum" or "prod" along `axis`, which need not be known at translation. It runs from the end with `reverse`,
      and leaves out each element's own term with `exclusive`.
    args:
      - x: input T[...S]
      - axis: input
      - op: param str = "sum"
      - exclusive: param bool = false
      - reverse: param bool = false
      - y: output T[...S]
    body:
      - chosen = sum(i64(axis))
      - require: [-len(S) <= chosen < len(S)]
      - for: a < len(S)
        unroll: true
        do:
          - if: chosen % len(S) == a
            then:
              - along: y = _cumulate_along(x, a, op, exclusive, reverse)

  _cumulate_along:
    doc: "`cumulate` along a known axis."
    args:
      - x: input T[...S]
      - axis: param i64
      - op: param str
      - exclusive: param bool
      - reverse: param bool
      - y: output T[...S]
    let:
      - along = [1 if a == axis else 0 for a < len(S)]
    body:
      - y = x
      - if: reverse
        then:
          - y = array.flip(y, [axis])
      - if: exclusive
        then:
          - y = array.pad(y, along, -along, value=T(op == "prod"))
      - if: op == "sum"
        then:
          - y = linalg.cumsum(y, axis)
        else:
          - y = linalg.cumprod(y, axis)
      - if: reverse
        then:
          - y = array.flip(y, [axis])
