#include "translator/loops/access.h"

#include <algorithm>

#include "hdfg/passes/analysis.h"

namespace hdfg::loops {
namespace {

/// Whether a step of `outer` moves `dim` as far as all the steps of `inner` do.
bool runs_on(const Dim& dim, const Range& outer, const Range& inner) {
  const std::optional<Linear> slow = linear_in_index(dim, outer.index);
  const std::optional<Linear> fast = linear_in_index(dim, inner.index);
  return slow && fast && !mentions_index(fast->slope, outer.index) &&
         slow->slope == fast->slope * *extent_of(inner);
}

bool runs_on(const Module& module, const Expr& root, const Range& outer, const Range& inner,
             std::set<const Expr::Node*>& seen) {
  if (!seen.insert(root.id()).second) return true;
  const auto holds_for = [&](const Expr& expr) { return runs_on(module, expr, outer, inner, seen); };
  if (root->op == Op::Poly) return runs_on(root->poly, outer, inner);
  if (root->op != Op::Read || root->slot < 0) return std::ranges::all_of(root->args, holds_for);
  const Offset offset = offset_of(module, root);
  return runs_on(offset.fixed, outer, inner) &&
         std::ranges::all_of(offset.from_data, [&](const auto& part) { return holds_for(part.first); });
}

/// A number by which an offset in `root` divides `index`.
std::optional<int64_t> divisor_of(const Module& module, const Expr& root, const std::string& index) {
  std::optional<int64_t> divisor;
  const auto note = [&](const Atom& atom) {
    if ((atom.kind == Atom::Kind::FloorDiv || atom.kind == Atom::Kind::Mod) &&
        atom.left == Dim::index(index) && atom.right.constant().value_or(0) > 1) {
      divisor = atom.right.offset();
    }
    return std::nullopt;
  };
  visit(root, [&](const Expr& expr) {
    if (expr->op == Op::Read && expr->slot >= 0)
      static_cast<void>(substitute(offset_of(module, expr).fixed, note));
  });
  return divisor;
}

}  // namespace

Offset offset_of(const Module& module, const Expr& access) {
  const Shape& shape = module.buffer(access->slot).shape;
  Offset offset;
  Dim stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride = stride * shape[axis]) {
    if (const std::optional<Dim> subscript = as_dim(access->args[axis])) {
      offset.fixed = offset.fixed + *subscript * stride;
    } else {
      offset.from_data.emplace(offset.from_data.begin(), access->args[axis], stride);
    }
  }
  const Dim by_quotients = substitute(offset.fixed, [](const Atom& atom) -> std::optional<Dim> {
    if (atom.kind != Atom::Kind::Mod || !has_indices(atom.left)) return std::nullopt;
    return atom.left - atom.right * floor_div(atom.left, atom.right);
  });
  if (by_quotients.terms().size() < offset.fixed.terms().size()) offset.fixed = by_quotients;
  return offset;
}

std::optional<Dim> stride_along(const Module& module, const Expr& access, const std::string& index) {
  const Offset offset = offset_of(module, access);
  if (std::ranges::any_of(offset.from_data, [&](const auto& part) { return uses_index(part.first, index); }))
    return std::nullopt;
  const std::optional<Linear> parts = linear_in_index(offset.fixed, index);
  return parts ? std::optional(parts->slope) : std::nullopt;
}

bool merge_last_two(const Module& module, std::vector<Range>& ranges, std::span<Expr* const> exprs,
                    const Facts& facts) {
  if (ranges.size() < 2) return false;
  const std::span<const Range> both = std::span(ranges).last(2);
  std::set<const Expr::Node*> seen;
  if (!is_rectangular(both) || !std::ranges::all_of(exprs, [&](const Expr* expr) {
        return runs_on(module, *expr, both[0], both[1], seen);
      })) {
    return false;
  }
  for (Expr* expr : exprs) *expr = substitute_indices(*expr, {{both[0].index, *as_dim(both[0].begin)}});
  Range merged{both[1].index, both[1].begin, poly(*as_dim(both[1].begin) + count_of(both, facts))};
  ranges.pop_back();
  ranges.back() = std::move(merged);
  return true;
}

bool split_divided_range(Module& module, std::vector<Range>& ranges, std::span<Expr* const> exprs,
                         const Facts& facts) {
  const Range whole = ranges.back();
  if (!is_rectangular(ranges) || as_dim(whole.begin) != Dim(0)) return false;
  for (const Expr* divided : exprs) {
    const std::optional<int64_t> divisor = divisor_of(module, *divided, whole.index);
    const std::optional<Dim> count = divisor ? exact_div(*extent_of(whole), *divisor) : std::nullopt;
    if (!count) continue;
    const Range group{module.fresh_index("group"), poly(0), poly(*count)};
    const Range member{module.fresh_index(stem_of(whole.index)), poly(0), poly(*divisor)};
    ranges.back() = group;
    ranges.push_back(member);
    const Dim index = Dim::index(group.index) * *divisor + Dim::index(member.index);
    for (Expr* expr : exprs)
      *expr = simplify_in_context(substitute_indices(*expr, {{whole.index, index}}),
                                  Context{facts}.inside(ranges));
    return true;
  }
  return false;
}

Dim count_of(std::span<const Range> ranges, const Facts& facts) {
  Dim count = 1;
  for (const Range& range : ranges) {
    const Dim extent = *extent_of(range);
    count = count * (facts.proves_nonnegative(extent) ? extent : max(extent, 0));
  }
  return count;
}

std::optional<Dim> extreme_of(Dim dim, std::span<const Range> ranges, Extreme which, const Facts& facts) {
  for (auto range = ranges.rbegin(); range != ranges.rend(); ++range) {
    if (!mentions_index(dim, range->index)) continue;
    const std::optional<Linear> parts = linear_in_index(dim, range->index);
    if (!parts || !extent_of(*range) || has_indices(parts->slope)) return std::nullopt;
    const bool rises = facts.proves_nonnegative(parts->slope);
    if (!rises && !facts.proves_nonnegative(-parts->slope)) return std::nullopt;
    const Dim worst = rises == (which == Extreme::Least) ? *as_dim(range->begin) : *as_dim(range->end) - 1;
    dim = parts->slope * worst + parts->rest;
  }
  return dim;
}

bool can_be_innermost(std::span<const Range> ranges, size_t position) {
  const std::string& index = ranges[position].index;
  return std::ranges::none_of(ranges.subspan(position + 1), [&](const Range& later) {
    // Bounds that read data could fail, and so must be read only where the design reads them.
    return !extent_of(later) || !extent_of(ranges[position]) || uses_index(later.begin, index) ||
           uses_index(later.end, index);
  });
}

std::vector<Range> with_innermost(std::vector<Range> ranges, size_t position) {
  const auto moved = ranges.begin() + static_cast<ptrdiff_t>(position);
  std::rotate(moved, moved + 1, ranges.end());
  return ranges;
}

}  // namespace hdfg::loops
