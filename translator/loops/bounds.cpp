#include "translator/loops/bounds.h"

#include <algorithm>

#include "hdfg/passes/analysis.h"
#include "translator/loops/access.h"

namespace hdfg::loops {
namespace {

/// `low` and `high` are inside the axis, or one of `ranges` is empty.
Expr extremes_fit(const Dim& low, const Dim& high, const Expr& size, std::span<const Range> ranges,
                  const Facts& facts) {
  const auto settled = [&](const Expr& condition) {
    const std::optional<bool> known = facts.decide(condition);
    return known ? boolean(*known) : condition;
  };
  Expr fits = apply(Op::And, {settled(apply(Op::GreaterEqual, {poly(low), poly(0)})),
                              settled(apply(Op::Less, {poly(high), size}))});
  for (const Range& range : ranges)
    fits = apply(Op::Or, {settled(apply(Op::LessEqual, {range.end, range.begin})), fits});
  return fits;
}

}  // namespace

bool has_checks(const Expr& root) {
  bool found = false;
  visit(root, [&](const Expr& expr) { found = found || is_check(expr); });
  return found;
}

Expr is_within(const Expr& subscript, const Expr& size) {
  return apply(Op::And, {apply(Op::GreaterEqual, {subscript, poly(0)}), apply(Op::Less, {subscript, size})});
}

Expr with_checks(const Module& module, const Expr& root, const Facts& facts, const FailureFor& failure_for) {
  return rewrite_in_context(root, {facts}, [&](const Expr& expr, const Context& there) {
    if (expr->op != Op::Read && expr->op != Op::Pick) return expr;
    const bool is_list = expr->op == Op::Pick;
    const Shape shape = is_list ? Shape{std::ssize(expr->args) - 1} : module.buffer(expr->slot).shape;
    std::vector<Expr> args = expr->args;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (there.facts.proves_within(args[axis], shape[axis])) continue;
      const int failure = failure_for(is_list ? kNone : expr->slot);
      if (failure != kNone) args[axis] = read(-1 - failure, DType::I64, {args[axis], poly(shape[axis])});
    }
    return with_args(expr, std::move(args));
  });
}

Body hoist_checks(std::span<const Range> ranges, std::span<Expr* const> exprs, const Facts& facts) {
  Body tests;
  const auto hoist = [&](const Expr& expr, const Context& there) {
    if (!is_check(expr) || there.is_conditional || !is_rectangular(there.ranges)) return expr;
    const std::optional<Dim> subscript = as_dim(expr->args[0]);
    const std::optional<Dim> low =
        subscript ? extreme_of(*subscript, there.ranges, Extreme::Least, facts) : std::nullopt;
    if (!low) return expr;
    const Dim high = *extreme_of(*subscript, there.ranges, Extreme::Greatest, facts);
    Require test{extremes_fit(*low, high, expr->args[1], there.ranges, facts), failure_of(expr)};
    const auto is_same = [&](const Statement& other) {
      return other.as<Require>()->condition == test.condition;
    };
    if (as_bool(test.condition) != true && std::ranges::none_of(tests, is_same))
      tests.push_back({std::move(test)});
    return expr->args[0];
  };
  for (Expr* expr : exprs) {
    if (has_checks(*expr)) *expr = rewrite_in_context(*expr, Context{facts}.inside(ranges), hoist);
  }
  return tests;
}

bool is_safe(const Module& module, const Expr& root, const Facts& facts) {
  if (has_checks(root)) return false;
  bool safe = true;
  visit_accesses(root, facts, [&](const Expr& access, const Facts& there) {
    const Buffer& buffer = module.buffer(access->slot);
    if (!safe || buffer.storage == Storage::Sums || proves_inside(access->args, buffer.shape, there)) return;
    const Offset offset = offset_of(module, access);
    safe = offset.from_data.empty() && there.proves_within(poly(offset.fixed), product(buffer.shape));
  });
  return safe;
}

}  // namespace hdfg::loops
