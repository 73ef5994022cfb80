// Rewrites that do an operation in another type.
#include <limits>

#include "translator/legalize/rewrites.h"

namespace hdfg::legalization {
namespace {

/// The bits of a value that a type keeps, the sign aside.
int digits_of(DType type) {
  switch (real_type(type)) {
    case DType::Bool: return 1;
    case DType::BF16: return 8;
    case DType::F16: return 11;
    case DType::F32: return std::numeric_limits<float>::digits;
    case DType::F64: return std::numeric_limits<double>::digits;
    default: return info(type).bits - (info(type).is_signed ? 1 : 0);
  }
}

/// Whether an integer converts to `other` and back unchanged.
bool keeps_bits(DType other, DType type) {
  return is_integer(other) && is_integer(type) && info(other).bits >= info(type).bits;
}

bool is_equality(const Site& site) {
  return site.operation.op == Op::Equal || site.operation.op == Op::NotEqual;
}

/// The low bits of its result follow from the low bits of its operands.
bool is_modular(const Site& site) {
  switch (site.operation.primitive) {
    case Primitive::Elementwise:
      return (site.operation.op >= Op::BitOr && site.operation.op <= Op::Mul &&
              site.operation.op != Op::ShiftRight) ||
             site.operation.op == Op::Neg;
    case Primitive::Sum:
    case Primitive::Prod:
    case Primitive::ScatterAdd:
    case Primitive::ScatterMul:
    case Primitive::MatMul:
    case Primitive::Einsum:
    case Primitive::Conv: return true;
    default: return false;
  }
}

/// Its result follows from the order of its operands.
bool is_about_order(const Site& site) {
  switch (site.operation.primitive) {
    case Primitive::Elementwise:
      return is_comparison(site.operation.op) || site.operation.op == Op::Min || site.operation.op == Op::Max;
    case Primitive::Max:
    case Primitive::Min:
    case Primitive::ArgMax:
    case Primitive::ArgMin:
    case Primitive::ScatterMax:
    case Primitive::ScatterMin: return true;
    default: return false;
  }
}

/// The extreme of no integers is that of their type, so it changes with the type.
bool may_give_limit(const Site& site) {
  if (!site.is(Primitive::Max) && !site.is(Primitive::Min)) return false;
  for (const int64_t axis : site.operation.axes) {
    if (may_be_zero(site.size(site.x(), axis))) return true;
  }
  return false;
}

bool is_exact_in(const Site& site, DType other) {
  const DType type = site.type;
  const Op op = site.operation.op;
  if (is_move(site.operation.primitive) || is_equality(site))
    return holds(other, type) || keeps_bits(other, type);
  if (type == DType::Bool) return op >= Op::BitOr && op <= Op::BitAnd && is_integer(other);
  if (!is_integer(type)) return holds(other, type);
  if (is_modular(site)) return keeps_bits(other, type);
  if (is_about_order(site)) return holds(other, type) && !may_give_limit(site);
  if (!site.is(Primitive::Elementwise) || op == Op::Clz || (op == Op::Popcount && info(type).is_signed))
    return false;
  return is_integer(other) && holds(other, type);
}

bool is_exact_step(DType from, DType middle, DType to) {
  if (middle == to) return false;
  // The interpreter takes this way too.
  if (middle == DType::F64 && info(to).computed_in != to) return true;
  if (is_integer(from) && is_integer(to))
    return is_integer(middle) && (holds(middle, from) || keeps_bits(middle, to));
  return holds(middle, from) || (is_integer(middle) && is_integer(to) && holds(middle, to));
}

/// Whether that input holds elements, and is no condition or index.
bool is_element_input(const Site& site, size_t input) {
  if (site.is(Primitive::Where)) return input > 0;
  if (site.is(Primitive::Take) || site.is(Primitive::Gather)) return input == 0;
  return !is_scatter(site.operation.primitive) || input != 1;
}

/// Whether the result is a test or a position, whose type is the same for any operands.
bool gives_no_elements(const Site& site) {
  if (site.is(Primitive::Elementwise)) return info(site.operation.op).result == OpInfo::Result::Bool;
  return site.is(Primitive::ArgMax) || site.is(Primitive::ArgMin);
}

/// The same operation on elements that `change` has turned into `type`.
ValueId on_changed(const Site& site, DType type, const Scalar& fill,
                   const std::function<ValueId(ValueId)>& change) {
  Values inputs = site.inputs;
  for (size_t n = 0; n < inputs.size(); ++n) {
    if (is_element_input(site, n)) inputs[n] = change(inputs[n]);
  }
  if (site.is(Primitive::Elementwise)) return site.b.apply(site.operation.op, inputs);
  Operation operation = site.operation;
  if (site.is(Primitive::Full) || site.is(Primitive::Pad)) operation.value = fill;
  return site.b.add(operation, inputs,
                    {gives_no_elements(site) ? site.result.type : type, site.result.shape});
}

ValueId complex_product(const Site& site) {
  Builder& b = site.b;
  const auto product = [&](Op left, Op right) {
    return b.add(site.operation, {b.apply(left, {site.x()}), b.apply(right, {site.y()})},
                 {real_type(site.type), site.result.shape});
  };
  const ValueId real = b.apply(Op::Sub, {product(Op::Real, Op::Real), product(Op::Imag, Op::Imag)});
  const ValueId imag = b.apply(Op::Add, {product(Op::Real, Op::Imag), product(Op::Imag, Op::Real)});
  return b.apply(Op::Complex, {real, imag});
}

}  // namespace

bool is_move(Primitive primitive) {
  return primitive == Primitive::Where || (primitive >= Primitive::Full && primitive <= Primitive::Scatter);
}

bool holds(DType wide, DType narrow) {
  if (is_complex(wide) != is_complex(narrow) || family_of(wide) < family_of(narrow)) return false;
  if (!is_discrete(narrow)) return wide == narrow || info(wide).bits > info(narrow).bits;
  return digits_of(wide) >= digits_of(narrow) && (info(wide).is_signed || !info(narrow).is_signed);
}

ValueId in_other_type(const Site& site, DType other) {
  Builder& b = site.b;
  if (other == site.type) return kNone;
  if (site.is(Primitive::Cast)) {
    if (!is_exact_step(site.type, other, site.result.type)) return kNone;
    return b.cast(site.result.type, b.cast(other, site.x()));
  }
  if (!is_exact_in(site, other)) return kNone;
  const ValueId result = on_changed(site, other, convert(site.operation.value, other),
                                    [&](ValueId x) { return b.cast(other, x); });
  if (site.result.type != DType::Bool || b.type(result) == DType::Bool)
    return b.cast(site.result.type, result);
  return b.apply(Op::NotEqual, {result, b.integer(0, other)});
}

/// With its top bit flipped and read as signed, a `u64` keeps its order.
ValueId order_with_flipped_sign(const Site& site) {
  if (site.type != DType::U64 || !is_about_order(site)) return kNone;
  Builder& b = site.b;
  const auto flipped = [&](ValueId x) { return b.apply(Op::BitXor, {x, b.scalar(lowest(DType::I64))}); };
  const ValueId result =
      on_changed(site, DType::I64, {}, [&](ValueId x) { return flipped(b.cast(DType::I64, x)); });
  return gives_no_elements(site) ? result : b.cast(DType::U64, flipped(result));
}

ValueId cast_by_choice(const Site& site) {
  if (!site.is(Primitive::Cast) || site.type != DType::Bool) return kNone;
  return site.b.where(site.x(), site.b.integer(1, site.result.type), site.b.integer(0, site.result.type));
}

ValueId by_complex_parts(const Site& site) {
  if (!is_complex(site.result.type)) return kNone;
  if (site.is(Primitive::MatMul) || site.is(Primitive::Einsum) || site.is(Primitive::Conv))
    return complex_product(site);
  const bool is_linear = is_move(site.operation.primitive) || site.is(Primitive::Sum) ||
                         site.is(Primitive::Mean) || site.is(Primitive::ScatterAdd);
  if (!is_linear && !site.is(Primitive::Cast)) return kNone;
  Builder& b = site.b;
  const DType real = real_type(site.result.type);
  if (!is_complex(site.type)) return b.apply(Op::Complex, {b.cast(real, site.x()), b.integer(0, real)});
  const auto part = [&](Op op, double fill) {
    if (site.is(Primitive::Cast)) return b.cast(real, b.apply(op, {site.x()}));
    return on_changed(site, real, real_scalar(fill, real), [&](ValueId x) { return b.apply(op, {x}); });
  };
  const Scalar& fill = site.operation.value;
  return b.apply(Op::Complex, {part(Op::Real, fill.real), part(Op::Imag, fill.imag)});
}

/// For the known exponents that the interpreter multiplies out too.
ValueId power_by_products(const Site& site) {
  constexpr int64_t kLargestComplex = 100;
  Builder& b = site.b;
  if (site.operation.op != Op::Pow || !b.uniform(site.y())) return kNone;
  const Scalar exponent = *b.uniform(site.y());
  int64_t count = convert(exponent, DType::I64).integer;
  const int64_t largest = is_float(site.type) ? 2 : kLargestComplex;
  if (count < 1 || count > largest || integer_scalar(count, site.type) != exponent) return kNone;
  ValueId result = kNone;
  for (ValueId square = site.x(); count != 0; count /= 2) {
    if (count % 2 != 0) result = result == kNone ? square : b.apply(Op::Mul, {result, square});
    if (count > 1) square = b.apply(Op::Mul, {square, square});
  }
  return b.broadcast(result, site.result.shape);
}

}  // namespace hdfg::legalization
