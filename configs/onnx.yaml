# The `onnx` target. An operator has a rule only for the types that ONNX Runtime's CPU provider has, and gets
# right. The rest is computed in a wider type, or by a fallback component.
extends: [./library/onnx.yaml, ./library/onnx_round_trip.yaml]
writer: onnx

onnx:
  ir_version: 10
  opset: 21
  newer: {Attention: 23, RMSNormalization: 23}
  # The operators whose inputs and results do not all have one type. A number takes the type of its place.
  signatures:
    ArgMax: T -> i64
    ArgMin: T -> i64
    CumSum: T i64 -> T
    DFT: T i64 i64 -> T
    Equal: T T -> bool
    Gather: T i64 -> T
    Greater: T T -> bool
    GreaterOrEqual: T T -> bool
    IsInf: T -> bool
    IsNaN: T -> bool
    Less: T T -> bool
    LessOrEqual: T T -> bool
    OneHot: i64 i64 T -> T
    Shape: T -> i64
    Size: T -> i64
    TopK: T i64 -> T i64
    Trilu: T i64 -> T
    Where: bool T T -> T

# A complex tensor has a last axis of 2.
types:
  bool: BOOL
  i8: INT8
  i16: INT16
  i32: INT32
  i64: INT64
  u8: UINT8
  u16: UINT16
  u32: UINT32
  u64: UINT64
  f16: FLOAT16
  bf16: BFLOAT16
  f32: FLOAT
  f64: DOUBLE
  c64: FLOAT
  c128: DOUBLE

x-types:
  - &floats [f32, f64]
  - &numbers [integer, f32, f64]
  - &signed [i8, i16, i32, i64]
  - &unsigned [u8, u16, u32, u64]
  - &reals [bool, integer, float]
  - &summed [i32, i64, f32, f64]
  # Its Max, Min and Sign of i64 go wrong where two values differ only in their low 32 bits.
  - &ordered [i8, i32, u8, u32, u64, f32, f64]

# See library/onnx_round_trip.yaml.
x-as-imported: &as_imported {origin: onnx, types: [f32]}

