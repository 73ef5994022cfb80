#include "translator/onnx/scan_rows.h"

#include <algorithm>
#include <limits>

#include "hdfg/facts.h"
#include "translator/arrays/builder.h"

namespace hdfg::onnx {

ScanRows::ScanRows(ModelBuilder& builder, SizeWriter& sizes, EdgeId base, size_t axis, Dim start,
                   int64_t step)
    : builder_(builder),
      sizes_(sizes),
      base_(base),
      type_(builder.type(base)),
      axis_(static_cast<int64_t>(axis)),
      length_(builder.edge(base).shape->at(axis)),
      row_(*builder.edge(base).shape),
      start_(std::move(start)),
      step_(step) {
  row_.erase(row_.begin() + axis_);
}

EdgeId ScanRows::slice(const Dim& from, const Dim& to) {
  return builder_.apply(
      "Slice", {base_, sizes_.vector({from}), sizes_.vector({to}), builder_.integers({axis_})}, type_);
}

EdgeId ScanRows::earlier_row(size_t lag) {
  Dim position = start_ - static_cast<int64_t>(lag) * step_;
  EdgeId rows = base_;
  if (!Facts().proves_nonnegative(position) || !Facts().proves_nonnegative(length_ - 1 - position)) {
    Shape one_row = row_;
    one_row.insert(one_row.begin() + axis_, 1);
    const EdgeId zeros =
        builder_.apply("ConstantOfShape", {sizes_.vector(one_row)}, type_, {{"value", Tensor(type_, {1})}});
    rows = builder_.apply("Concat", {slice(position, position + 1), zeros}, type_, {{"axis", axis_}});
    position = 0;
  }
  const EdgeId row = builder_.apply("Gather", {rows, sizes_.scalar(position)}, type_, {{"axis", axis_}});
  builder_.edge(row).shape = row_;
  return row;
}

EdgeId ScanRows::aligned(EdgeId stacked, const Dim& count) {
  // After no pass, a runtime knows only the fixed sizes of a row.
  if (!constant_sizes(row_) && !Facts().proves_nonnegative(count - 1)) {
    Shape shape = row_;
    shape.insert(shape.begin(), count);
    stacked = builder_.apply("Reshape", {stacked, sizes_.vector(shape)}, type_, {{"allowzero", int64_t{1}}});
  }
  if (step_ < 0) {
    const EdgeId back = builder_.integers({-1});
    const EdgeId past_first = builder_.integers({-std::numeric_limits<int64_t>::max()});
    stacked = builder_.apply("Slice", {stacked, back, past_first, builder_.integers({0}), back}, type_);
  }
  if (axis_ == 0) return stacked;
  arrays::Axes order = arrays::first_axes(row_.size() + 1);
  std::rotate(order.begin(), order.begin() + 1, order.begin() + axis_ + 1);
  return builder_.apply("Transpose", {stacked}, type_, {{"perm", order}});
}

EdgeId ScanRows::place(EdgeId stacked, const Dim& passes) {
  const Dim count = Facts().proves_nonnegative(passes) ? passes : max(passes, 0);
  const Dim lowest = step_ > 0 ? start_ : start_ - count + 1;
  Edges parts = {aligned(stacked, count)};
  // With no pass `lowest` can be anything, and the two slices still meet.
  if (lowest != 0) parts.insert(parts.begin(), slice(0, lowest));
  if (lowest + count != length_) parts.push_back(slice(lowest + count, length_));
  return parts.size() == 1 ? parts[0] : builder_.apply("Concat", parts, type_, {{"axis", axis_}});
}

}  // namespace hdfg::onnx
