#include <cmath>

#include "hdfg/arithmetic.h"
#include "hdfg/passes/analysis.h"
#include "hdfg/passes/passes.h"

namespace hdfg {
namespace {

bool is_number(const Expr& expr, int64_t number) {
  return expr == constant(integer_scalar(number, expr->type));
}

/// Adding 0 would turn -0 into 0. A sum starts from 0.
bool is_never_minus_zero(const Expr& value) {
  return is_integer(value->type) || (value->op == Op::Reduce && value->reduction == Reduction::Sum) ||
         (value->op == Op::Add && (is_number(value->args[0], 0) || is_number(value->args[1], 0)));
}

/// Whether `op` with `neutral` gives back every value of `other`, to the bit.
bool changes_nothing(Op op, const Expr& neutral, const Expr& other) {
  if (neutral->op != Op::Const) return false;
  switch (op) {
    case Op::Mul: return is_number(neutral, 1);
    case Op::Add: return is_number(neutral, 0) && is_never_minus_zero(other);
    case Op::Max: return neutral->value == lowest(other->type);
    case Op::Min: return neutral->value == highest(other->type);
    default: return false;
  }
}

/// The inverse of a power of two, unless either is subnormal.
std::optional<Expr> exact_inverse(const Expr& divisor) {
  if (divisor->op != Op::Const || !is_float(divisor->type)) return std::nullopt;
  int exponent = 0;
  constexpr int kLargestExponent = 126;
  if (std::abs(std::frexp(divisor->value.real, &exponent)) != 0.5 || std::abs(exponent) >= kLargestExponent)
    return std::nullopt;
  return constant(real_scalar(1 / divisor->value.real, divisor->type));
}

Expr with_less_arithmetic(const Expr& expr) {
  if (info(expr->op).arity != 2 || (!is_float(expr->type) && !is_integer(expr->type))) return expr;
  const Expr& left = expr->args[0];
  const Expr& right = expr->args[1];
  if (changes_nothing(expr->op, left, right)) return right;
  if (changes_nothing(expr->op, right, left)) return left;
  if (expr->op == Op::Sub && is_number(right, 0)) return left;
  const std::optional<Expr> inverse = expr->op == Op::Div ? exact_inverse(right) : std::nullopt;
  return inverse ? with_less_arithmetic(apply(Op::Mul, {left, *inverse})) : expr;
}

}  // namespace

Program simplify_arithmetic(const Program& program) {
  return rewrite_blocks(program, BlockOrder::OuterFirst,
                        [](Graph&, std::vector<Node>& nodes, const auto&, const Facts&) {
                          for (Node& node : nodes) {
                            if (Equation* equation = node.as<Equation>())
                              equation->value = rewrite(equation->value, with_less_arithmetic);
                          }
                        });
}

}  // namespace hdfg
