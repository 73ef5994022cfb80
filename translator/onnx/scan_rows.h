// The operators around a loop that has a scan output.
#pragma once

#include "translator/onnx/model_builder.h"
#include "translator/onnx/sizes.h"

namespace hdfg::onnx {

/// The rows of one tensor that a loop writes, one in each pass.
class ScanRows {
 public:
  /// `base` is the tensor before the loop. Pass `n` writes row `start + n * step` of `axis`, and the step is
  /// 1 or -1.
  ScanRows(ModelBuilder& builder, SizeWriter& sizes, EdgeId base, size_t axis, Dim start, int64_t step);

  /// The row that a pass before the first would have written. Where `base` has none there, any row.
  EdgeId earlier_row(size_t lag);
  /// `base` with the loop's scan output in place. `passes` may be negative.
  EdgeId place(EdgeId stacked, const Dim& passes);

 private:
  EdgeId slice(const Dim& from, const Dim& to);
  /// The scan output in the order, and with the axes, of `base`.
  EdgeId aligned(EdgeId stacked, const Dim& count);

  ModelBuilder& builder_;
  SizeWriter& sizes_;
  EdgeId base_;
  DType type_;
  int64_t axis_;
  Dim length_;
  Shape row_;
  Dim start_;
  int64_t step_;
};

}  // namespace hdfg::onnx
