doc: Standalone C++17 with explicit vectors and OpenMP. `rt` is the run-time header that is written beside it.
writer: cpp

types:
  bool: bool
  i8: int8_t
  i16: int16_t
  i32: int32_t
  i64: int64_t
  u8: uint8_t
  u16: uint16_t
  u32: uint32_t
  u64: uint64_t
  f16: {name: "rt::Half", interface: uint16_t}
  bf16: {name: "rt::BFloat16", interface: uint16_t}
  f32: float
  f64: double
  c64: {name: "rt::Complex<float>", interface: float}
  c128: {name: "rt::Complex<double>", interface: double}

# C++ leaves signed overflow undefined, and widens narrow integers; there, a call keeps the design's meaning.
x-wrapping: &wrapping [u32, u64, float, complex]
x-wide: &wide [i32, i64, u32, u64]

ops:
  or: {operator: "||", vectors: true}
  and: {operator: "&&", vectors: true}
  not: {operator: "!", vectors: true}
  equal: {operator: "==", vectors: true}
  not_equal: {operator: "!=", vectors: true}
  less: {operator: "<", vectors: true}
  less_equal: {operator: "<=", vectors: true}
  greater: {operator: ">", vectors: true}
  greater_equal: {operator: ">=", vectors: true}
  bit_or:
    - {types: *wide, operator: "|", vectors: true}
    - {call: "rt::bit_or", vectors: true}
  bit_xor:
    - {types: *wide, operator: "^", vectors: true}
    - {call: "rt::bit_xor", vectors: true}
  bit_and:
    - {types: *wide, operator: "&", vectors: true}
    - {call: "rt::bit_and", vectors: true}
  bit_not:
    - {types: *wide, operator: "~", vectors: true}
    - {call: "rt::bit_not", vectors: true}
  add:
    - {types: *wrapping, operator: "+", vectors: true}
    - {call: "rt::add", vectors: true}
  sub:
    - {types: *wrapping, operator: "-", vectors: true}
    - {call: "rt::sub", vectors: true}
  mul:
    - {types: *wrapping, operator: "*", vectors: true}
    - {call: "rt::mul", vectors: true}
  neg:
    - {types: *wrapping, operator: "-", vectors: true}
    - {call: "rt::neg", vectors: true}
  div: {operator: "/", vectors: true}
  shift_left: {call: "rt::shift_left", vectors: true}
  shift_right: {call: "rt::shift_right", vectors: true}
  min: {call: "rt::min", vectors: true}
  max: {call: "rt::max", vectors: true}
  abs: {call: "rt::abs", vectors: true}
  sign: {call: "rt::sign", vectors: true}
  floor: {call: "rt::floor", vectors: true}
  ceil: {call: "rt::ceil", vectors: true}
  round: {call: "rt::round", vectors: true}
  sqrt: {call: "rt::sqrt", vectors: true}
  rsqrt: {call: "rt::rsqrt", vectors: true}
  exp: {call: "rt::exp", vectors: true}
  log: {call: "rt::log", vectors: true}
  tanh: {call: "rt::tanh", vectors: true}
  erf: {call: "rt::erf", vectors: true}
  isnan: {call: "rt::isnan", vectors: true}
  isinf: {call: "rt::isinf", vectors: true}
  floor_div: {call: "rt::floor_div"}
  mod: {call: "rt::mod"}
  pow: {call: "rt::pow"}
  expm1: {call: "rt::expm1"}
  log2: {call: "rt::log2"}
  log1p: {call: "rt::log1p"}
  sin: {call: "rt::sin"}
  cos: {call: "rt::cos"}
  tan: {call: "rt::tan"}
  asin: {call: "rt::asin"}
  acos: {call: "rt::acos"}
  atan: {call: "rt::atan"}
  atan2: {call: "rt::atan2"}
  sinh: {call: "rt::sinh"}
  cosh: {call: "rt::cosh"}
  real: {call: "rt::real"}
  imag: {call: "rt::imag"}
  conj: {call: "rt::conj"}
  complex: {call: "rt::complex"}
  popcount: {call: "rt::popcount"}
  clz: {call: "rt::clz"}

# Along a vector loop. Elsewhere a reduction is a plain loop around the operation that joins its terms.
reductions:
  sum: {call: "rt::sum_lanes"}
  prod: {call: "rt::prod_lanes"}
  max: {call: "rt::max_lanes"}
  min: {call: "rt::min_lanes"}
