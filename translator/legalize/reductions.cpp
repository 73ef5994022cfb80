// Rewrites of reductions.
#include "hdfg/arithmetic.h"
#include "hdfg/facts.h"
#include "translator/legalize/rewrites.h"

namespace hdfg::legalization {
namespace {

Reduction kind_of(const Site& site) { return arrays::reduction_of(site.operation.primitive); }

/// The site's reduction as another kind, on another operand.
ValueId reduced(const Site& site, Primitive kind, ValueId x) {
  return site.b.reduce(kind, x, site.operation.axes, site.operation.keeps_axes);
}

Dim term_count(const Site& site) {
  Dim count = 1;
  for (const int64_t axis : site.operation.axes) count = count * site.size(site.x(), axis);
  return count;
}

ValueId first_winner(const Site& site) {
  Builder& b = site.b;
  const ValueId x = site.x();
  const Dim count = term_count(site);
  const Primitive extreme = site.is(Primitive::ArgMax) ? Primitive::Max : Primitive::Min;
  ValueId wins = b.apply(Op::Equal, {x, b.reduce(extreme, x, site.operation.axes, true)});
  // Where there is a NaN it is the extreme, and nothing equals it.
  if (is_float(site.type)) wins = b.apply(Op::Or, {wins, b.apply(Op::IsNan, {x})});
  Shape column(b.rank(x) - static_cast<size_t>(site.axis()), 1);
  column[0] = count;
  return reduced(site, Primitive::Min, b.where(wins, b.reshape(b.arange(count), column), b.size(count)));
}

}  // namespace

bool may_be_zero(const Dim& size) { return !Facts().proves_nonnegative(size - 1); }

/// Ends each axis that may be empty with a term that changes nothing.
ValueId reduce_something(const Site& site) {
  if (!is_reduction(site.operation.primitive) || site.is(Primitive::Mean)) return kNone;
  Builder& b = site.b;
  const Shape none(b.rank(site.x()), 0);
  Shape after = none;
  for (const int64_t axis : site.operation.axes)
    after[static_cast<size_t>(axis)] = may_be_zero(site.size(site.x(), axis)) ? 1 : 0;
  if (after == none) return kNone;
  Reduction kind = kind_of(site);
  if (term_count(site) == 0) return b.full(site.result.shape, identity(kind, site.type));
  const bool is_position = gives_index(kind);
  if (is_position) kind = kind == Reduction::ArgMax ? Reduction::Max : Reduction::Min;
  const ValueId result =
      reduced(site, site.operation.primitive, b.pad(site.x(), none, after, identity(kind, site.type)));
  if (!is_position) return result;
  return b.where(b.apply(Op::Equal, {b.size(term_count(site)), b.integer(0)}), b.integer(-1), result);
}

ValueId reduce_then_unsqueeze(const Site& site) {
  if (!is_reduction(site.operation.primitive) || !site.operation.keeps_axes) return kNone;
  return site.b.unsqueeze(site.b.reduce(site.operation.primitive, site.x(), site.operation.axes),
                          site.operation.axes);
}

ValueId reduce_axis_by_axis(const Site& site) {
  const Axes& axes = site.operation.axes;
  // Half floats would be rounded after each axis.
  if (!is_reduction(site.operation.primitive) || axes.size() < 2 || info(site.type).computed_in != site.type)
    return kNone;
  ValueId x = site.x();
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis)
    x = site.b.reduce(site.operation.primitive, x, {*axis}, site.operation.keeps_axes);
  return x;
}

ValueId reduce_by_another(const Site& site) {
  Builder& b = site.b;
  const Op reverse = is_float(site.type) ? Op::Neg : Op::BitNot;
  switch (site.operation.primitive) {
    case Primitive::Mean:
      if (info(site.type).computed_in != site.type) return kNone;
      return b.apply(Op::Div,
                     {reduced(site, Primitive::Sum, site.x()), b.cast(site.type, b.size(term_count(site)))});
    case Primitive::Any:
      return b.apply(Op::Less, {b.integer(0), reduced(site, Primitive::Sum, b.cast(DType::I64, site.x()))});
    case Primitive::All:
      return b.apply(Op::Not, {reduced(site, Primitive::Any, b.apply(Op::Not, {site.x()}))});
    case Primitive::Min:
      return b.apply(reverse, {reduced(site, Primitive::Max, b.apply(reverse, {site.x()}))});
    case Primitive::ArgMax:
    case Primitive::ArgMin: return may_be_zero(term_count(site)) ? kNone : first_winner(site);
    default: return kNone;
  }
}

ValueId reduce_by_loop(const Site& site) {
  const bool has_step = site.is(Primitive::Sum) || site.is(Primitive::Prod) || site.is(Primitive::Max) ||
                        site.is(Primitive::Min);
  if (!has_step || site.operation.axes.size() != 1 || site.operation.keeps_axes) return kNone;
  Builder& b = site.b;
  const DType type = info(site.type).computed_in;
  const ValueId x = b.cast(type, site.x());
  const auto add_term = [&](const Values& carried) {
    const ValueId term = b.slice(x, site.axis(), {Dim::index(site.index)});
    return Values{b.apply(info(kind_of(site)).step, {carried[0], term})};
  };
  const ValueId first = b.full(site.result.shape, identity(kind_of(site), type));
  return b.cast(site.type, b.loop(site.index, b.integer(0), b.size(term_count(site)), {first}, add_term)[0]);
}

}  // namespace hdfg::legalization
