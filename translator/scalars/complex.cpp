// Complex numbers as pairs of cells.
#include <array>

#include "hdfg/arithmetic.h"
#include "translator/scalars/cells.h"

namespace hdfg::scalars {
namespace {

Number times(Cells& cells, Number a, Number b) {
  const auto product = [&](CellId x, CellId y) { return cells.apply(Op::Mul, x, y); };
  // Braces fix the order in which the cells are made.
  const std::array parts{product(a.real, b.real), product(a.imag, b.imag), product(a.real, b.imag),
                         product(a.imag, b.real)};
  return {cells.apply(Op::Sub, parts[0], parts[1]), cells.apply(Op::Add, parts[2], parts[3])};
}

Number conjugate(Cells& cells, Number a) { return {a.real, cells.apply(Op::Neg, a.imag)}; }

CellId squared_length(Cells& cells, Number a) { return times(cells, a, conjugate(cells, a)).real; }

Number whole_power(Cells& cells, DType type, Number base, Number exponent) {
  constexpr int kLargestMultiplied = 64;
  Number result = constant_number(cells, complex_scalar(1, 0, type));
  for (int count = 0; count <= kLargestMultiplied && cells.equals(exponent.imag, 0); ++count) {
    if (cells.equals(exponent.real, count)) return result;
    result = times(cells, result, base);
  }
  throw Error({}, "in hardware, the power of a complex number must be a whole constant from 0 to {}",
              kLargestMultiplied);
}

}  // namespace

Number constant_number(Cells& cells, const Scalar& value) {
  if (!is_complex(value.type)) return {cells.constant(value)};
  return {cells.number(value.real, real_type(value.type)), cells.number(value.imag, real_type(value.type))};
}

Number cast_number(Cells& cells, DType type, Number operand) {
  const CellId real = cells.cast(real_type(type), operand.real);
  if (type == DType::Bool && operand.imag != kNone)
    return {cells.apply(Op::Or, real, cells.cast(type, operand.imag))};
  if (!is_complex(type)) return {real};
  return {real, operand.imag == kNone ? cells.number(0, real_type(type))
                                      : cells.cast(real_type(type), operand.imag)};
}

Number select_number(Cells& cells, CellId condition, Number then, Number otherwise) {
  return {cells.select(condition, then.real, otherwise.real),
          then.imag == kNone ? kNone : cells.select(condition, then.imag, otherwise.imag)};
}

Number apply_to_numbers(Cells& cells, Op op, DType type, Number a, Number b) {
  if (op == Op::Complex) return {a.real, b.real};
  const bool is_unary = info(op).arity == 1;
  if (!is_complex(type)) return {cells.apply(op, a.real, is_unary ? kNone : b.real)};
  if (is_unary) b = a;
  if (cells.is_constant(a.real) && cells.is_constant(a.imag) && cells.is_constant(b.real) &&
      cells.is_constant(b.imag)) {
    const std::array values{complex_scalar(cells[a.real].value.real, cells[a.imag].value.real, type),
                            complex_scalar(cells[b.real].value.real, cells[b.imag].value.real, type)};
    return constant_number(cells, evaluate(op, std::span(values).first(is_unary ? 1 : 2)));
  }
  const auto on_parts = [&] {
    return Number{cells.apply(op, a.real, is_unary ? kNone : b.real),
                  cells.apply(op, a.imag, is_unary ? kNone : b.imag)};
  };
  switch (op) {
    case Op::Add:
    case Op::Sub:
    case Op::Neg: return on_parts();
    case Op::Equal:
    case Op::NotEqual:
    case Op::IsNan:
    case Op::IsInf: {
      const Number parts = on_parts();
      return {cells.apply(op == Op::Equal ? Op::And : Op::Or, parts.real, parts.imag)};
    }
    case Op::Mul: return times(cells, a, b);
    case Op::Div: {
      const bool is_by_real = cells.equals(b.imag, 0);
      const Number above = is_by_real ? a : times(cells, a, conjugate(cells, b));
      const CellId below = is_by_real ? b.real : squared_length(cells, b);
      return {cells.apply(Op::Div, above.real, below), cells.apply(Op::Div, above.imag, below)};
    }
    case Op::Real: return {a.real};
    case Op::Imag: return {a.imag};
    case Op::Conj: return conjugate(cells, a);
    case Op::Abs: return {cells.apply(Op::Sqrt, squared_length(cells, a))};
    case Op::Pow: return whole_power(cells, type, a, b);
    case Op::Exp: {
      const Number length{cells.apply(Op::Exp, a.real), cells.number(0, real_type(type))};
      return times(cells, length, {cells.apply(Op::Cos, a.imag), cells.apply(Op::Sin, a.imag)});
    }
    case Op::Log:
      return {cells.apply(Op::Log, apply_to_numbers(cells, Op::Abs, type, a, a).real),
              cells.apply(Op::Atan2, a.imag, a.real)};
    default:
      throw Error({}, "hardware has no '{}' of a complex number; write it with real and imag", info(op).name);
  }
}

Number tree_of_numbers(Cells& cells, Op op, DType type, std::vector<Number> terms) {
  if (is_complex(type) && op == Op::Mul) {
    for (size_t n = 0; n + 1 < terms.size(); n += 2) terms.push_back(times(cells, terms[n], terms[n + 1]));
    return terms.back();
  }
  const auto tree_of = [&](CellId Number::*part) {
    std::vector<CellId> parts;
    parts.reserve(terms.size());
    for (const Number& term : terms) parts.push_back(term.*part);
    return cells.tree(op, parts);
  };
  return {tree_of(&Number::real), is_complex(type) ? tree_of(&Number::imag) : kNone};
}

}  // namespace hdfg::scalars
