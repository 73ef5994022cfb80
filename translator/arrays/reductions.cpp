// Reductions: whole where that is cheap, else one index at a time.
#include <algorithm>

#include "hdfg/arithmetic.h"
#include "hdfg/passes/analysis.h"
#include "translator/arrays/lowerer.h"

namespace hdfg::arrays {
namespace {

Expr expanded(const Dim& dim, const std::string& index, const Expr& value) {
  if (!mentions_index(dim, index)) return poly(dim);
  Expr total = poly(dim.offset());
  for (const Monomial& term : dim.terms()) {
    Expr part = poly(term.coefficient);
    for (const Atom& atom : term.factors) {
      Expr factor = Dim(atom) == Dim::index(index) ? value : poly(Dim(atom));
      if (!atom.is_name()) {
        factor = hdfg::apply(op_of(atom.kind),
                             {expanded(atom.left, index, value), expanded(atom.right, index, value)});
      }
      part = as_dim(part) == Dim(1) ? factor : hdfg::apply(Op::Mul, {part, factor});
    }
    total = as_dim(total) == Dim(0) ? part : hdfg::apply(Op::Add, {part, total});
  }
  return total;
}

/// Puts an expression that reads data in the place of an index, which no reduction inside `root` binds.
Expr with_index(const Expr& root, const std::string& index, const Expr& value) {
  return rewrite(root, [&](const Expr& expr) {
    return expr->op == Op::Poly && mentions_index(expr->poly, index) ? expanded(expr->poly, index, value)
                                                                     : expr;
  });
}

/// The ranges from `first` on, as a reduction of their own.
Expr inner_part(const Expr& expr, size_t first) {
  const std::vector<Range> ranges = ranges_of(expr);
  return reduce(expr->reduction, {ranges.begin() + static_cast<ptrdiff_t>(first), ranges.end()},
                filter_of(expr), body_of(expr));
}

Names sliding_axes(const Nest& nest, const Space& inside) {
  Names sliding;
  std::vector<Expr> parts = nest.conditions;
  parts.push_back(nest.value);
  for (const Expr& part : parts) {
    visit(part, [&](const Expr& expr) {
      if (expr->op == Op::Read)
        sliding = joined(sliding, window_axes(expr->args, names_of(nest.axes), inside));
    });
  }
  return sliding;
}

/// Drops the conditions that always hold. Says whether all of them can.
bool settle_conditions(Nest& nest, const Facts& facts) {
  std::erase_if(nest.conditions, [&](const Expr& condition) { return facts.decide(condition) == true; });
  // One that never holds may follow one that reads, and fails.
  for (const Expr& condition : nest.conditions) {
    if (contains(condition, Op::Read)) break;
    if (facts.decide(condition) == false) return false;
  }
  return true;
}

}  // namespace

bool is_inflated(const Expr& expr, const Names& axes, const Space& space) {
  Names long_axes = axes;
  std::erase_if(long_axes, [&](const std::string& axis) { return space.count(axis) == 1; });
  if (long_axes.size() < 2 || is_small(axes, space)) return false;
  bool is_covered = false;
  visit(expr, [&](const Expr& part) {
    if (part->op == Op::Read || part->op == Op::Reduce)
      is_covered = is_covered || covers(space.axes_of(part), long_axes);
  });
  return !is_covered;
}

Array Lowerer::reduction(const Expr& expr, const Space& space) {
  if (gives_index(expr->reduction)) return winner(expr, space);
  if (expr->reduction == Reduction::Mean) return mean(expr, space);
  const std::vector<Range> ranges = ranges_of(expr);
  Nest nest{.conditions = conjuncts_of(filter_of(expr)), .value = body_of(expr)};
  const std::optional<size_t> unboxed = enter(ranges, {}, nest, {}, space);
  if (!unboxed) {
    split_axes(nest, space);
    return reduce_nest(expr->reduction, std::move(nest), space);
  }
  if (ranges.size() == 1) return ragged(expr, space);
  const size_t outer = std::max<size_t>(*unboxed, 1);
  return lower(reduce(expr->reduction, {ranges.begin(), ranges.begin() + static_cast<ptrdiff_t>(outer)},
                      boolean(true), inner_part(expr, outer)),
               space);
}

Array Lowerer::winner(const Expr& expr, const Space& space) {
  const std::vector<Range> ranges = ranges_of(expr);
  const Expr& body = body_of(expr);
  const std::optional<Dim> extent = extent_of(ranges[0]);
  const bool is_from_zero = ranges[0].begin == poly(0);
  // The -1 of an empty range must not be moved by its beginning.
  if (extent && !has_indices(*extent) && as_bool(filter_of(expr)) == true &&
      (is_from_zero || space.outside().proves_nonnegative(*extent - 1))) {
    Nest nest{.value = body};
    enter(ranges, {}, nest, {}, space);
    const Space inside = space.with_axes(nest.axes);
    if (nest.axes[0].count == 0) return {builder_.integer(-1)};
    if (!is_inflated(nest.value, axes_used(nest, inside), inside)) {
      const Array place = reduce_whole(expr->reduction, nest, space);
      return is_from_zero ? place : apply(Op::Add, {place, lower(ranges[0].begin, space)}, space);
    }
  }
  // The least index whose term is the best one. A NaN is the best, and equals nothing.
  const Reduction kind = expr->reduction == Reduction::ArgMax ? Reduction::Max : Reduction::Min;
  const Array best = lower(reduce(kind, ranges, filter_of(expr), body), space);
  std::vector<Expr> subscripts;
  for (const std::string& axis : best.axes) subscripts.push_back(index_expr(axis));
  Expr wins = hdfg::apply(Op::Equal, {body, read(add_slot(best.id, {}), body->type, std::move(subscripts))});
  if (is_float(body->type)) wins = hdfg::apply(Op::BitOr, {wins, hdfg::apply(Op::IsNan, {body})});
  const Array first = lower(reduce(Reduction::Min, ranges, hdfg::apply(Op::And, {filter_of(expr), wins}),
                                   index_expr(ranges[0].index)),
                            space);
  const Array is_none = apply(Op::Equal, {first, {builder_.integer(INT64_MAX)}}, space);
  return where(is_none, {builder_.integer(-1)}, first, space);
}

Array Lowerer::mean(const Expr& expr, const Space& space) {
  const std::vector<Range> ranges = ranges_of(expr);
  const Array total = lower(reduce(Reduction::Sum, ranges, filter_of(expr), body_of(expr)), space);
  Expr count = reduce(Reduction::Sum, ranges, filter_of(expr), poly(1));
  if (as_bool(filter_of(expr)) == true && ranges.size() == 1 && !extent_of(ranges[0]))
    count = hdfg::apply(Op::Max, {hdfg::apply(Op::Sub, {ranges[0].end, ranges[0].begin}), poly(0)});
  if (as_bool(filter_of(expr)) == true && is_rectangular(ranges)) {
    Dim points = 1;
    for (const Range& range : ranges) points = points * space.clamped(*extent_of(range));
    count = poly(points);
    const Node* made = builder_.definition(total.id);
    if (const Operation* sum = made != nullptr ? made->is(Primitive::Sum) : nullptr) {
      const Shape terms = builder_.shape(made->inputs[0]);
      Dim summed = 1;
      for (const int64_t axis : sum->axes) summed = summed * terms[static_cast<size_t>(axis)];
      if (summed == points && !sum->keeps_axes)
        return {builder_.reduce(Primitive::Mean, made->inputs[0], sum->axes), total.axes};
    }
  }
  return apply(Op::Div, {total, lower(cast(expr->type, count), space)}, space);
}

/// One range with no box: a loop as long as the longest, in which each point takes its next term.
Array Lowerer::ragged(const Expr& expr, const Space& space) {
  const Range range = ranges_of(expr)[0];
  const Expr length = hdfg::apply(Op::Sub, {range.end, range.begin});
  const Array lengths =
      where(all_of(space.masks(), space), lower(length, space), {builder_.integer(0)}, space);
  const ValueId longest = reduce_array(Reduction::Max, lengths, lengths.axes, space).id;
  const std::string pass = space.loop_name(range.index);
  const std::string own = new_axis(range.index, 0).name;
  Nest term{.conditions = conjuncts_of(filter_of(expr)), .value = body_of(expr)};
  term = term.fixed(range.index, Dim::index(own));
  const Expr index =
      range.begin == poly(0) ? index_expr(pass) : hdfg::apply(Op::Add, {range.begin, index_expr(pass)});
  term.replace([&](const Expr& part) { return with_index(part, own, index); });
  if (!lengths.axes.empty())
    term.conditions.insert(term.conditions.begin(), hdfg::apply(Op::Less, {index_expr(pass), length}));

  const Names axes = space.axes_of(expr);
  const ValueId first = builder_.full(space.shape(axes), identity(expr->reduction, expr->type));
  const Values last = builder_.loop(pass, builder_.integer(0), longest, {first}, [&](const Values& carried) {
    const Space inside = space.with_loop({pass, {}, read(add_slot(longest, {}), DType::I64, {})});
    const Array next = reduce_nest(expr->reduction, term, inside);
    return Values{
        arranged(apply(hdfg::info(expr->reduction).step, {{carried[0], axes}, next}, inside), axes, inside)};
  });
  return {last[0], axes};
}

/// `sum[k <= i](x[k])` and `sum[k < i](x[k])`, where `k` and `i` run equally far.
std::optional<Array> Lowerer::running_sum(const Nest& nest, const Space& space) {
  if (nest.axes.size() != 1 || nest.conditions.size() != 1 || nest.conditions[0]->op != Op::Less)
    return std::nullopt;
  const Axis& term = nest.axes[0];
  const Expr& condition = nest.conditions[0];
  const Names ends = space.axes_of(condition);
  const Space inside = space.with_axes(nest.axes);
  if (ends.size() != 1 || condition->args[0] != index_expr(term.name) || !as_dim(condition->args[1]) ||
      space.count(ends[0]) != term.count || holds(inside.axes_of(nest.value), ends[0]) ||
      !reads_inside(nest.value, inside.everywhere())) {
    return std::nullopt;
  }
  const Dim lead = *as_dim(condition->args[1]) - Dim::index(ends[0]);
  if (lead != 0 && lead != 1) return std::nullopt;
  const Array terms = lower(nest.value, inside);
  Names axes = joined(terms.axes, {term.name});
  const auto along = static_cast<size_t>(position_of(axes, term.name));
  const Shape shape = inside.shape(axes);
  const ValueId x = arranged(terms, axes, inside);
  const ValueId sums = builder_.add({.primitive = Primitive::CumSum, .axes = {static_cast<int64_t>(along)}},
                                    {x}, {nest.value->type, shape});
  if (!is_spelt(sums)) return std::nullopt;
  axes[along] = ends[0];
  Shape before(shape.size());
  before[along] = 1 - lead;
  return Array{
      builder_.slice(builder_.pad(sums, before, Shape(shape.size()), {nest.value->type}), whole_cuts(shape)),
      axes};
}

Array Lowerer::reduce_nest(Reduction kind, Nest nest, const Space& space) {
  const Space inside = space.with_axes(nest.axes);
  const Names reduced = names_of(nest.axes);
  if (product(inside.shape(reduced)) == 0 || !settle_conditions(nest, inside.everywhere()))
    return {builder_.scalar(identity(kind, nest.value->type))};
  if (nest.axes.empty()) return reduce_whole(kind, nest, space);
  nest.value = with_padding(nest.value, inside);
  const Names sliding = sliding_axes(nest, inside);
  if (kind == Reduction::Sum && !sliding.empty()) {
    if (std::optional<Array> result = convolution(nest, space)) return *result;
  }
  const auto unit = std::ranges::find(nest.axes, Dim(1), &Axis::count);
  if (unit != nest.axes.end()) return reduce_nest(kind, nest.fixed(unit->name, 0), space);
  if (!sliding.empty()) {
    const bool is_few = product(inside.shape(sliding)).constant().value_or(INT64_MAX) <= kMostUnrolled;
    return reduce_in_turn(kind, nest, shortest(nest.axes, sliding), is_few, space);
  }
  if (kind == Reduction::Sum) {
    if (std::optional<Array> result = running_sum(nest, space)) return *result;
    if (std::optional<Array> result = contraction(nest, space)) return *result;
  }
  const Names used = axes_used(nest, inside);
  Expr whole = nest.value;
  for (const Expr& condition : nest.conditions) whole = select(condition, whole, zero(whole->type));
  // So few terms, such as the coordinates of a point, make a temporary little larger than the result.
  constexpr int64_t kFewTerms = 4;
  const bool is_short =
      product(inside.shape(common(used, reduced))).constant().value_or(INT64_MAX) <= kFewTerms;
  if (is_short || !is_inflated(whole, used, inside)) return reduce_whole(kind, nest, space);
  if (kind == Reduction::Sum && (nest.value->op == Op::Add || nest.value->op == Op::Sub)) {
    std::vector<Array> sums;
    for (const Expr& part : nest.value->args)
      sums.push_back(reduce_nest(kind, {nest.axes, nest.conditions, part}, space));
    return apply(nest.value->op, sums, space);
  }
  return reduce_in_turn(kind, nest, shortest(nest.axes, used), false, space);
}

Array Lowerer::reduce_in_turn(Reduction kind, const Nest& nest, const Axis& axis, bool is_unrolled,
                              const Space& space) {
  const Names axes = without(axes_used(nest, space.with_axes(nest.axes)), names_of(nest.axes));
  const Op step = hdfg::info(kind).step;
  if (is_unrolled) {
    Array total = reduce_nest(kind, nest.fixed(axis.name, 0), space);
    for (int64_t index = 1; index < axis.count.offset(); ++index)
      total = apply(step, {total, reduce_nest(kind, nest.fixed(axis.name, index), space)}, space);
    return total;
  }
  const ValueId first = builder_.full(space.shape(axes), identity(kind, nest.value->type));
  const auto pass = [&](ValueId total, const Dim& index, const Space& inside) {
    const Array term = reduce_nest(kind, nest.fixed(axis.name, index), inside);
    return arranged(apply(step, {{total, axes}, term}, inside), axes, inside);
  };
  return {in_turn(axis, false, first, space, pass), axes};
}

Array Lowerer::reduce_whole(Reduction kind, const Nest& nest, const Space& space) {
  const Space kept = given(nest.conditions, space.with_axes(nest.axes));
  Array terms = lower(nest.value, kept);
  if (!nest.conditions.empty()) {
    const Array mask = all_of(std::span(kept.masks()).last(nest.conditions.size()), kept);
    terms = where(mask, terms, {builder_.scalar(identity(kind, nest.value->type))}, kept);
  }
  return reduce_array(kind, terms, names_of(nest.axes), kept);
}

Array Lowerer::reduce_array(Reduction kind, const Array& terms, const Names& axes, const Space& space) {
  const Names all = joined(without(axes, terms.axes), terms.axes);
  Axes positions;
  for (const std::string& axis : axes) positions.push_back(position_of(all, axis));
  return {builder_.reduce(primitive_of(kind), arranged(terms, all, space), positions), without(all, axes)};
}

}  // namespace hdfg::arrays
