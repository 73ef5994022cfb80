// Reads as slices, reshapes and, where a subscript is computed, gathers; and the checks of subscripts.
#include <algorithm>
#include <filesystem>

#include "hdfg/passes/analysis.h"
#include "translator/arrays/lowerer.h"

namespace hdfg::arrays {
namespace {

using Side = Space::Side;

Expr is_at_least(const Expr& value, const Dim& least) {
  return hdfg::apply(Op::GreaterEqual, {value, poly(least)});
}
Expr is_below(const Expr& value, const Dim& size) { return hdfg::apply(Op::Less, {value, poly(size)}); }

/// `first >= 0 and last < size`, less what the facts show.
Expr spans_inside(const Expr& first, const Expr& last, const Dim& size, const Facts& facts) {
  const bool is_unsigned = first->op == Op::Cast && is_integer(first->args[0]->type) &&
                           !hdfg::info(first->args[0]->type).is_signed && first->args[0]->type != DType::U64;
  Expr inside = boolean(true);
  for (const Expr& end : {is_unsigned ? boolean(true) : is_at_least(first, 0), is_below(last, size)}) {
    if (facts.decide(end) != true) inside = hdfg::apply(Op::And, {inside, end});
  }
  return inside;
}

/// How far a subscript may pass the two ends of its axis.
struct Overhang {
  Dim before;
  Dim after;
};

std::optional<Overhang> overhang_of(const Expr& subscript, const Dim& size, const Space& space) {
  const Facts facts = space.where_computed(subscript);
  if (facts.proves_within(subscript, size)) return Overhang{};
  const std::optional<Dim> dim = as_dim(subscript);
  const std::optional<Dim> least = dim ? space.bound(*dim, Side::Least) : std::nullopt;
  const std::optional<Dim> greatest = dim ? space.bound(*dim, Side::Greatest) : std::nullopt;
  if (!least || !greatest) return std::nullopt;
  const auto past = [&](const Dim& excess) {
    return facts.proves_nonnegative(-excess) ? Dim(0) : space.clamped(excess);
  };
  return Overhang{past(-*least), past(*greatest + 1 - size)};
}

/// Whether padding is a fair price for a slice. A far subscript that a condition skips is clamped instead.
bool is_modest(const Overhang& overhang) {
  return std::abs(overhang.before.offset()) <= kFewPoints && std::abs(overhang.after.offset()) <= kFewPoints;
}

}  // namespace

std::string located(const Location& at, const std::string& message) {
  if (!at.source) return message;
  return fmt::format("{}:{}: {}", std::filesystem::path(at.source->path).filename().string(), at.line,
                     message);
}

int Lowerer::add_slot(ValueId id, std::string name) {
  slots_.push_back({id, std::move(name)});
  return static_cast<int>(slots_.size() - 1);
}

bool Lowerer::reads_inside(const Expr& expr, const Facts& facts) const {
  bool is_inside = true;
  visit_accesses(expr, facts, [&](const Expr& access, const Facts& there) {
    is_inside = is_inside && (access->op == Op::Pick
                                  ? there.proves_within(access->args[0], std::ssize(access->args) - 1)
                                  : proves_inside(access->args, builder_.shape(slot_of(access).id), there));
  });
  return is_inside;
}

void Lowerer::require(const Expr& condition, const std::string& name, const Space& space) {
  if (as_bool(condition) == true) return;
  Expr wanted = condition;
  for (const Dim& count : space.shape(space.doubtful_axes(condition)))
    wanted = hdfg::apply(Op::Or, {is_below(poly(count), 1), wanted});
  Array holds = lower(wanted, space);
  if (!space.masks().empty())
    holds = apply(Op::Or, {apply(Op::Not, {all_of(space.masks(), space)}, space), holds}, space);
  const std::string what = name.empty() ? "a subscript" : fmt::format("a subscript of '{}'", name);
  builder_.check(holds.id, located(builder_.at(), what + " is outside its axis"));
}

void Lowerer::require_inside(std::span<const Expr> subscripts, const Shape& shape, const std::string& name,
                             const Space& space) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Expr& subscript = subscripts[axis];
    if (space.where_used().proves_within(subscript, shape[axis])) continue;
    const bool has_ends = space.masks().empty() && as_affine(subscript, space);
    const std::optional<Dim> first =
        has_ends ? space.bound(*as_dim(subscript), Side::Least, true) : std::nullopt;
    const std::optional<Dim> last =
        first ? space.bound(*as_dim(subscript), Side::Greatest, true) : std::nullopt;
    if (!last) {
      require(spans_inside(subscript, subscript, shape[axis], space.where_used()), name, space);
      continue;
    }
    // Its two ends stand for it, unless it has no points.
    Expr inside = spans_inside(poly(*first), poly(*last), shape[axis], space.everywhere());
    for (const Dim& count : space.shape(without(space.axes_of(subscript), space.doubtful_axes(inside)))) {
      if (!space.outside().proves_nonnegative(count - 1))
        inside = hdfg::apply(Op::Or, {is_below(poly(count), 1), inside});
    }
    require(inside, name, space);
  }
}

/// A subscript that `require_inside` has checked, inside its axis also where it is not used.
Array Lowerer::position(const Expr& subscript, const Dim& size, const Space& space) {
  Array index = lower(subscript, space);
  if (space.where_computed(subscript).proves_within(subscript, size) ||
      !(space.may_skip(subscript) || is_fixed(subscript, size, space)))
    return index;
  const Array raised = apply(Op::Max, {index, {builder_.integer(0)}}, space);
  return apply(Op::Min, {raised, {builder_.size(space.clamped(size - 1))}}, space);
}

