// Finds the tensors that a loop fills one row at a time. ONNX stacks such rows as a scan output, where an
// update would copy the whole tensor in every pass.
#pragma once

#include <map>
#include <optional>

#include "translator/arrays/ir.h"

namespace hdfg::onnx {

struct Scan {
  const arrays::Node* update;  ///< The UpdateSlice whose values are the row.
  size_t axis;
  Dim offset;  ///< The row's position, less the loop's variable.
  /// The Slices that read a row that the loop has written, with how many passes back: 0 for this one.
  std::map<const arrays::Node*, size_t> lags = {};
  size_t history = 0;  ///< The greatest of those: so many rows are carried from pass to pass.
};

/// For the carried value at `position`, if each pass replaces the next row, and reads only the last few rows
/// and those that no pass has written yet. The latter reads can go to the value that the loop started with.
[[nodiscard]] std::optional<Scan> find_scan(const arrays::Function& function, const arrays::Loop& loop,
                                            size_t position);

}  // namespace hdfg::onnx
