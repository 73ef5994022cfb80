// Rewrites of the primitives that replace some elements of a tensor.
#include <algorithm>

#include "translator/legalize/rewrites.h"

namespace hdfg::legalization {
namespace {

bool is_update(const Site& site) {
  return site.is(Primitive::UpdateSlice) || site.is(Primitive::DynamicUpdateSlice);
}

/// The new values, with the axes that the cuts drop put back.
ValueId values_in_full_rank(const Site& site) {
  Axes dropped;
  for (const int64_t axis : arrays::first_axes(site.operation.cuts.size())) {
    if (!site.operation.cuts[static_cast<size_t>(axis)].count) dropped.push_back(axis);
  }
  return site.b.unsqueeze(site.y(), dropped);
}

/// `x` with `values` in the place of what the cuts take, from `axis` on.
ValueId joined_around(const Site& site, ValueId x, ValueId values, int64_t axis) {
  Builder& b = site.b;
  if (b.shape(x) == b.shape(values)) return values;
  const Dim start = site.operation.cuts[static_cast<size_t>(axis)].start;
  const Dim count = site.size(values, axis);
  const Dim rest = site.size(x, axis) - start - count;
  Values parts = {joined_around(site, b.slice(x, axis, {start, count}), values, axis + 1)};
  if (start != 0) parts.insert(parts.begin(), b.slice(x, axis, {0, start}));
  if (rest != 0) parts.push_back(b.slice(x, axis, {start + count, rest}));
  return b.concat(parts, axis);
}

/// A vector along `axis`, among `rank` axes.
ValueId along_axis(Builder& b, ValueId vector, size_t axis, size_t rank) {
  Shape shape(rank - axis, 1);
  shape[0] = b.shape(vector)[0];
  return b.reshape(vector, shape);
}

Op step_of_scatter(Primitive kind) {
  switch (kind) {
    case Primitive::ScatterAdd: return Op::Add;
    case Primitive::ScatterMul: return Op::Mul;
    case Primitive::ScatterMax: return Op::Max;
    default: return Op::Min;
  }
}

}  // namespace

ValueId update_by_concat(const Site& site) {
  // An empty cut may start past the end of its axis.
  const auto is_fixed_run = [](const Cut& cut) {
    return cut.step == 1 && !has_indices(cut.start) &&
           (cut.start == 0 || !may_be_zero(cut.count.value_or(1)));
  };
  if (!is_update(site) || !std::ranges::all_of(site.operation.cuts, is_fixed_run)) return kNone;
  return joined_around(site, site.x(), values_in_full_rank(site), 0);
}

/// The axes up to the last one that is cut become one axis of rows.
ValueId update_by_scatter(const Site& site) {
  if (!is_update(site)) return kNone;
  Builder& b = site.b;
  const Shape& shape = site.result.shape;
  const std::vector<Cut>& cuts = site.operation.cuts;
  size_t count = cuts.size();
  while (count > 1 && cuts[count - 1] == Cut{0, shape[count - 1]}) --count;
  ValueId index = positions_of(b, cuts[0]);
  for (size_t axis = 1; axis < count; ++axis) {
    index = b.apply(Op::Mul, {index, b.size(shape[axis])});
    if (cuts[axis].count && b.rank(index) > 0) index = b.unsqueeze(index, {std::ssize(b.shape(index))});
    index = b.apply(Op::Add, {index, positions_of(b, cuts[axis])});
  }
  const Dim written = product(b.shape(index));
  Shape rows(shape.begin() + static_cast<ptrdiff_t>(count) - 1, shape.end());
  rows[0] = written;
  const ValueId values = b.reshape(site.y(), rows);
  rows[0] = product(std::span(shape).first(count));
  return b.reshape(
      b.scatter(Primitive::Scatter, b.reshape(site.x(), rows), b.reshape(index, {written}), values), shape);
}

ValueId update_by_choice(const Site& site) {
  if (!is_update(site)) return kNone;
  Builder& b = site.b;
  const Shape& shape = site.result.shape;
  ValueId values = values_in_full_rank(site);
  ValueId is_written = b.integer(1, DType::Bool);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Cut& cut = site.operation.cuts[axis];
    if (cut == Cut{0, shape[axis]}) continue;
    const ValueId place = b.arange(shape[axis]);
    ValueId is_inside = kNone;
    if (cut.count.value_or(1) == 1) {
      is_inside = b.apply(Op::Equal, {place, b.size(cut.start)});
    } else {
      const ValueId zero = b.integer(0);
      ValueId source = b.apply(Op::Sub, {place, b.size(cut.start)});
      is_inside = b.apply(Op::And, {b.apply(Op::LessEqual, {zero, source}),
                                    b.apply(Op::Less, {source, b.size(*cut.count * cut.step)})});
      if (cut.step != 1) {
        const ValueId rest = b.apply(Op::Mod, {source, b.integer(cut.step)});
        is_inside = b.apply(Op::And, {is_inside, b.apply(Op::Equal, {rest, zero})});
        source = b.apply(Op::FloorDiv, {source, b.integer(cut.step)});
      }
      if (may_be_zero(*cut.count)) {
        // The places outside read element 0, so there must be one.
        Shape padded = b.shape(values);
        padded[axis] = 1;
        const ValueId spare = b.full(padded, integer_scalar(0, site.type));
        values = b.concat({values, spare}, static_cast<int64_t>(axis));
      }
      values = b.take(values, b.where(is_inside, source, zero), static_cast<int64_t>(axis));
    }
    is_written = b.apply(Op::And, {is_written, along_axis(b, is_inside, axis, shape.size())});
  }
  return b.where(is_written, values, site.x());
}

ValueId scatter_by_loop(const Site& site) {
  if (!is_scatter(site.operation.primitive)) return kNone;
  Builder& b = site.b;
  const Shape& shape = site.result.shape;
  const ValueId index = site.inputs[1];
  const auto write_row = [&](const Values& carried) {
    const Cut pass = {Dim::index(site.index)};
    const ValueId target = b.slice(index, 0, pass);
    ValueId row = b.slice(site.y(), 0, pass);
    if (site.is(Primitive::Scatter)) {
      const ValueId is_target = b.apply(Op::Equal, {b.arange(shape[0]), target});
      return Values{b.where(along_axis(b, is_target, 0, shape.size()), row, carried[0])};
    }
    row = b.apply(step_of_scatter(site.operation.primitive), {b.take(carried[0], target, 0), row});
    return Values{b.scatter(Primitive::Scatter, carried[0], b.unsqueeze(target, {0}), b.unsqueeze(row, {0}))};
  };
  return b.loop(site.index, b.integer(0), b.size(site.size(index, 0)), {site.x()}, write_row)[0];
}

}  // namespace hdfg::legalization