/// `x` has the axes of each of `groups` in turn, or one axis where there is an index instead.
Array Lowerer::gathered(ValueId x, const std::vector<Names>& groups,
                        const std::vector<std::optional<Array>>& indices, const Space& space) {
  Axes indexed;
  Axes others;
  Names rest;
  Names picking;
  std::vector<Array> arrays;
  for (size_t n = 0; n < groups.size(); ++n) {
    const auto next = [&] { return std::ssize(indexed) + std::ssize(others); };
    for (const std::string& axis : groups[n]) {
      others.push_back(next());
      rest.push_back(axis);
    }
    if (!indices[n]) continue;
    indexed.push_back(next());
    arrays.push_back(*indices[n]);
    picking = joined(picking, indices[n]->axes);
  }
  if (arrays.empty()) return {x, rest};
  if (arrays.size() == 1) {
    rest.insert(rest.begin() + indexed[0], picking.begin(), picking.end());
    return {builder_.take(x, arrays[0].id, indexed[0]), rest};
  }
  picking = space.ordered(picking);
  Values ids;
  for (const Array& array : arrays) {
    const ValueId id = aligned(array, picking);
    ids.push_back(builder_.unsqueeze(id, first_axes(picking.size() - builder_.rank(id))));
  }
  indexed.insert(indexed.end(), others.begin(), others.end());
  return {builder_.gather(builder_.transpose(x, indexed), ids), joined(picking, rest)};
}

Array Lowerer::element(const Expr& read, const Space& space) {
  const Slot slot = slot_of(read);
  const Shape shape = builder_.shape(slot.id);
  require_inside(read->args, shape, slot.name, space);
  if (builder_.uniform(slot.id) && builder_.rank(slot.id) > 0)
    return {builder_.scalar(*builder_.uniform(slot.id))};
  if (product(shape) == 0) return {builder_.integer(0, read->type)};

  const std::vector<std::optional<Strip>> strips = strips_of(read->args, space);
  Shape before(shape.size());
  Shape after(shape.size());
  std::vector<Cut> cuts;
  Axes reversed;
  std::vector<Names> groups(shape.size());
  std::vector<std::optional<Array>> indices(shape.size());
  Shape unfolded;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Expr& subscript = read->args[axis];
    std::optional<Overhang> overhang =
        strips[axis] ? overhang_of(subscript, shape[axis], space) : std::nullopt;
    // Where every point is used, the check stops a run before it passes an end.
    if (strips[axis] && !space.may_skip(subscript) && !is_fixed(subscript, shape[axis], space))
      overhang = Overhang{};
    if (!overhang || !is_modest(*overhang)) {
      indices[axis] = position(subscript, shape[axis], space);
      if (space.may_skip(subscript) && !space.where_computed(subscript).proves_nonnegative(shape[axis] - 1))
        after[axis] = space.clamped(1 - shape[axis]);
      unfolded.push_back(shape[axis] + after[axis]);
      cuts.push_back({0, unfolded.back()});
      continue;
    }
    before[axis] = overhang->before;
    after[axis] = overhang->after;
    if (strips[axis]->is_reversed)
      reversed.push_back(std::ranges::count_if(cuts, [](const Cut& cut) { return cut.count.has_value(); }));
    cuts.push_back(strips[axis]->cut);
    cuts.back().start = cuts.back().start + before[axis];
    groups[axis] = strips[axis]->axes;
    for (const Dim& count : space.shape(groups[axis])) unfolded.push_back(count);
  }
  const ValueId cut = builder_.slice(builder_.pad(slot.id, before, after, {read->type}), cuts);
  return gathered(builder_.reshape(builder_.flip(cut, reversed), unfolded), groups, indices, space);
}

Expr Lowerer::with_padding(const Expr& expr, const Space& space) {
  if (expr->op == Op::Cast || expr->op == Op::Mul) {
    std::vector<Expr> args;
    for (const Expr& arg : expr->args) args.push_back(with_padding(arg, space));
    return with_args(expr, std::move(args));
  }
  if (expr->op != Op::Select || expr->args[1]->op != Op::Read || expr->args[2]->op != Op::Const) return expr;
  const Expr& inner = expr->args[1];
  const Slot slot = slot_of(inner);
  const Shape shape = builder_.shape(slot.id);
  Facts when_inside = space.everywhere();
  Shape before;
  Shape after;
  std::vector<Expr> moved;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Expr& subscript = inner->args[axis];
    const std::optional<Overhang> overhang = overhang_of(subscript, shape[axis], space);
    // What a subscript itself reads may be inside only under the condition.
    if (!overhang || !is_modest(*overhang) || !reads_inside(subscript, space.everywhere())) return expr;
    when_inside.assume(hdfg::apply(Op::And, {is_at_least(subscript, 0), is_below(subscript, shape[axis])}));
    before.push_back(overhang->before);
    after.push_back(overhang->after);
    moved.push_back(before.back() == 0 ? subscript : hdfg::apply(Op::Add, {subscript, poly(before.back())}));
  }
  // The condition must say just that the read is inside the tensor.
  Facts when_chosen = space.everywhere();
  when_chosen.assume(expr->args[0]);
  if (when_inside.decide(expr->args[0]) != true || !proves_inside(inner->args, shape, when_chosen))
    return expr;
  const ValueId padded = builder_.pad(slot.id, before, after, expr->args[2]->value);
  return read(add_slot(padded, slot.name), expr->type, std::move(moved));
}

}  // namespace hdfg::arrays
