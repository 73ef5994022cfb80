// Finds equations that can run row by row in one loop, as those of a softmax can.
#pragma once

#include <span>

#include "hdfg/graph.h"

namespace hdfg::loops {

/// The first `count` nodes share their first `axes` ranges. Each is a plain definition of at most one axis
/// more, and reads the results of the others only in its own row.
struct RowGroup {
  size_t count = 0;
  size_t axes = 0;
};

/// The longest group that starts `nodes` and is worth making; its count is 0 if there is none.
[[nodiscard]] RowGroup row_group_at(const Graph& graph, std::span<const Node* const> nodes);

}  // namespace hdfg::loops
