// Ranges as axes, and axes as loops.
#include <algorithm>

#include "hdfg/passes/analysis.h"
#include "translator/arrays/lowerer.h"

namespace hdfg::arrays {
namespace {

using Side = Space::Side;

/// No name of the language holds it outside backquotes, and a count follows it.
constexpr char kAxisMark = '\'';

std::string index_of(const std::string& axis) { return axis.substr(0, axis.rfind(kAxisMark)); }

/// The indices from `first`, `count` of them, which include those of a range.
struct Box {
  Dim first;
  Dim count;
};

std::optional<Box> box_around(const Range& range, const std::optional<Dim>& home, const Space& space) {
  const std::optional<Dim> extent = extent_of(range);
  if (!extent) return std::nullopt;
  const Dim begin = *as_dim(range.begin);
  if (!has_indices(*extent)) return Box{begin, space.clamped(*extent)};
  const std::optional<Dim> first = space.bound(begin, Side::Least);
  const std::optional<Dim> end = space.bound(*as_dim(range.end), Side::Greatest);
  const std::optional<Dim> longest = space.bound(*extent, Side::Greatest);
  if (!first || !end) return longest ? std::optional(Box{begin, space.clamped(*longest)}) : std::nullopt;
  const Dim width = *end - *first;
  if (longest && longest->is_constant() && (!width.is_constant() || 2 * longest->offset() < width.offset()))
    return Box{begin, space.clamped(*longest)};
  // A triangle takes whole rows, which need no slicing.
  constexpr int64_t kMostSpare = 2;
  const Facts& facts = space.everywhere();
  if (home && facts.proves_nonnegative(*first) && facts.proves_nonnegative(*home - *end) &&
      facts.proves_nonnegative(width + kMostSpare - *home)) {
    return Box{0, *home};
  }
  return Box{*first, space.clamped(width)};
}

/// A divisor by which `//` or `%` cuts the axis into equal parts.
std::optional<Dim> divisor_in(const Dim& dim, const Axis& axis) {
  for (const Monomial& term : dim.terms()) {
    for (const Atom& atom : term.factors) {
      if (atom.is_name()) continue;
      const bool divides = atom.kind == Atom::Kind::FloorDiv || atom.kind == Atom::Kind::Mod;
      if (divides && atom.left == Dim::index(axis.name) && !has_indices(atom.right) &&
          atom.right != axis.count && Facts().proves_nonnegative(atom.right) && atom.right != 0 &&
          atom.right != 1 && exact_div(axis.count, atom.right)) {
        return atom.right;
      }
      if (std::optional<Dim> inner = divisor_in(atom.left, axis)) return inner;
    }
  }
  return std::nullopt;
}

std::optional<Dim> divisor_in(const Nest& nest, const Axis& axis) {
  std::optional<Dim> divisor;
  const auto search = [&](const Expr& subscript) {
    if (!divisor) divisor = divisor_in(subscript->poly, axis);
  };
  std::ranges::for_each(nest.target, search);
  visit(nest.value, [&](const Expr& expr) {
    if (expr->op == Op::Read) std::ranges::for_each(expr->args, search);
  });
  return divisor;
}

void simplify(Nest& nest, const Space& space) {
  const Context inside{space.with_axes(nest.axes).everywhere()};
  nest.replace([&](const Expr& expr) { return simplify_in_context(expr, inside); });
  std::erase_if(nest.conditions, [](const Expr& condition) { return as_bool(condition) == true; });
}

}  // namespace

void Nest::replace(const std::function<Expr(const Expr&)>& replacement) {
  for (Expr& condition : conditions) condition = replacement(condition);
  for (Expr& subscript : target) subscript = replacement(subscript);
  value = replacement(value);
}

Nest Nest::fixed(const std::string& axis, const Dim& index) const {
  Nest nest = *this;
  std::erase_if(nest.axes, [&](const Axis& each) { return each.name == axis; });
  nest.replace([&](const Expr& expr) { return substitute_indices(expr, {{axis, index}}); });
  return nest;
}

Axis Lowerer::new_axis(const std::string& index, Dim count) {
  return {fmt::format("{}{}{}", index_of(index), kAxisMark, axes_made_++), std::move(count)};
}

std::optional<Dim> Lowerer::home_of(const std::string& index, const Nest& nest, const Shape& target_shape,
                                    bool is_certain) const {
  std::optional<Dim> size;
  if (is_certain && !nest.conditions.empty()) return size;
  const auto search = [&](std::span<const Expr> subscripts, const Shape& shape) {
    for (size_t axis = 0; !size && axis < subscripts.size(); ++axis) {
      if (subscripts[axis] == index_expr(index)) size = shape[axis];
    }
  };
  search(nest.target, target_shape);
  visit_in_context(nest.value, {}, [&](const Expr& expr, const Context& there) {
    if (expr->op != Op::Read || (is_certain && (there.is_conditional || !there.ranges.empty()))) return;
    search(expr->args, builder_.shape(slot_of(expr).id));
  });
  return size;
}

std::optional<size_t> Lowerer::enter(std::span<const Range> ranges, Indices indices, Nest& nest,
                                     const Shape& target_shape, const Space& space) {
  std::vector<Axis> axes;
  std::vector<Expr> bounds;
  for (const Range& written : ranges) {
    const Space inside = space.with_axes(axes);
    const Range range{written.index, substitute_indices(written.begin, indices),
                      substitute_indices(written.end, indices)};
    const std::optional<Dim> extent = extent_of(range);
    const bool is_even = extent && !has_indices(*extent);
    std::optional<Box> box =
        box_around(range, is_even ? std::nullopt : home_of(range.index, nest, target_shape, false), inside);
    if (!box) {
      // An index that passes the axis which it subscripts is an error, so that axis is box enough.
      const std::optional<Dim> home = home_of(range.index, nest, target_shape, true);
      const Names varying = joined(inside.axes_of(range.begin), inside.axes_of(range.end));
      const Dim points = home.value_or(0) * product(inside.shape(varying));
      if (!home || ranges.size() > 1 ||
          (!varying.empty() && points.constant().value_or(INT64_MAX) > kFewPoints))
        return axes.size();
      const Expr is_inside = hdfg::apply(Op::And, {hdfg::apply(Op::GreaterEqual, {range.begin, poly(0)}),
                                                   hdfg::apply(Op::LessEqual, {range.end, poly(*home)})});
      require(hdfg::apply(Op::Or, {hdfg::apply(Op::GreaterEqual, {range.begin, range.end}), is_inside}), {},
              space);
      box = Box{0, *home};
    }
    axes.push_back(new_axis(range.index, box->count));
    const Dim index = box->first + Dim::index(axes.back().name);
    indices.insert_or_assign(range.index, index);
    if (is_even) continue;
    const bool is_exclusive = range.begin->op == Op::Poly && range.begin->poly.offset() == 1;
    bounds.push_back(is_exclusive ? hdfg::apply(Op::Greater, {poly(index), poly(range.begin->poly - 1)})
                                  : hdfg::apply(Op::GreaterEqual, {poly(index), range.begin}));
    bounds.push_back(hdfg::apply(Op::Less, {poly(index), range.end}));
  }
  nest.replace([&](const Expr& expr) { return substitute_indices(expr, indices); });
  nest.axes = std::move(axes);
  nest.conditions.insert(nest.conditions.begin(), bounds.begin(), bounds.end());
  simplify(nest, space);
  return std::nullopt;
}

/// Where a subscript has `i // W` or `i % W`, two axes take the place of `i`, and the access is a reshape.
void Lowerer::split_axes(Nest& nest, const Space& space) {
  for (size_t n = 0; n < nest.axes.size();) {
    const Axis whole = nest.axes[n];
    const std::optional<Dim> divisor = divisor_in(nest, whole);
    if (!divisor) {
      ++n;
      continue;
    }
    const Axis high = new_axis(whole.name, *exact_div(whole.count, *divisor));
    const Axis low = new_axis(whole.name, *divisor);
    nest = nest.fixed(whole.name, Dim::index(high.name) * *divisor + Dim::index(low.name));
    nest.axes.insert(nest.axes.begin() + static_cast<ptrdiff_t>(n), {high, low});
    simplify(nest, space);
  }
}

ValueId Lowerer::in_turn(const Axis& axis, bool is_unrolled, ValueId first, const Space& space,
                         const Pass& pass) {
  if (is_unrolled) {
    for (int64_t index = 0; index < axis.count.offset(); ++index) first = pass(first, index, space);
    return first;
  }
  const std::string index = space.loop_name(index_of(axis.name));
  const ValueId start = builder_.integer(0);
  return builder_.loop(index, start, builder_.size(axis.count), {first}, [&](const Values& carried) {
    return Values{pass(carried[0], Dim::index(index), space.with_loop({index, {}, poly(axis.count)}))};
  })[0];
}

Names axes_used(const Nest& nest, const Space& inside) {
  Names used = inside.axes_of(nest.value);
  for (const Expr& condition : nest.conditions) used = joined(used, inside.axes_of(condition));
  return inside.ordered(used);
}

bool is_small(const Names& axes, const Space& space) {
  double points = 1;
  for (const Dim& count : space.shape(axes)) {
    if (!count.is_constant()) return false;
    points *= static_cast<double>(count.offset());
  }
  return points <= kFewPoints;
}

const Axis& shortest(const std::vector<Axis>& axes, const Names& among) {
  return *std::ranges::min_element(axes, {}, [&](const Axis& axis) {
    return std::pair(!holds(among, axis.name), axis.count.constant().value_or(INT64_MAX));
  });
}

std::vector<Expr> conjuncts_of(const Expr& condition) {
  if (as_bool(condition) == true) return {};
  if (condition->op != Op::And) return {condition};
  std::vector<Expr> all = conjuncts_of(condition->args[0]);
  for (const Expr& more : conjuncts_of(condition->args[1])) all.push_back(more);
  return all;
}

}  // namespace hdfg::arrays
