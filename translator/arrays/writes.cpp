// An equation's target: a reshape and a slice where its subscripts allow, else a scatter of rows.
#include <algorithm>
#include <utility>

#include "hdfg/passes/analysis.h"
#include "translator/arrays/guards.h"
#include "translator/arrays/lowerer.h"

namespace hdfg::arrays {
namespace {

Primitive scatter_for(const std::optional<Op>& update) {
  if (!update) return Primitive::Scatter;
  switch (*update) {
    case Op::Mul: return Primitive::ScatterMul;
    case Op::Max: return Primitive::ScatterMax;
    case Op::Min: return Primitive::ScatterMin;
    default: return Primitive::ScatterAdd;
  }
}

/// Whether updating in the value's type, and converting once at the end, gives what converting each time
/// does.
bool converts_once(Op update, const Expr& value, DType output) {
  if (value->type == output) return true;
  if (update != Op::Max && update != Op::Min)
    return is_integer(output) && is_integer(value->type) && byte_size(output) <= byte_size(value->type);
  return (is_float(output) && meet(output, value->type) == value->type) ||
         (value->op == Op::Cast && value->args[0]->type == output && output == DType::Bool);
}

Names target_axes(const Nest& nest, const Space& inside) {
  Names axes;
  for (const Expr& subscript : nest.target) axes = joined(axes, inside.axes_of(subscript));
  return axes;
}

/// The axes that alone subscript a whole axis of the target, and nothing else there: a scatter's rows have
/// them.
Names row_axes(const Nest& nest, const Shape& shape, const Space& inside) {
  const std::vector<std::optional<Strip>> strips = strips_of(nest.target, inside);
  Names axes;
  for (size_t n = 0; n < strips.size(); ++n) {
    const std::string* axis = as_index(nest.target[n]);
    if (axis != nullptr && strips[n] && strips[n]->cut == Cut{0, shape[n]}) axes.push_back(*axis);
  }
  for (const Expr& condition : nest.conditions) axes = without(axes, inside.axes_of(condition));
  return axes;
}

/// Whether the target is slices that reach each element at most once, and may be taken without a mask.
bool is_strips(const Nest& nest, const Shape& shape, const Space& inside) {
  Names reached;
  const std::vector<std::optional<Strip>> strips = strips_of(nest.target, inside);
  for (size_t n = 0; n < strips.size(); ++n) {
    if (!strips[n]) return false;
    const Expr& subscript = nest.target[n];
    const bool needs_proof =
        !nest.conditions.empty() || inside.may_skip(subscript) || is_fixed(subscript, shape[n], inside);
    if (needs_proof && !inside.where_computed(subscript).proves_within(subscript, shape[n])) return false;
    reached = joined(reached, strips[n]->axes);
  }
  return product(inside.shape(without(names_of(nest.axes), reached))) == 1;
}

}  // namespace

ValueId Lowerer::equation(const Equation& equation, const hdfg::Value& output, const Indices& loops,
                          const Space& space) {
  const ValueId base = equation.has_base ? slots_[0].id : builder_.full(output.shape, {output.type});
  const bool is_widened = equation.update && converts_once(*equation.update, equation.value, output.type);
  const ValueId wide = is_widened ? cast_guarded(builder_, equation.value->type, base) : base;
  return cast_guarded(builder_, output.type,
                      write_ranges(equation, {equation.update, output.name}, wide, loops, space));
}

ValueId Lowerer::write_ranges(const Equation& equation, const Write& write, ValueId base,
                              const Indices& loops, const Space& space) {
  Nest nest{.value = equation.value, .target = equation.target};
  if (!enter(equation.ranges, loops, nest, builder_.shape(base), space)) {
    split_axes(nest, space);
    return write_nest(std::move(nest), write, base, space);
  }
  // A range with no box is a loop, and so are those before it, which keeps the order of the writes.
  const Range& written = equation.ranges.front();
  const Range range{space.loop_name(written.index), substitute_indices(written.begin, loops),
                    substitute_indices(written.end, loops)};
  Equation rest = equation;
  rest.ranges.erase(rest.ranges.begin());
  Indices inner = loops;
  inner.insert_or_assign(written.index, Dim::index(range.index));
  const ValueId start = lower(range.begin, space).id;
  return builder_.loop(range.index, start, lower(range.end, space).id, {base}, [&](const Values& carried) {
    return Values{write_ranges(rest, write, carried[0], inner, space.with_loop(range))};
  })[0];
}

/// Moves the axes that the target does not use into a reduction.
void Lowerer::gather_terms(Nest& nest, Op update, const Shape& shape, const Space& space) {
  const Space inside = space.with_axes(nest.axes);
  const Names unused = without(names_of(nest.axes), target_axes(nest, inside));
  // Where a condition leaves no terms the target is not touched, so it cannot fail.
  if (unused.empty() || (!nest.conditions.empty() && !proves_inside(nest.target, shape, inside.everywhere())))
    return;
  std::vector<Range> ranges;
  for (const std::string& axis : unused) ranges.push_back({axis, {}, poly(inside.count(axis))});
  Expr filter = boolean(true);
  for (const Expr& condition : std::exchange(nest.conditions, {}))
    filter = hdfg::apply(Op::And, {filter, condition});
  const std::span<const ReductionInfo> kinds = all_reductions();
  const Reduction kind =
      std::ranges::find(kinds, update == Op::Sub ? Op::Add : update, &ReductionInfo::step)->reduction;
  nest.value = reduce(kind, ranges, filter, nest.value);
  std::erase_if(nest.axes, [&](const Axis& axis) { return holds(unused, axis.name); });
}

ValueId Lowerer::write_nest(Nest nest, const Write& write, ValueId base, const Space& space) {
  const Shape shape = builder_.shape(base);
  if (std::ranges::find(nest.axes, Dim(0), &Axis::count) != nest.axes.end()) return base;
  const bool is_rounded = write.update && nest.value->type != builder_.type(base);
  if (write.update && !is_rounded) gather_terms(nest, *write.update, shape, space);
  const Space inside = space.with_axes(nest.axes);
  if (is_strips(nest, shape, inside)) return write_strips(nest, write, base, inside);

  const auto one_by_one = [&](const Axis& axis, bool is_unrolled) {
    return in_turn(axis, is_unrolled, base, space, [&](ValueId before, const Dim& index, const Space& there) {
      return write_nest(nest.fixed(axis.name, index), write, before, there);
    });
  };
  const Names scattered = without(names_of(nest.axes), row_axes(nest, shape, inside));
  // Each update of an element is rounded, so they go in their order.
  if (is_rounded && !scattered.empty()) return one_by_one({scattered[0], inside.count(scattered[0])}, false);
  const Names sliding = write.update ? window_axes(nest.target, names_of(nest.axes), inside) : Names();
  if (!sliding.empty() && proves_inside(nest.target, shape, inside.everywhere())) {
    const Axis& axis = shortest(nest.axes, sliding);
    constexpr int64_t kLongestUnrolled = 5;
    return one_by_one(axis, axis.count.constant().value_or(INT64_MAX) <= kLongestUnrolled);
  }
  if (!is_rounded) return write_rows(nest, write, base, inside);
  const Expr old = read(add_slot(base, write.name), builder_.type(base), nest.target);
  nest.value = updated({.value = nest.value, .update = write.update}, old);
  return write_rows(nest, {std::nullopt, write.name}, base, inside);
}

ValueId Lowerer::write_strips(const Nest& nest, const Write& write, ValueId base, const Space& space) {
  std::vector<Cut> cuts;
  Axes reversed;
  Names axes;
  Shape folded;
  for (const std::optional<Strip>& strip : strips_of(nest.target, space)) {
    cuts.push_back(strip->cut);
    if (strip->is_reversed) reversed.push_back(std::ssize(folded));
    if (strip->cut.count) folded.push_back(*strip->cut.count);
    axes = joined(axes, strip->axes);
  }
  require_inside(nest.target, builder_.shape(base), write.name, space);
  const Expr old = read(add_slot(base, write.name), builder_.type(base), nest.target);
  const bool adds_to_zero = write.update == Op::Add && builder_.uniform(base) == Scalar{old->type};
  const Expr next = adds_to_zero ? cast(old->type, nest.value)
                                 : updated({.value = nest.value, .update = write.update}, old);
  const Space kept = given(nest.conditions, space);
  Array values = lower(next, kept);
  if (!nest.conditions.empty()) {
    const Array before = lower(old, space);
    values = where(all_of(kept.masks(), kept), values, before, kept);
  }
  // An axis of one point may be in the value and not in the target.
  const ValueId whole = arranged(values, joined(axes, values.axes), space);
  return builder_.update_slice(base, cuts, builder_.flip(builder_.reshape(whole, folded), reversed));
}

ValueId Lowerer::write_rows(const Nest& nest, const Write& write, ValueId base, const Space& space) {
  const Shape shape = builder_.shape(base);
  const Space kept = given(nest.conditions, space);
  require_inside(nest.target, shape, write.name, kept);
  Array values = lower(write.update == Op::Sub ? hdfg::apply(Op::Neg, {nest.value}) : nest.value, kept);
  if (product(shape) == 0) return base;

  // The tensor as rows: the axes that are subscripted by more than a row's own go first, as one.
  const Names within = row_axes(nest, shape, space);
  const Names across = without(names_of(nest.axes), within);
  Axes order;
  Axes last;
  Shape turned;
  Array row{builder_.integer(0)};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const std::string* index = as_index(nest.target[axis]);
    const bool is_within = index != nullptr && holds(within, *index);
    (is_within ? last : order).push_back(static_cast<int64_t>(axis));
    if (is_within) continue;
    const Array place = position(nest.target[axis], shape[axis], kept);
    row = turned.empty()
              ? place
              : apply(Op::Add, {apply(Op::Mul, {row, {builder_.size(shape[axis])}}, kept), place}, kept);
    turned.push_back(shape[axis]);
  }
  const Dim rows = product(turned);
  const auto with_rows = [&](const Dim& count) {
    Shape all = space.shape(within);
    all.insert(all.begin(), count);
    return all;
  };
  order.insert(order.end(), last.begin(), last.end());
  const ValueId table = builder_.transpose(base, order);
  ValueId x = builder_.reshape(table, with_rows(rows));
  if (!nest.conditions.empty()) {
    // What a condition skips goes to a spare row.
    row = where(all_of(kept.masks(), kept), row, {builder_.size(rows)}, kept);
    Shape spare(builder_.rank(x));
    spare[0] = 1;
    x = builder_.pad(x, Shape(spare.size()), spare, {builder_.type(x)});
  }
  const Dim count = product(space.shape(across));
  const ValueId index = builder_.reshape(arranged(row, across, space), {count});
  const ValueId sent = builder_.reshape(arranged(values, joined(across, within), space), with_rows(count));

  std::vector<Range> ranges;
  for (const Axis& axis : nest.axes) ranges.push_back({axis.name, {}, poly(axis.count)});
  if (write.update || common(values.axes, across).empty() ||
      is_injective(nest.target, ranges, space.outside())) {
    x = builder_.scatter(scatter_for(write.update), x, index, sent);
  } else {
    // Of the writes to one row the last wins: all the others send what it sends.
    const ValueId none = builder_.full({builder_.shape(x)[0]}, integer_scalar(0));
    const ValueId latest = builder_.scatter(Primitive::ScatterMax, none, index, builder_.arange(count));
    x = builder_.scatter(Primitive::Scatter, x, index,
                         builder_.take(sent, builder_.take(latest, index, 0), 0));
  }
  Axes back(order.size());
  for (size_t n = 0; n < order.size(); ++n) back[static_cast<size_t>(order[n])] = static_cast<int64_t>(n);
  return builder_.transpose(builder_.reshape(builder_.slice(x, 0, {0, rows}), builder_.shape(table)), back);
}

}  // namespace hdfg::arrays
