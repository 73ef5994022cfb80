// Rewrites of the primitives that read or join elements.
#include "translator/legalize/rewrites.h"

namespace hdfg::legalization {

ValueId fill_by_broadcast(const Site& site) {
  if (!site.is(Primitive::Full)) return kNone;
  // `Builder::broadcast` would give the fill back.
  return site.b.add({Primitive::Broadcast}, {site.b.scalar(site.operation.value)}, site.result);
}

ValueId broadcast_by_choice(const Site& site) {
  if (!site.is(Primitive::Broadcast)) return kNone;
  Builder& b = site.b;
  const Shape& shape = site.result.shape;
  const ValueId always = b.apply(Op::Less, {b.integer(-1), b.reshape(b.arange(product(shape)), shape)});
  return b.where(always, site.x(), site.x());
}

ValueId unsqueeze_by_reshape(const Site& site) {
  return site.is(Primitive::Unsqueeze) ? site.b.reshape(site.x(), site.result.shape) : kNone;
}

ValueId stack_by_concat(const Site& site) {
  if (!site.is(Primitive::Stack)) return kNone;
  Values parts;
  for (const ValueId part : site.inputs) parts.push_back(site.b.unsqueeze(part, {site.axis()}));
  return site.b.concat(parts, site.axis());
}

ValueId pad_by_concat(const Site& site) {
  if (!site.is(Primitive::Pad)) return kNone;
  Builder& b = site.b;
  ValueId x = site.x();
  for (size_t axis = 0; axis < b.rank(x); ++axis) {
    const auto border = [&](const Shape& widths) {
      Shape shape = b.shape(x);
      shape[axis] = widths[axis];
      return b.full(shape, site.operation.value);
    };
    Values parts = {x};
    if (site.operation.before[axis] != 0) parts.insert(parts.begin(), border(site.operation.before));
    if (site.operation.after[axis] != 0) parts.push_back(border(site.operation.after));
    x = b.concat(parts, static_cast<int64_t>(axis));
  }
  return x;
}

ValueId concat_by_updates(const Site& site) {
  if (!site.is(Primitive::Concat)) return kNone;
  Builder& b = site.b;
  ValueId whole = b.full(site.result.shape, integer_scalar(0, site.type));
  std::vector<Cut> cuts = arrays::whole_cuts(site.result.shape);
  Dim start = 0;
  for (const ValueId part : site.inputs) {
    cuts[static_cast<size_t>(site.axis())] = {start, site.size(part, site.axis())};
    // `Builder::update_slice` would join the parts again.
    whole = b.add({.primitive = Primitive::UpdateSlice, .cuts = cuts}, {whole, part}, site.result);
    start = start + site.size(part, site.axis());
  }
  return whole;
}

ValueId flip_by_take(const Site& site) {
  if (!site.is(Primitive::Flip)) return kNone;
  Builder& b = site.b;
  ValueId x = site.x();
  for (const int64_t axis : site.operation.axes) {
    const Dim size = site.size(x, axis);
    x = b.take(x, b.apply(Op::Sub, {b.size(size - 1), b.arange(size)}), axis);
  }
  return x;
}

ValueId positions_of(Builder& b, const Cut& cut) {
  if (!cut.count) return b.size(cut.start);
  ValueId positions = b.arange(*cut.count);
  if (cut.step != 1) positions = b.apply(Op::Mul, {positions, b.integer(cut.step)});
  return cut.start == 0 ? positions : b.apply(Op::Add, {positions, b.size(cut.start)});
}

ValueId slice_by_take(const Site& site) {
  if (!site.is(Primitive::Slice) && !site.is(Primitive::DynamicSlice)) return kNone;
  ValueId x = site.x();
  int64_t axis = 0;
  for (const Cut& cut : site.operation.cuts) {
    if (cut != Cut{0, site.size(x, axis)}) x = site.b.take(x, positions_of(site.b, cut), axis);
    if (cut.count) ++axis;
  }
  return x;
}

ValueId take_by_gather(const Site& site) {
  if (!site.is(Primitive::Take)) return kNone;
  Builder& b = site.b;
  const Shape shape = b.shape(site.x());
  const auto taken = shape.begin() + site.axis();
  const Dim before = product({shape.begin(), taken});
  const ValueId blocks = b.reshape(site.x(), {before, *taken, product({taken + 1, shape.end()})});
  const ValueId columns = b.reshape(site.y(), {1, product(b.shape(site.y()))});
  return b.reshape(b.gather(blocks, {b.unsqueeze(b.arange(before), {1}), columns}), site.result.shape);
}

ValueId gather_by_take(const Site& site) {
  if (!site.is(Primitive::Gather)) return kNone;
  Builder& b = site.b;
  const Shape shape = b.shape(site.x());
  const size_t count = site.inputs.size() - 1;
  ValueId row = site.inputs[1];
  for (size_t axis = 1; axis < count; ++axis)
    row = b.apply(Op::Add, {b.apply(Op::Mul, {row, b.size(shape[axis])}), site.inputs[axis + 1]});
  Shape rows(shape.begin() + static_cast<ptrdiff_t>(count) - 1, shape.end());
  rows[0] = product(std::span(shape).first(count));
  return b.take(b.reshape(site.x(), rows), row, 0);
}

}  // namespace hdfg::legalization
