#include "translator/loops/normalize.h"

#include <array>

#include "hdfg/arithmetic.h"
#include "hdfg/passes/analysis.h"
#include "translator/loops/access.h"

namespace hdfg::loops {
namespace {

void substitute_in(Range& range, const std::map<std::string, Dim>& indices) {
  range.begin = substitute_indices(range.begin, indices);
  range.end = substitute_indices(range.end, indices);
}

Expr renamed(Module& module, const Expr& reduction) {
  std::map<std::string, Dim> names;
  std::vector<Range> ranges = ranges_of(reduction);
  for (Range& range : ranges) {
    substitute_in(range, names);
    const std::string fresh = module.fresh_index(range.index);
    names.insert_or_assign(range.index, Dim::index(fresh));
    range.index = fresh;
  }
  return reduce(reduction->reduction, ranges, substitute_indices(filter_of(reduction), names),
                substitute_indices(body_of(reduction), names));
}

/// A binary search among the items from `first` on. The position is always computed, since it may hold a
/// check.
Expr search(const Expr& position, std::span<const Expr> items, int64_t first) {
  if (items.size() == 1) return items.front();
  const size_t half = items.size() / 2;
  const int64_t middle = first + static_cast<int64_t>(half);
  return select(apply(Op::Less, {position, poly(middle)}), search(position, items.first(half), first),
                search(position, items.subspan(half), middle));
}

Expr without_pick(const Expr& expr) {
  std::vector<Expr> items(expr->args.begin() + 1, expr->args.end());
  if (items.size() == 1) items.push_back(items.front());
  return search(expr->args[0], items, 0);
}

Expr without_power(const Expr& expr) {
  const Expr& base = expr->args[0];
  const auto is_power = [&](int64_t count) {
    return expr->args[1] == constant(integer_scalar(count, expr->type));
  };
  Expr square = apply(Op::Mul, {base, base});
  if (is_power(2)) return square;
  if (is_power(3)) return apply(Op::Mul, {square, base});
  return is_power(4) ? apply(Op::Mul, {square, square}) : expr;
}

Expr plain_reduction(Reduction kind, std::vector<Range> ranges, const Expr& filter, Expr body) {
  Expr nothing = constant(identity(kind, body->type));
  if (has_empty_range(ranges)) return nothing;
  // An infinite complex number times one is NaN.
  if (gives_index(kind) || (kind == Reduction::Prod && is_complex(body->type)))
    return reduce(kind, ranges, filter, body);
  body = select(filter, body, nothing);
  drop_unit_ranges(ranges, std::array{&body});
  return ranges.empty() ? body : reduce(kind, ranges, boolean(true), body);
}

Expr without_mean(const Expr& mean, const Facts& facts) {
  const std::vector<Range> ranges = ranges_of(mean);
  const Expr count = as_bool(filter_of(mean)) == true && is_rectangular(ranges)
                         ? poly(count_of(ranges, facts))
                         : plain_reduction(Reduction::Sum, ranges, filter_of(mean), poly(1));
  return apply(Op::Div, {plain_reduction(Reduction::Sum, ranges, filter_of(mean), body_of(mean)),
                         cast(mean->type, count)});
}

}  // namespace

Expr with_fresh_indices(Module& module, const Expr& root) {
  return rewrite(root,
                 [&](const Expr& expr) { return expr->op == Op::Reduce ? renamed(module, expr) : expr; });
}

Expr normalized(const Expr& root, const Facts& facts) {
  return rewrite(root, [&](const Expr& expr) {
    if (expr->op == Op::Pick) return without_pick(expr);
    if (expr->op == Op::Pow) return without_power(expr);
    if (expr->op != Op::Reduce) return expr;
    if (expr->reduction == Reduction::Mean) return without_mean(expr, facts);
    return plain_reduction(expr->reduction, ranges_of(expr), filter_of(expr), body_of(expr));
  });
}

void drop_unit_ranges(std::vector<Range>& ranges, std::span<Expr* const> exprs) {
  std::map<std::string, Dim> fixed;
  std::vector<Range> kept;
  for (Range& range : ranges) {
    substitute_in(range, fixed);
    if (extent_of(range) == Dim(1)) {
      fixed.emplace(range.index, *as_dim(range.begin));
    } else {
      kept.push_back(std::move(range));
    }
  }
  ranges = std::move(kept);
  for (Expr* expr : exprs) *expr = substitute_indices(*expr, fixed);
}

bool has_empty_range(std::span<const Range> ranges) {
  for (const Range& range : ranges) {
    const std::optional<Dim> extent = extent_of(range);
    if (!extent) return false;
    if (extent->is_constant() && extent->offset() <= 0) return true;
  }
  return false;
}

}  // namespace hdfg::loops
