// Splits an innermost loop where a guard on its index changes, so that the interior runs with no guard.
#pragma once

#include "translator/loops/builder.h"

namespace hdfg::loops {

/// `value` with each guard on the range's index as it is in the middle of the range.
[[nodiscard]] Expr in_interior(Builder& builder, const Range& range, const Expr& value);

/// Adds `target = value` over `range`, in one piece or a few, each on vectors if that is faster.
void add_innermost_loops(Builder& builder, const Range& range, const Expr& target, const Expr& value);

}  // namespace hdfg::loops