ops:
  or: Or(x, y)
  and: And(x, y)
  not: Not(x)
  equal: {types: &compared [bool, integer, f32, f64], call: Equal}
  not_equal: {types: *compared, value: "Not(Equal(x, y))"}
  less: {types: *numbers, call: Less}
  less_equal: {types: *numbers, call: LessOrEqual}
  greater: {types: *numbers, call: Greater}
  greater_equal: {types: *numbers, call: GreaterOrEqual}

  bit_or: [{types: [bool], call: Or}, {call: BitwiseOr}]
  bit_xor: [{types: [bool], call: Xor}, {call: BitwiseXor}]
  bit_and: [{types: [bool], call: And}, {call: BitwiseAnd}]
  bit_not: BitwiseNot(x)
  shift_left:
    - types: [u8, u32, u64]
      value: BitShift(x, y, direction='LEFT')
    - value: Cast(Cast(x, to=u64) << Cast(y, to=u64), to=x.type)
  shift_right:
    - types: [u8, u32, u64]
      value: BitShift(x, y, direction='RIGHT')
    # A negative number is shifted as its complement.
    - types: [i32, i64]
      value: Cast(Cast(Where(x < 0, ~x, x), to=u64) >> Cast(y, to=u64), to=x.type) ^ -Cast(x < 0, to=x.type)

  add: {types: *numbers, call: Add}
  sub: {types: *numbers, call: Sub}
  mul: {types: *numbers, call: Mul}
  div: {types: *floats, call: Div}
  neg:
    - {types: *unsigned, value: 0 - x}
    - {types: *numbers, call: Neg}
  # Div truncates. Mod rounds down for integers, and truncates for floats. Both end the process on 0, which
  # an i64 scalar can be where it is the size of an empty axis.
  floor_div:
    - {types: *unsigned, call: Div}
    - types: *signed
      when: &is_no_size x.type != i64 or y.rank > 0 or y.value != 0
      value: Div(x, y) - Cast(Div(x, y) * y + Mod(x, y) != x, to=x.type)
    - types: [i64]
      value: >-
        Div(x, Where(y == 0, 1, y)) - Cast(Div(x, Where(y == 0, 1, y)) * y + x % y != x, to=i64)
    - types: *floats
      value: >-
        Where(y == 0, x / y, Round((x - Mod(x, y, fmod=1)) / y) - Cast(Mod(x, y, fmod=1) * Sign(y) < 0, to=x.type))
  mod:
    - {types: [integer], when: *is_no_size, call: Mod}
    - {types: [i64], value: "Mod(x, Where(y == 0, 1, y))"}
    - types: *floats
      value: >-
        Where(Mod(x, y, fmod=1) * Sign(y) < 0, Mod(x, y, fmod=1) + y, Abs(Mod(x, y, fmod=1)) * Sign(y))
  # Pow takes integers through floats.
  pow:
    - {<<: *as_imported, call: Pow}
    - {types: *numbers, when: y.value == 2 and y.rank == 0, value: x * x}
    - {types: *floats, call: Pow}
  min:
    - {types: *ordered, call: Min}
    - {types: [i64], value: x if x < y else y}
  max:
    - {types: *floats, when: y.value == 0 and y.rank == 0, value: Relu(x)}
    - {types: *ordered, call: Max}
    - {types: [i64], value: x if x > y else y}
  abs: {types: *numbers, call: Abs}
  sign:
    - {types: [i64], value: "Cast(x > 0, to=i64) - Cast(x < 0, to=i64)"}
    - {types: *numbers, call: Sign}

  floor: {types: *floats, call: Floor}
  ceil: {types: *floats, call: Ceil}
  round: {types: *floats, call: Round}
  sqrt: {types: *floats, call: Sqrt}
  rsqrt: {types: *floats, value: Reciprocal(Sqrt(x))}
  exp: {types: *floats, call: Exp}
  log: {types: *floats, call: Log}
  sin: {types: *floats, call: Sin}
  tanh: {types: *floats, call: Tanh}
  cos: {types: [f32], call: Cos}
  tan: {types: [f32], call: Tan}
  asin: {types: [f32], call: Asin}
  acos: {types: [f32], call: Acos}
  atan: {types: [f32], call: Atan}
  sinh: {types: [f32], call: Sinh}
  cosh: {types: [f32], call: Cosh}
  # Erf of NaN is 1.
  erf:
    - {<<: *as_imported, call: Erf}
    - {types: [f32], value: "Where(IsNaN(x), x, Erf(x))"}
  isnan: {types: *floats, call: IsNaN}
  isinf: {types: *floats, call: IsInf}

  real: Gather(x, 0, axis=-1)
  imag: Gather(x, 1, axis=-1)
  complex: Concat(Unsqueeze(Expand(x, result.shape), [-1]), Unsqueeze(Expand(y, result.shape), [-1]), axis=-1)

  primitive.cast:
    types: *reals
    when: result.type.family != 'complex'
    value: Cast(x, to=result.type)
  primitive.where:
    - types: [u8, i32, i64, f32, f64]
      value: Where(condition, x, y)
    - types: [bool]
      value: condition and x or not condition and y
    - types: [integer]
      value: Cast(Where(condition, Cast(x, to=i64), Cast(y, to=i64)), to=x.type)
  primitive.size: size
  primitive.arange: Range(0, size, 1)
  primitive.full:
    types: *reals
    value: ConstantOfShape(result.shape, value=tensor([value], result.type))

  primitive.broadcast:
    types: [bool, integer, f16, f32, f64]
    value: Expand(x, result.shape)
  primitive.reshape:
    types: *reals
    value: Reshape(x, result.shape, allowzero=1)
  primitive.transpose:
    types: *reals
    value: Transpose(x, perm=axes)
  primitive.unsqueeze: Unsqueeze(x, axes)
  primitive.flip: Slice(x, 0 * axes - 1, 0 * axes - 9223372036854775807, axes, 0 * axes - 1)
  primitive.slice:
    - when: len(axes) == 1 and dropped == axes
      value: Gather(x, starts[0], axis=axes[0])
    - when: len(dropped) == 0
      value: Slice(x, starts, stops, axes, None if all(steps == 1) else steps)
    - value: Squeeze(Slice(x, starts, stops, axes, None if all(steps == 1) else steps), dropped)
  primitive.dynamic_slice: Slice(x, starts, stops)
  primitive.update_slice:
    - when: len(axes) > 0 and dropped == range(len(axes))
      value: ScatterND(x, starts, values)
    - when: len(axes) == 1 and steps == [1]
      value: >-
        Concat(Slice(x, [0], starts, axes), Unsqueeze(values, dropped), Slice(x, stops, x.shape[axes], axes), axis=axes[0])
  primitive.pad:
    types: [bool, i8, i32, i64, u8, u32, u64, f32, f64]
    value: Pad(x, [...before, ...after], value)
  primitive.concat: Concat(parts, axis=axis)
  primitive.stack: Concat([Unsqueeze(parts[n], [axis]) for n < len(parts)], axis=axis)

  primitive.take: Gather(x, index, axis=axis)
  primitive.gather: >-
    GatherND(x, Concat([Unsqueeze(Expand(indices[n], result.shape[:indices[0].rank]), [-1]) for n < len(indices)], axis=-1))
  primitive.scatter: ScatterND(x, Unsqueeze(index, [1]), values)
  # The threads of ScatterND lose updates to a repeated row. Both operators drop NaN from a maximum.
  primitive.scatter_add:
    types: *numbers
    call: ScatterElements
    args: &by_element [x, "Expand(Unsqueeze(index, range(1, x.rank)), values.shape)", values]
    kwargs: {reduction: "'add'"}
  primitive.scatter_mul: {types: *numbers, call: ScatterElements, args: *by_element, kwargs: {reduction: "'mul'"}}
  primitive.scatter_max:
    - {types: [integer], call: ScatterElements, args: *by_element, kwargs: {reduction: "'max'"}}
    - types: *floats
      call: Where
      args:
        - &meets_nan "ScatterElements(Cast(IsNaN(x), to=u8),
          Expand(Unsqueeze(index, range(1, x.rank)), values.shape), Cast(IsNaN(values), to=u8), reduction='max') > 0"
        - nan
        - {call: ScatterElements, args: *by_element, kwargs: {reduction: "'max'"}}
  primitive.scatter_min:
    - {types: [integer], call: ScatterElements, args: *by_element, kwargs: {reduction: "'min'"}}
    - types: *floats
      call: Where
      args:
        - *meets_nan
        - nan
        - {call: ScatterElements, args: *by_element, kwargs: {reduction: "'min'"}}

  primitive.sum:
    types: *summed
    value: ReduceSum(x, axes, keepdims=keepdims)
  primitive.prod:
    types: *summed
    value: ReduceProd(x, axes, keepdims=keepdims)
  # Over nothing, these give 0 or fail. ReduceMax, ArgMax and their twins pass over NaN.
  primitive.mean:
    - {<<: *as_imported, value: &mean "ReduceMean(x, axes, keepdims=keepdims)"}
    - {types: *floats, when: not may_be_empty, value: *mean}
  primitive.any:
    - when: not may_be_empty
      value: ReduceMax(x, axes, keepdims=keepdims)
    - value: ReduceSum(Cast(x, to=i64), axes, keepdims=keepdims) > 0
  primitive.all:
    - when: not may_be_empty
      value: ReduceMin(x, axes, keepdims=keepdims)
    - value: ReduceSum(Cast(not x, to=i64), axes, keepdims=keepdims) == 0
  primitive.max:
    - {<<: *as_imported, value: "ReduceMax(x, axes, keepdims=keepdims)"}
    - types: [i8, i32, u8]
      when: not may_be_empty
      value: ReduceMax(x, axes, keepdims=keepdims)
    - types: *floats
      call: Where
      args:
        - &has_nan "ReduceMax(Cast(IsNaN(x), to=u8), axes, keepdims=keepdims) > 0 if may_be_empty
          else ReduceMax(IsNaN(x), axes, keepdims=keepdims)"
        - nan
        - ReduceMax(x, axes, keepdims=keepdims)
    - types: [i64]
      when: not may_be_empty and len(axes) == 1
      value: Squeeze(GatherElements(x, ArgMax(x, axis=axis), axis=axis), [] if keepdims else axes)
  primitive.min:
    - {<<: *as_imported, value: "ReduceMin(x, axes, keepdims=keepdims)"}
    - types: [i8, i32, u8]
      when: not may_be_empty
      value: ReduceMin(x, axes, keepdims=keepdims)
    - types: *floats
      call: Where
      args:
        - *has_nan
        - nan
        - ReduceMin(x, axes, keepdims=keepdims)
    - types: [i64]
      when: not may_be_empty and len(axes) == 1
      value: Squeeze(GatherElements(x, ArgMin(x, axis=axis), axis=axis), [] if keepdims else axes)
  primitive.argmax:
    - types: [i8, i32, i64, u8]
      when: not may_be_empty
      value: ArgMax(x, axis=axis, keepdims=keepdims)
    - types: *floats
      when: not may_be_empty
      call: Where
      args:
        - *has_nan
        - &first_nan ArgMax(Cast(IsNaN(x), to=u8), axis=axis, keepdims=keepdims)
        - ArgMax(x, axis=axis, keepdims=keepdims)
  primitive.argmin:
    - types: [i8, i32, i64, u8]
      when: not may_be_empty
      value: ArgMin(x, axis=axis, keepdims=keepdims)
    - types: *floats
      when: not may_be_empty
      call: Where
      args: [*has_nan, *first_nan, "ArgMin(x, axis=axis, keepdims=keepdims)"]

  # MatMul fails where it would broadcast to an empty batch. Fused with a Transpose before it, it gives wrong
  # numbers for a matrix times a vector. Over an empty axis, it writes only the first matrix of a batch.
  primitive.matmul:
    - types: [f64]
      when: x.rank == 2 and y.rank == 2
      call: Gemm
    - types: *summed
      when: >-
        (x.rank <= 2 and y.rank <= 2 or x.shape[-1] > 0 or any(result.shape == x.shape[-1]))
        and y.rank > 1 and (all(y.shape[:-2] > 0) or x.shape[:-2] == y.shape[:-2])
      call: MatMul
    - types: *summed
      when: x.rank <= 2 and y.rank <= 2 or x.shape[-1] > 0 or any(result.shape == x.shape[-1])
      value: &product "Squeeze(
        MatMul(Expand(x, [min(y.shape[a], 1) if a < y.rank - 2 else 1 for a < y.rank]) if y.rank > 2 else x,
        Unsqueeze(y, [1] if y.rank == 1 else [])), [-1] if y.rank == 1 else [-2] if x.rank == 1 and y.rank > 2 else [])"
    - types: *summed
      call: Where
      args: ["x.shape[-1] > 0", *product, 0]
  # Einsum crashes on an empty axis.
  primitive.einsum:
    types: *summed
    when: all(x.shape > 0) and all(y.shape > 0)
    value: Einsum(x, y, equation=subscripts)
  # Only a fixed size is known to be below a bound, and an attribute must be fixed.
  primitive.conv:
    types: [f32]
    when: all([groups, ...padding] < 2147483648)
    value: Conv(x, weight, strides=strides, pads=[...padding, ...padding], dilations=dilations, group=groups)
    defaults: {strides: 1, pads: 0, dilations: 1, group: 1}
  primitive.cumsum: {types: [f32, f64, i32, i64], value: "CumSum(x, axis)"}
  primitive.softmax:
    types: *floats
    value: Softmax(x, axis=axis)
  # Whether all of it is true. The writer adds the operator that fails.
  primitive.check:
    - when: condition.rank == 0
      value: condition
    - value: ReduceSum(Cast(not condition, to=i64), keepdims=0) == 0
