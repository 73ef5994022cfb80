# Arithmetic, casts, products and reductions.
import: [array, linalg, nn, onnx_math]
ops:
  Abs: {inputs: [X], value: abs(X)}
  Neg: {inputs: [X], value: -X}
  Sign: {since: 9, inputs: [X], value: sign(X)}
  Floor: {inputs: [X], value: floor(X)}
  Ceil: {inputs: [X], value: ceil(X)}
  Round: {since: 11, inputs: [X], value: round(X)}
  Reciprocal: {inputs: [X], value: 1 / X}
  Sqrt: {inputs: [X], value: sqrt(X)}
  Exp: {inputs: [X], value: exp(X)}
  Log: {inputs: [X], value: log(X)}
  Erf: {since: 9, inputs: [X], value: erf(X)}
  Sin: {inputs: [X], value: sin(X)}
  Cos: {inputs: [X], value: cos(X)}
  Tan: {inputs: [X], value: tan(X)}
  Asin: {inputs: [X], value: asin(X)}
  Acos: {inputs: [X], value: acos(X)}
  Atan: {inputs: [X], value: atan(X)}
  Sinh: {since: 9, inputs: [X], value: sinh(X)}
  Cosh: {since: 9, inputs: [X], value: cosh(X)}
  Tanh: {inputs: [X], value: tanh(X)}
  Asinh: {since: 9, inputs: [X], value: onnx_math.asinh(X)}
  Acosh: {since: 9, inputs: [X], value: onnx_math.acosh(X)}
  Atanh: {since: 9, inputs: [X], value: onnx_math.atanh(X)}
  IsNaN: {since: 9, inputs: [X], value: isnan(X)}
  IsInf:
    - &is_inf
      since: 10
      inputs: [X]
      attributes: {detect_negative: 1, detect_positive: 1}
      when: detect_negative != 0 and detect_positive != 0
      value: isinf(X)
    - {<<: *is_inf, when: detect_positive != 0, value: X == inf}
    - {<<: *is_inf, when: detect_negative != 0, value: X == -inf}
    - {<<: *is_inf, when: "true", value: X > inf}

  # Before opset 7 these broadcast by other rules.
  Add: {since: 7, inputs: [A, B], value: A + B}
  Sub: {since: 7, inputs: [A, B], value: A - B}
  Mul: {since: 7, inputs: [A, B], value: A * B}
  Div:
    since: 7
    inputs: [A, B]
    value: A / B if constant(A) and is_float(A) or constant(B) and is_float(B) else onnx_math.div(A, B)
  Pow:
    # A whole exponent keeps the type of any base.
    - since: 7
      inputs: [X, Y]
      when: literal(Y) and rank(Y) == 0 and (Y == 2 or Y == 3)
      value: X ** (2 if Y == 2 else 3)
    - {since: 7, inputs: [X, Y], value: "onnx_math.pow(X, Y)"}
  Mod:
    since: 10
    inputs: [A, B]
    attributes: {fmod: 0}
    value: A % B if fmod == 0 else onnx_math.fmod(A, B)
  Equal: {since: 7, inputs: [A, B], value: A == B}
  Less: {since: 7, inputs: [A, B], value: A < B}
  Greater: {since: 7, inputs: [A, B], value: A > B}
  LessOrEqual: {since: 12, inputs: [A, B], value: A <= B}
  GreaterOrEqual: {since: 12, inputs: [A, B], value: A >= B}
  And: {since: 7, inputs: [A, B], value: A and B}
  Or: {since: 7, inputs: [A, B], value: A or B}
  Xor: {since: 7, inputs: [A, B], value: A != B}
  Not: {inputs: [X], value: not X}
  BitwiseAnd: {since: 18, inputs: [A, B], value: A & B}
  BitwiseOr: {since: 18, inputs: [A, B], value: A | B}
  BitwiseXor: {since: 18, inputs: [A, B], value: A ^ B}
  BitwiseNot: {since: 18, inputs: [X], value: ~X}
  BitShift:
    - &shift {since: 11, inputs: [X, Y], attributes: {direction: required}, when: direction == "LEFT", value: X << Y}
    - {<<: *shift, when: direction == "RIGHT", value: X >> Y}
  Where: {since: 9, inputs: [condition, X, Y], value: X if condition else Y}
  Sum: {inputs: [...parts], value: sum(parts)}
  Mean: {inputs: [...parts], value: sum(parts) / len(parts)}
  Max: {inputs: [...parts], value: "parts[0] if len(parts) == 1 else max(...parts)"}
  Min: {inputs: [...parts], value: "parts[0] if len(parts) == 1 else min(...parts)"}
  Clip:
    - until: 10
      inputs: [X]
      attributes: {min: -3.4028234663852886e+38, max: 3.4028234663852886e+38}
      value: clip(X, min, max)
    - &clip
      since: 11
      inputs: [X, low, high]
      optional: [low, high]
      when: given(low) and given(high) and literal(low) and literal(high) and all(low == 0) and all(high == 6)
      value: nn.relu6(X)
    - {<<: *clip, when: given(low) and given(high), value: "clip(X, low, high)"}
    - {<<: *clip, when: given(low), value: "max(X, low)"}
    - {<<: *clip, when: given(high), value: "min(X, high)"}
    - {<<: *clip, when: "true", value: X}

  # `saturate` and `round_mode` concern only the 8-bit floats.
  Cast:
    since: 6
    inputs: [X]
    attributes: {to: required, saturate: optional, round_mode: optional}
    value: type(to)(X)
  CastLike:
    since: 15
    inputs: [X, target]
    attributes: {saturate: optional, round_mode: optional}
    value: cast_like(X, target)
  BitCast:
    since: 26
    inputs: [X]
    attributes: {to: required}
    value: onnx_math.bitcast(X, U=type(to))

  MatMul: {inputs: [A, B], value: "onnx_math.matmul(A, B)"}
  Gemm:
    - &gemm
      since: 7
      inputs: [A, B, C]
      optional: [C]
      attributes: {alpha: 1.0, beta: 1.0, transA: 0, transB: 0}
      when: >
        alpha == 1 and transA == 0 and transB != 0
        and (not given(C) or beta == 1 and constant(B) and constant(C) and rank(C) == 1 and len(C) == len(B))
      value: nn.linear(A, B, C)
    - <<: *gemm
      when: alpha == 1 and transA == 0 and transB == 0 and not given(C)
      value: linalg.matmul(A, B)
    - <<: *gemm
      when: "true"
      value: >
        onnx_math.gemm(A, B, C if given(C) else 0, alpha=alpha, beta=beta, transpose_a=transA != 0, transpose_b=transB != 0)
  Det: {since: 11, inputs: [X], value: onnx_math.det(X)}

  # The axes are an attribute in the earlier opsets, and an input in the later ones.
  ReduceSum:
    - &plain_reduction
      inputs: [data, axes_input]
      optional: [axes_input]
      attributes: {axes: "[]", keepdims: 1, noop_with_empty_axes: 0}
      let: [op = "sum", &along along = axes_input if given(axes_input) else axes]
      when: (not given(axes_input) or literal(axes_input)) and len(along) > 0
      value: array.reduce(data, along, op=op, keepdims=keepdims != 0)
    - &reduction
      <<: *plain_reduction
      when: "true"
      value: onnx_math.reduce(data, along, op, keepdims=keepdims != 0, noop=noop_with_empty_axes != 0)
  ReduceProd:
    - {<<: *plain_reduction, let: &prod [op = "prod", *along]}
    - {<<: *reduction, let: *prod}
  ReduceMean:
    - {<<: *plain_reduction, let: &mean [op = "mean", *along]}
    - {<<: *reduction, let: *mean}
  ReduceMax:
    - {<<: *plain_reduction, let: &max [op = "max", *along]}
    - {<<: *reduction, let: *max}
  ReduceMin:
    - {<<: *plain_reduction, let: &min [op = "min", *along]}
    - {<<: *reduction, let: *min}
  ReduceL1: {<<: *reduction, let: [op = "l1", *along]}
  ReduceL2: {<<: *reduction, let: [op = "l2", *along]}
  ReduceSumSquare: {<<: *reduction, let: [op = "sum_square", *along]}
  ReduceLogSum: {<<: *reduction, let: [op = "log_sum", *along]}
  ReduceLogSumExp: {<<: *reduction, let: [op = "log_sum_exp", *along]}
  ArgMax: &winner
    inputs: [data]
    attributes: {axis: 0, keepdims: 1, select_last_index: 0}
    value: >
      array.argmax(data, axis, keepdims=keepdims != 0) if select_last_index == 0
      else onnx_math.last_winner(data, axis, keepdims=keepdims != 0)
  ArgMin:
    <<: *winner
    value: >
      array.argmin(data, axis, keepdims=keepdims != 0) if select_last_index == 0
      else onnx_math.last_winner(data, axis, keepdims=keepdims != 0, largest=false)

  CumSum:
    - &plain_running
      since: 11
      inputs: [x, axis]
      attributes: {exclusive: 0, reverse: 0}
      when: literal(axis) and rank(axis) == 0 and exclusive == 0 and reverse == 0
      value: linalg.cumsum(x, axis)
    - &running
      <<: *plain_running
      when: "true"
      value: onnx_math.cumulate(x, axis, exclusive=exclusive != 0, reverse=reverse != 0)
  CumProd:
    - {<<: *plain_running, since: 26, value: "linalg.cumprod(x, axis)"}
    - <<: *running
      since: 26
      value: onnx_math.cumulate(x, axis, "prod", exclusive=exclusive != 0, reverse=reverse != 0)
  TopK:
    - until: 9
      inputs: [X]
      attributes: {k: required, axis: -1}
      value: linalg.topk(X, k, axis=axis)
    - inputs: [X, K]
      attributes: {axis: -1, largest: 1, sorted: 1}
      value: linalg.topk(X, K[0], axis=axis, largest=largest != 0)
