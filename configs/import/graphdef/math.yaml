# Arithmetic, casts, products and reductions.
import: [array, linalg, nn, onnx_math, tf]
ops:
  Abs: {inputs: [x], value: abs(x)}
  Neg: {inputs: [x], value: -x}
  Sign: {inputs: [x], value: sign(x)}
  Floor: {inputs: [x], value: floor(x)}
  Ceil: {inputs: [x], value: ceil(x)}
  Round: &round {inputs: [x], value: round(x)}
  Rint: *round
  Square: {inputs: [x], value: x * x}
  Reciprocal: &reciprocal {inputs: [x], value: 1 / x}
  Inv: *reciprocal
  Sqrt: {inputs: [x], value: sqrt(x)}
  Rsqrt: {inputs: [x], value: rsqrt(x)}
  Exp: {inputs: [x], value: exp(x)}
  Expm1: {inputs: [x], value: expm1(x)}
  Log: {inputs: [x], value: log(x)}
  Log1p: {inputs: [x], value: log1p(x)}
  Erf: {inputs: [x], value: erf(x)}
  Erfc: {inputs: [x], value: 1 - erf(x)}
  Sin: {inputs: [x], value: sin(x)}
  Cos: {inputs: [x], value: cos(x)}
  Tan: {inputs: [x], value: tan(x)}
  Asin: {inputs: [x], value: asin(x)}
  Acos: {inputs: [x], value: acos(x)}
  Atan: {inputs: [x], value: atan(x)}
  Sinh: {inputs: [x], value: sinh(x)}
  Cosh: {inputs: [x], value: cosh(x)}
  Tanh: {inputs: [x], value: tanh(x)}
  Asinh: {inputs: [x], value: onnx_math.asinh(x)}
  Acosh: {inputs: [x], value: onnx_math.acosh(x)}
  Atanh: {inputs: [x], value: onnx_math.atanh(x)}
  IsNan: {inputs: [x], value: isnan(x)}
  IsInf: {inputs: [x], value: isinf(x)}
  IsFinite: {inputs: [x], value: abs(x) < inf}

  Add: &add {inputs: [x, y], value: x + y}
  AddV2: *add
  AddN: {inputs: [...parts], value: sum(parts)}
  Sub: {inputs: [x, y], value: x - y}
  Mul: {inputs: [x, y], value: x * y}
  Div: &divide
    inputs: [x, y]
    attributes: {T: required}
    value: x / y if T == f32 else onnx_math.div(x, y)
  RealDiv: *divide
  FloorDiv: {inputs: [x, y], value: "tf.floor_div(x, y)"}
  FloorMod: {inputs: [x, y], value: x % y}
  Mod: &remainder {inputs: [x, y], value: "onnx_math.fmod(x, y)"}
  TruncateMod: *remainder
  Pow: {inputs: [x, y], value: x ** y}
  Atan2: {inputs: [y, x], value: "atan2(y, x)"}
  Maximum: {inputs: [x, y], value: "max(x, y)"}
  Minimum: {inputs: [x, y], value: "min(x, y)"}
  SquaredDifference: {inputs: [x, y], attributes: {T: required}, when: T != c64 and T != c128, value: (x - y) ** 2}
  DivNoNan: {inputs: [x, y], value: 0 if y == 0 else x / y}
  MulNoNan: {inputs: [x, y], value: 0 if y == 0 else x * y}
  Xdivy: {inputs: [x, y], value: 0 if x == 0 else x / y}
  Xlogy: {inputs: [x, y], value: 0 if x == 0 else x * log(y)}
  Xlog1py: {inputs: [x, y], value: 0 if x == 0 else x * log1p(y)}
  ClipByValue: {inputs: [x, low, high], value: "max(min(x, high), low)"}

  Equal: {inputs: [x, y], attributes: &may_differ {incompatible_shape_error: optional}, value: x == y}
  NotEqual: {inputs: [x, y], attributes: *may_differ, value: x != y}
  Less: {inputs: [x, y], value: x < y}
  LessEqual: {inputs: [x, y], value: x <= y}
  Greater: {inputs: [x, y], value: x > y}
  GreaterEqual: {inputs: [x, y], value: x >= y}
  LogicalAnd: {inputs: [x, y], value: x and y}
  LogicalOr: {inputs: [x, y], value: x or y}
  LogicalNot: {inputs: [x], value: not x}
  BitwiseAnd: {inputs: [x, y], value: x & y}
  BitwiseOr: {inputs: [x, y], value: x | y}
  BitwiseXor: {inputs: [x, y], value: x ^ y}
  Invert: {inputs: [x], value: ~x}
  Select: {inputs: [condition, x, y], value: "tf.select_rows(condition, x, y)"}
  SelectV2: {inputs: [condition, x, y], value: x if condition else y}

  Cast:
    - inputs: [x]
      attributes: {SrcT: optional, DstT: required, Truncate: false}
      when: not Truncate
      value: type(DstT)(x)
    - refuse: a cast that truncates a float's digits
  Bitcast: {inputs: [x], attributes: {type: required}, value: "onnx_math.bitcast(x, U=type)"}
  Complex: {inputs: [x, y], attributes: &result_type {Tout: optional}, value: "complex(x, y)"}
  Real: {inputs: [x], attributes: *result_type, value: real(x)}
  Imag: {inputs: [x], attributes: *result_type, value: imag(x)}
  ComplexAbs: {inputs: [x], attributes: *result_type, value: abs(x)}
  Conj: {inputs: [x], value: conj(x)}

  MatMul:
    inputs: [a, b]
    attributes: {transpose_a: false, transpose_b: false}
    let:
      - left = linalg.transpose(a) if transpose_a else a
    value: nn.linear(left, b) if transpose_b else linalg.matmul(left, b)
  BatchMatMul: &batch_matmul
    inputs: [x, y]
    attributes: {adj_x: false, adj_y: false, T: required}
    let:
      - is_complex = T == c64 or T == c128
      - left = linalg.transpose(conj(x) if is_complex else x) if adj_x else x
      - right = linalg.transpose(conj(y) if is_complex else y) if adj_y else y
    value: linalg.matmul(left, right)
  BatchMatMulV2: *batch_matmul
  Einsum:
    inputs: [...operands]
    attributes: {equation: required}
    builtin: einsum

  Sum: &reduce
    inputs: [x, axes]
    attributes: {keep_dims: false}
    let:
      - along = ([axes] if rank(axes) == 0 else axes) if literal(axes) else array.reshape(axes, [-1])
    value: array.reduce(x, along, "sum", keep_dims)
  Prod: {<<: *reduce, value: 'array.reduce(x, along, "prod", keep_dims)'}
  Mean: {<<: *reduce, value: 'array.reduce(x, along, "mean", keep_dims)'}
  Max: {<<: *reduce, value: 'array.reduce(x, along, "max", keep_dims)'}
  Min: {<<: *reduce, value: 'array.reduce(x, along, "min", keep_dims)'}
  Any: {<<: *reduce, value: 'bool(array.reduce(u8(x), along, "max", keep_dims))'}
  All: {<<: *reduce, value: 'bool(array.reduce(u8(x), along, "min", keep_dims))'}
  ArgMax: &winner
    inputs: [x, axis]
    attributes: {output_type: i64}
    value: array.argmax(x, axis) if output_type == i64 else type(output_type)(array.argmax(x, axis))
  ArgMin:
    <<: *winner
    value: array.argmin(x, axis) if output_type == i64 else type(output_type)(array.argmin(x, axis))
  Cumsum: &running
    inputs: [x, axis]
    attributes: {exclusive: false, reverse: false}
    value: onnx_math.cumulate(x, axis, "sum", exclusive, reverse) if exclusive or reverse else linalg.cumsum(x, axis)
  Cumprod:
    <<: *running
    value: onnx_math.cumulate(x, axis, "prod", exclusive, reverse) if exclusive or reverse else linalg.cumprod(x, axis)
  TopKV2:
    inputs: [x, k]
    attributes: {sorted: optional, index_type: i32}
    value: tf.top_k(x, k, I=type(index_type))
  L2Loss: {inputs: [x], value: sum(x * x) / 2}
