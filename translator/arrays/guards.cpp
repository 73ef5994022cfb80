#include "translator/arrays/guards.h"

#include <cmath>

namespace hdfg::arrays {
namespace {

/// Operations on operands of one integer type. Each is a statement, since the order of the nodes must not
/// depend on the order in which a compiler evaluates arguments.
class IntegerGuards {
 public:
  IntegerGuards(Builder& builder, ValueId x, ValueId y)
      : builder_(builder), x_(x), y_(y), type_(builder.type(x)), is_signed_(hdfg::info(type_).is_signed) {}

  ValueId divide(Op op) {
    ValueId is_odd = with(Op::Equal, y_, 0);
    if (is_signed_) is_odd = builder_.apply(Op::Or, {is_odd, with(Op::Equal, y_, -1)});
    const ValueId result = builder_.apply(op, {x_, unless(is_odd, y_, 1)});
    if (op == Op::Mod || is_never(is_odd)) return result;
    // Dividing by 0 or by -1 gives what multiplying does.
    return builder_.where(is_odd, builder_.apply(Op::Mul, {x_, y_}), result);
  }

  ValueId shift(Op op) {
    const int width = hdfg::info(type_).bits;
    ValueId is_long = with(Op::GreaterEqual, y_, width);
    if (is_signed_) is_long = builder_.apply(Op::Or, {is_long, with(Op::Less, y_, 0)});
    const ValueId result = builder_.apply(op, {x_, unless(is_long, y_, width - 1)});
    return op == Op::ShiftRight && is_signed_ ? result : unless(is_long, result, 0);
  }

  ValueId power() {
    const ValueId is_inverse = is_signed_ ? with(Op::Less, y_, 0) : builder_.integer(0, DType::Bool);
    if (is_never(is_inverse)) return builder_.apply(Op::Pow, {x_, y_});
    const ValueId exponent = builder_.where(is_inverse, with(Op::BitAnd, y_, 1), y_);
    const ValueId is_fraction = with(Op::NotEqual, builder_.apply(Op::Abs, {x_}), 1);
    const ValueId is_zero = builder_.apply(Op::And, {is_inverse, is_fraction});
    return unless(is_zero, builder_.apply(Op::Pow, {x_, exponent}), 0);
  }

 private:
  ValueId with(Op op, ValueId x, int64_t y) { return builder_.apply(op, {x, builder_.integer(y, type_)}); }
  ValueId unless(ValueId condition, ValueId x, int64_t instead) {
    return builder_.where(condition, builder_.integer(instead, type_), x);
  }
  [[nodiscard]] bool is_never(ValueId condition) const {
    return builder_.uniform(condition) == Scalar{DType::Bool};
  }

  Builder& builder_;
  ValueId x_;
  ValueId y_;
  DType type_;
  bool is_signed_;
};

ValueId saturate(Builder& builder, DType type, ValueId x) {
  const DType real = builder.type(x);
  const auto number = [&](double value) { return builder.scalar(real_scalar(value, real)); };
  const double past = std::ldexp(1.0, hdfg::info(type).bits - (hdfg::info(type).is_signed ? 1 : 0));
  // The greatest whole number of the float type that the integer type holds.
  const double top = std::floor(real == DType::F32 ? std::nextafter(static_cast<float>(past), 0.0F)
                                                   : std::nextafter(past, 0.0));
  const ValueId raised = builder.apply(Op::Max, {x, number(hdfg::info(type).is_signed ? -past : 0)});
  const ValueId inside = builder.apply(Op::Min, {raised, number(top)});
  const ValueId is_nan = builder.apply(Op::IsNan, {x});
  const ValueId result = builder.cast(type, builder.where(is_nan, number(0), inside));
  if (past - top == 1) return result;
  const ValueId is_past = builder.apply(Op::Greater, {x, number(top)});
  return builder.where(is_past, builder.scalar(highest(type)), result);
}

}  // namespace

ValueId apply_guarded(Builder& builder, Op op, const Values& operands) {
  if (!is_integer(builder.type(operands[0]))) return builder.apply(op, operands);
  IntegerGuards guards(builder, operands.front(), operands.back());
  switch (op) {
    case Op::FloorDiv:
    case Op::Mod: return guards.divide(op);
    case Op::ShiftLeft:
    case Op::ShiftRight: return guards.shift(op);
    case Op::Pow: return guards.power();
    default: return builder.apply(op, operands);
  }
}

ValueId cast_guarded(Builder& builder, DType type, ValueId x) {
  const DType from = builder.type(x);
  if (from == type || builder.uniform(x)) return builder.cast(type, x);
  if (is_complex(from) && !is_complex(type) && type != DType::Bool)
    return cast_guarded(builder, type, builder.apply(Op::Real, {x}));
  if (type != DType::Bool && !(is_float(from) && is_integer(type))) return builder.cast(type, x);
  const ValueId wide = builder.cast(hdfg::info(from).computed_in, x);
  if (type == DType::Bool) return builder.apply(Op::NotEqual, {wide, builder.integer(0, builder.type(wide))});
  return saturate(builder, type, wide);
}

}  // namespace hdfg::arrays
