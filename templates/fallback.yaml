doc: >
  Scalar operations written with simpler ones, for targets that lack them. A name is the operands' type, their
  family or `any`, then the operation; a cast is `FROM_to_TO`. `T` is the operands' type and `U` a cast's result.
  The translator applies a component to every element, so its loops must be harmless when they run too long.
  Operands are within what translator/config/primitive.h promises.

x-unary: &unary
  - x: input T
  - result: output T
x-binary: &binary
  - x: input T
  - y: input T
  - result: output T
x-test: &test
  - x: input T
  - result: output bool
x-comparison: &comparison
  - x: input T
  - y: input T
  - result: output bool
x-cast: &cast
  - x: input T
  - result: output U

components:
  # ---- Logic and order

  bool_not: {args: *unary, body: [result = false if x else true]}
  bool_and: {args: *binary, body: [result = y if x else false]}
  bool_or: {args: *binary, body: [result = true if x else y]}
  bool_bit_and: {args: *binary, body: [result = x and y]}
  bool_bit_or: {args: *binary, body: [result = x or y]}
  bool_bit_xor: {args: *binary, body: [result = x != y]}
  any_not_equal: {args: *comparison, body: [result = not x == y]}
  any_greater: {args: *comparison, body: [result = y < x]}
  any_greater_equal: {args: *comparison, body: [result = y <= x]}
  integer_less_equal: {args: *comparison, body: [result = not y < x]}
  float_less_equal: {args: *comparison, body: [result = x < y or x == y]}
  integer_min: {args: *binary, body: [result = x if x < y else y]}
  integer_max: {args: *binary, body: [result = x if y < x else y]}
  float_min: {args: *binary, body: [result = x if x < y or isnan(x) else y]}
  float_max: {args: *binary, body: [result = x if y < x or isnan(x) else y]}

  # ---- Integers

  integer_neg: {args: *unary, body: [result = 0 - x]}
  integer_abs: {args: *unary, body: [result = -x if x < 0 else x]}
  integer_sign: {args: *unary, body: [result = T(0 < x) - T(x < 0)]}
  integer_mod: {args: *binary, body: [result = x - x // y * y]}
  integer_bit_not: {args: *unary, body: [result = 0 - x - 1]}
  integer_bit_or: {args: *binary, body: [result = x + y - (x & y)]}
  integer_bit_xor: {args: *binary, body: [result = x + y - 2 * (x & y)]}

  integer_shift_left:
    doc: A left shift, as a product with a power of two.
    args: *binary
    let:
      - Powers = [1 << k for k < 64]
    body:
      - result = x * T(Powers[i64(y) & 63])

  i64_shift_right:
    doc: A right shift that keeps the sign, from one that brings in zeros.
    args: *binary
    body:
      - ones = T(-1) if x < 0 else 0
      - result = i64(u64(x ^ ones) >> u64(y)) ^ ones

  u64_shift_right:
    doc: A right shift that brings in zeros, from one that keeps the sign.
    args: *binary
    body:
      - half = i64(x) >> 1 & 0x7fffffffffffffff
      - result = x if y == 0 else u64(half >> (i64(y) - 1))

  integer_shift_right:
    doc: A right shift, as a division. It halves first, since the greatest divisor would be negative.
    args: *binary
    let:
      - Halves = [1 << k >> 1 if k < 63 else 1 << 62 for k < 64]
    body:
      - result = x if y == 0 else x // 2 // T(Halves[i64(y) & 63])

  u64_floor_div:
    doc: Unsigned division from signed. Dividing half of `x` leaves the quotient at most 1 short.
    args: *binary
    body:
      - estimate = 0 if i64(y) < 0 else u64(i64(x >> 1) // i64(y)) * 2
      - result = estimate + u64(x - estimate * y >= y)

  integer_pow:
    doc: Integer power, by repeated squaring.
    args: *binary
    let:
      - Bits = i64(popcount(~T(0)))
    body:
      - result = 1
      - square = x
      - rest = y
      - for: bit < Bits
        do:
          - result = result * square if rest % 2 == 1 else result
          - square = square * square
          - rest = rest // 2

  integer_popcount:
    doc: The number of bits that are set.
    args: *unary
    let:
      - Bits = i64(popcount(~T(0)))
    body:
      - low = i64(x) & (1 << (Bits - 1)) - 1
      - pairs = low - (low >> 1 & 0x5555555555555555)
      - fours = (pairs & 0x3333333333333333) + (pairs >> 2 & 0x3333333333333333)
      - eights = fours + (fours >> 4) & 0x0f0f0f0f0f0f0f0f
      - result = T(eights % 255 + (i64(x) >> (Bits - 1) & 1))

  integer_clz:
    doc: The number of zeros above the highest bit that is set.
    args: *unary
    let:
      - Bits = i64(popcount(~T(0)))
    body:
      - smeared = x
      - for: k < popcount(Bits - 1)
        unroll: true
        do:
          - smeared = smeared | smeared >> (1 << k)
      - result = popcount(~smeared)

  # ---- Casts

  u64_to_float:
    doc: A value from 2^63 up is halved first. Its lowest bit stays, so that it rounds as it would have.
    args: *cast
    body:
      - result = U(i64(x >> 1 | x & 1)) * 2 if i64(x) < 0 else U(i64(x))

  float_to_u64:
    doc: A value from 2^63 up has the bits of the one that is 2^64 less.
    args: *cast
    body:
      - result = u64(i64(x if x < 2.0 ** 63 else x - 2.0 ** 64))

  f64_to_f16: {args: *cast, body: [result = U(f32(float_nearest_f16(x)))]}
  f64_to_bf16: {args: *cast, body: [result = U(f32(float_nearest_bf16(x)))]}

  float_nearest_f16:
    doc: The nearest value that `f16` has, with ties to even.
    args: *unary
    body:
      - result = nearest(x, Digits=11, Range=16)

  float_nearest_bf16:
    doc: The nearest value that `bf16` has, with ties to even.
    args: *unary
    body:
      - result = nearest(x, Digits=8, Range=128)

  nearest:
    doc: Rounds to a float format of `Digits` bits whose values are below `2 ** Range`, by Veltkamp's splitting.
    args:
      - x: input T
      - Digits: param i64
      - Range: param i64
      - result: output T
    let:
      - Own = 53 if T(1) + 2.0 ** -30 != 1 else 24
      - Least = T(f64(2) ** (2 - Range))
      - Overflow = T(f64(2) ** Range * (1 - f64(2) ** (-1 - Digits)))
    body:
      - size = abs(x)
      - scale = T(2.0 ** 20) if 2.0 ** 100 < size else 1
      - small = x / scale
      - lifted = small * 2.0 ** (Own - Digits) + small
      - normal = (lifted - (lifted - small)) * scale
      - subnormal = round(x / Least * 2.0 ** (Digits - 1)) / 2.0 ** (Digits - 1) * Least
      - finite = subnormal if size < Least else normal
      - result = finite if size < Overflow else x * inf

  # ---- Floats: exact operations

  float_neg: {args: *unary, body: [result = x * -1]}
  float_abs: {args: *unary, body: [result = 0 - x if x <= 0 else x]}
  float_sign: {args: *unary, body: [result = x if isnan(x) else T(0 < x) - T(x < 0)]}
  float_isnan: {args: *test, body: [result = x != x]}
  float_isinf: {args: *test, body: [result = abs(x) == inf]}
  float_ceil: {args: *unary, body: [result = -floor(-x)]}

  float_floor:
    doc: The greatest whole number that is not above `x`.
    args: *unary
    body:
      - truncated = T(i64(x))
      - result = truncated - T(x < truncated) if abs(x) < 2.0 ** 52 and x != 0 else x

  float_round:
    doc: The nearest whole number, with ties to even.
    args: *unary
    body:
      - below = floor(x)
      - is_odd = floor(below / 2) * 2 != below
      - whole = below + 1 if 0.5 < x - below or (x - below == 0.5 and is_odd) else below
      - result = x * 0 if whole == 0 else whole

  float_mod:
    doc: The remainder with the sign of `y`, exactly, by long division.
    args: *binary
    body:
      - rest = abs(x)
      - divisor = abs(y)
      - is_valid = rest < inf and 0 < divisor
      - passes = i64((log(rest) - log(divisor)) * 1.4426950408889634 + 2 if is_valid and divisor <= rest else 0)
      - multiple = divisor
      - for: doubling < passes
        do:
          - multiple = multiple * 2 if multiple * 2 <= rest else multiple
      - for: halving < passes
        do:
          - rest = rest - multiple if multiple <= rest else rest
          - multiple = multiple / 2 if divisor < multiple else divisor
      - size = divisor - rest if rest != 0 and (x < 0) != (y < 0) else rest
      - result = (-size if y < 0 else size) if is_valid else nan

  float_floor_div:
    doc: The quotient, rounded down. It agrees with the remainder where `floor(x / y)` would not.
    args: *binary
    body:
      - rest = abs(x) % abs(y)
      - whole = round((x - (-rest if x < 0 else rest)) / y)
      - quotient = whole - 1 if rest != 0 and (x < 0) != (y < 0) else whole
      - result = x / y if y == 0 else (x / y * 0 if quotient == 0 else quotient)

  # ---- Floats: functions. Each polynomial interpolates its function at Chebyshev nodes.

  polynomial:
    doc: Horner's rule, with the coefficient of the highest power first.
    args:
      - z: input T
      - coefficients: param f64[N]
      - series: output T
    body:
      - series = T(coefficients[0])
      - for: 1 <= k < N
        unroll: true
        do:
          - series = series * z + T(coefficients[k])

  signed_as:
    doc: "`size` with the sign of `x`, for an odd function."
    args:
      - size: input T
      - x: input T
      - result: output T
    body:
      - result = -size if x < 0 else (x if x == 0 else size)

  is_negative:
    doc: True for -0 too.
    args: *test
    body:
      - result = x < 0 or 1 / x < 0

  float_rsqrt: {args: *unary, body: [result = 1 / sqrt(x)]}

  float_expm1:
    doc: "`exp(x) - 1`. Near 0, dividing by the logarithm cancels the rounding of `exp`."
    args: *unary
    body:
      - grown = exp(x)
      - result = x if grown == 1 else ((grown - 1) * (x / log(grown)) if abs(x) < 1 else grown - 1)

  float_log1p:
    doc: "`log(1 + x)`, corrected for the rounding of the sum."
    args: *unary
    body:
      - total = 1 + x
      - result = x if total == 1 or x == inf else log(total) * (x / (total - 1))

  float_log2:
    doc: The logarithm to base 2, exact for powers of 2.
    args: *unary
    body:
      - whole = round(log(x) * 1.4426950408889634)
      - half = floor(whole / 2)
      - fraction = log(x / 2 ** half / 2 ** (whole - half)) * 1.4426950408889634
      - result = whole + fraction if abs(whole) < inf else whole

  float_sinh:
    doc: The hyperbolic sine.
    args: *unary
    body:
      - grown = expm1(abs(x))
      - root = exp(abs(x) / 2)
      - result = signed_as((grown + grown / (grown + 1)) / 2 if abs(x) < 80 else root / 2 * root, x)

  float_cosh:
    doc: The hyperbolic cosine.
    args: *unary
    body:
      - grown = exp(abs(x))
      - root = exp(abs(x) / 2)
      - result = (grown + 1 / grown) / 2 if abs(x) < 80 else root / 2 * root

  float_tanh:
    doc: The hyperbolic tangent.
    args: *unary
    body:
      - grown = expm1(2 * abs(x))
      - result = signed_as(1 if 20 < abs(x) else grown / (grown + 2), x)

  f32_erf:
    doc: The error function.
    args: *unary
    let:
      - Near = [7.87587506e-05, -0.000801686429, 0.00518908742, -0.026854212, 0.112835947, -0.376126267,
                1.12837917]
      - Far = [-0.000837975439, 0.00681114013, 0.00373237176, -0.0789683061, 0.241658202, -0.42718599,
               0.255395676]
    body:
      - result = erf_in_parts(x, Near, Far, Flat=4)

  f64_erf:
    doc: The error function.
    args: *unary
    let:
      - Near = [5.957176147748911e-11, -1.1372848856791674e-09, 1.4659775274047436e-08, -1.6350312701054695e-07,
                1.6461000484121368e-06, -1.4925595266831182e-05, 0.0001205533111164271, -0.000854832698083379,
                0.0052239776248180145, -0.026866170645076792, 0.11283791670954879, -0.3761263890318375,
                1.1283791670955126]
      - Far = [3.917059299925389e-06, 1.820143195975009e-06, -1.4067532694582058e-05, -2.7647305443610053e-05,
               2.7543128185666716e-05, 0.00017436697232946864, 4.3554202452705896e-05, -0.0009819773208131022,
               -0.0008471431980760424, 0.006997461747753573, 0.00373289240349224, -0.07897858101585253,
               0.24165819424246987, -0.4271858474139579, 0.25539567631050575]
    body:
      - result = erf_in_parts(x, Near, Far, Flat=6)

  erf_in_parts:
    doc: Below 1, `near` gives `erf(x) / x`. From there to `Flat`, `far` gives `erfc(x) * exp(x * x)`.
    args:
      - x: input T
      - near: param f64[M]
      - far: param f64[N]
      - Flat: param i64
      - result: output T
    body:
      - size = min(abs(x), Flat)
      - square = size * size
      - inner = x * polynomial(square, near)
      - outer = 1 - exp(-square) * polynomial((size - 2) / (size + 2), far)
      - result = inner if size < 1 else (-outer if x < 0 else outer)

  float_atan:
    doc: The arc tangent, from that of an angle within π/8 of 0, π/4 or π/2.
    args: *unary
    let:
      - Series = [-0.019174543572021332, 0.03922974453661223, -0.05085383488842831, 0.058581362519061465,
                  -0.06664509989818045, 0.07692183087342026, -0.0909090457366906, 0.11111111015146714,
                  -0.1428571428466518, 0.19999999999995513, -0.3333333333333333]
    body:
      - size = abs(x)
      - is_steep = 2.414213562373095 < size
      - is_flat = size < 0.41421356237309503
      - slope = size if is_flat else (-1 / size if is_steep else (size - 1) / (size + 1))
      - square = slope * slope
      - angle = slope + slope * square * polynomial(square, Series)
      - result = signed_as(angle if is_flat else angle + (T(pi / 2) if is_steep else pi / 4), x)

  float_asin:
    doc: The arc sine.
    args: *unary
    body:
      - result = atan(x / sqrt((1 - x) * (1 + x)))

  float_acos:
    doc: The arc cosine.
    args: *unary
    body:
      - result = 2 * atan(sqrt((1 - x) / (1 + x)))

  float_atan2:
    doc: The angle of the point that is `x` above the origin and `y` to its right.
    args: *binary
    body:
      - slope = 0 if x == 0 and y == 0 else (1 if abs(x) == abs(y) else abs(x / y))
      - acute = atan(slope)
      - angle = pi - acute if is_negative(y) else acute
      - result = -angle if is_negative(x) else angle

  quarter_turns:
    doc: >
      Splits an angle of any size, not negative, into quarter turns and the rest, as Payne and Hanek do. The digits
      of 2/π that would add only whole turns are skipped. Each product with a half of the angle is exact.
    args:
      - angle: input f64
      - turns: output f64
      - rest: output f64
    let:
      - Digits = [0xa2f983, 0x6e4e44, 0x1529fc, 0x2757d1, 0xf534dd, 0xc0db62, 0x95993c, 0x439041, 0xfe5163, 0xabdebb,
                  0xc561b7, 0x246e3a, 0x424dd2, 0xe00649, 0x2eea09, 0xd1921c, 0xfe1deb, 0x1cb129, 0xa73ee8, 0x8235f5,
                  0x2ebb44, 0x84e99c, 0x7026b4, 0x5f7e41, 0x3991d6, 0x398353, 0x39f49c, 0x845f8b, 0xbdf928, 0x3b1ff8,
                  0x97ffde, 0x05980f, 0xef2f11, 0x8b5a0a, 0x6d1f6d, 0x367ecf, 0x27cb09, 0xb74f46, 0x3f669e, 0x5fea2d,
                  0x7527ba, 0xc7ebe5, 0xf17b3d, 0x0739f7, 0x8a5292, 0xea6bfb, 0x5fb11f, 0x8d5d08, 0x560330]
      - Table = f64(Digits)
      - Scales = [f64(2) ** (-24 * k) for k < 41]
    body:
      - skipped = i64((log(angle) * 1.4426950408889634 - 56) / 24 if 1e17 < angle < inf else 0)
      - scaled = angle * Scales[skipped % 41]
      - lifted = scaled * 2.0 ** 27 + scaled
      - high = lifted - (lifted - scaled)
      - low = scaled - high
      - for: k < 9
        unroll: true
        do:
          - digit = Table[(skipped + k) % 49] * 2.0 ** (-24 * (k + 1))
          - for: half < 2
            unroll: true
            do:
              - term = (high if half == 0 else low) * digit
              - if: k + half < 4
                then:
                  - rest += term - 4 * round(term / 4)
                  - whole = round(rest)
                  - rest -= whole
                  - turns += whole
                else:
                  - rest += term
      - rest = angle if angle < 0.785 else rest * (pi / 2)
      - turns = 0 if angle < 0.785 else turns

  turned_sine:
    doc: The sine of `turns` quarter turns and `rest`, which is within π/4 of 0.
    args:
      - turns: input f64
      - rest: input f64
      - result: output f64
    let:
      - Sine = [-7.586584848459799e-13, 1.605852971266686e-10, -2.5052106220409384e-08, 2.7557319219304477e-06,
                -0.0001984126984126502, 0.008333333333333331, -0.16666666666666666]
      - Cosine = [-1.1367807968631716e-11, 2.0875883500214733e-09, -2.755731554589523e-07, 2.480158729363454e-05,
                  -0.00138888888888807, 0.04166666666666664, -0.5]
    body:
      - square = rest * rest
      - sine = rest + rest * square * polynomial(square, Sine)
      - cosine = 1 + square * polynomial(square, Cosine)
      - quadrant = turns - 4 * floor(turns / 4)
      - size = sine if quadrant == 0 or quadrant == 2 else cosine
      - result = size if quadrant < 2 else -size

  f64_sin:
    doc: The sine.
    args: *unary
    body:
      - turns, rest = quarter_turns(abs(x))
      - result = signed_as(turned_sine(turns, rest), x)

  f64_cos:
    doc: The cosine.
    args: *unary
    body:
      - turns, rest = quarter_turns(abs(x))
      - result = turned_sine(turns + 1, rest)

  float_tan: {args: *unary, body: [result = sin(x) / cos(x)]}

  # ---- Complex numbers, from their parts

  complex_add:
    args: *binary
    body:
      - result = complex(real(x) + real(y), imag(x) + imag(y))

  complex_sub:
    args: *binary
    body:
      - result = complex(real(x) - real(y), imag(x) - imag(y))

  complex_neg:
    args: *unary
    body:
      - result = complex(-real(x), -imag(x))

  complex_conj:
    args: *unary
    body:
      - result = complex(real(x), -imag(x))

  complex_mul:
    doc: The product of complex numbers.
    args: *binary
    body:
      - result = complex(real(x) * real(y) - imag(x) * imag(y), real(x) * imag(y) + imag(x) * real(y))

  complex_equal: {args: *comparison, body: [result = real(x) == real(y) and imag(x) == imag(y)]}
  complex_isnan: {args: *test, body: [result = isnan(real(x)) or isnan(imag(x))]}
  complex_isinf: {args: *test, body: [result = isinf(real(x)) or isinf(imag(x))]}
  complex_rsqrt: {args: *unary, body: [result = 1 / sqrt(x)]}

  complex_div:
    doc: The quotient of complex numbers, by Smith's method, which squares nothing.
    args: *binary
    body:
      - is_wide = abs(imag(y)) <= abs(real(y))
      - larger = real(y) if is_wide else imag(y)
      - smaller = imag(y) if is_wide else real(y)
      - first = real(x) if is_wide else imag(x)
      - second = imag(x) if is_wide else real(x)
      - ratio = 0 if larger == 0 else smaller / larger
      - scale = larger + smaller * ratio
      - across = (second - first * ratio) / scale
      - result = complex((first + second * ratio) / scale, across if is_wide else -across)

  complex_abs:
    doc: The length of a complex number, with no overflow on the way.
    args: *cast
    body:
      - larger = max(abs(real(x)), abs(imag(x)))
      - ratio = min(abs(real(x)), abs(imag(x))) / larger
      - result = inf if isinf(x) else (0 if larger == 0 else larger * sqrt(1 + ratio * ratio))

  complex_sqrt:
    doc: The principal square root.
    args: *unary
    body:
      - larger = inf if isinf(imag(x)) else sqrt(abs(real(x)) / 2 + abs(x) / 2)
      - smaller = larger if larger == 0 or isinf(imag(x)) else abs(imag(x)) / (2 * larger)
      - height = larger if real(x) < 0 else smaller
      - result = complex(smaller if real(x) < 0 else larger, -height if is_negative(imag(x)) else height)

  complex_exp:
    doc: The exponential of a complex number.
    args: *unary
    body:
      - size = exp(real(x))
      - result = complex(size * cos(imag(x)), imag(x) if imag(x) == 0 else size * sin(imag(x)))

  complex_log:
    doc: The principal logarithm.
    args: *unary
    body:
      - size = abs(x)
      - excess = (real(x) - 1) * (real(x) + 1) + imag(x) * imag(x)
      - result = complex(log1p(excess) / 2 if 0.7 < size < 2 else log(size), atan2(imag(x), real(x)))

  complex_pow:
    doc: The principal power. Whole exponents up to 100 multiply, so that `1j ** 2` is exactly -1.
    args: *binary
    body:
      - count = abs(real(y))
      - is_whole = imag(y) == 0 and count == floor(count) and count <= 100
      - power = T(1)
      - square = x
      - for: bit < 7
        do:
          - power = power * square if floor(count / 2) * 2 != count else power
          - square = square * square
          - count = floor(count / 2)
      - general = 0 if x == 0 and 0 < real(y) else exp(y * log(x))
      - result = (1 / power if real(y) < 0 else power) if is_whole else general

  complex_sinh:
    doc: The hyperbolic sine of a complex number.
    args: *unary
    body:
      - result = complex(sinh(real(x)) * cos(imag(x)), imag(x) if imag(x) == 0 else cosh(real(x)) * sin(imag(x)))

  complex_cosh:
    doc: The hyperbolic cosine of a complex number.
    args: *unary
    body:
      - result = complex(cosh(real(x)) * cos(imag(x)), imag(x) if imag(x) == 0 else sinh(real(x)) * sin(imag(x)))

  complex_tanh:
    doc: The hyperbolic tangent of a complex number.
    args: *unary
    body:
      - height = sinh(real(x))
      - cosine = cos(imag(x))
      - scale = height * height + cosine * cosine
      - along = sign(real(x)) if 20 < abs(real(x)) else height * cosh(real(x)) / scale
      - result = complex(along, sin(imag(x)) * cosine / scale)

  complex_sin:
    args: *unary
    body:
      - turned = sinh(complex(-imag(x), real(x)))
      - result = complex(imag(turned), -real(turned))

  complex_cos:
    args: *unary
    body:
      - result = cosh(complex(-imag(x), real(x)))

  complex_tan:
    args: *unary
    body:
      - turned = tanh(complex(-imag(x), real(x)))
      - result = complex(imag(turned), -real(turned))
