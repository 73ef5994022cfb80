// When an equation can write into the memory of a tensor that it reads.
#pragma once

#include "hdfg/facts.h"
#include "hdfg/graph.h"

namespace hdfg::loops {

/// Whether the equation is shown never to read an element of `value` after writing that element, in any order
/// of its combinations. `facts` holds in its block.
[[nodiscard]] bool can_overwrite(const Node& node, ValueId value, const Facts& facts);

/// Whether it can instead compute all that it writes, and then write just that.
[[nodiscard]] bool can_write_late(const Node& node, ValueId value, const Facts& facts);

/// Whether it writes every element of its output, or fails.
[[nodiscard]] bool writes_everything(const Graph& graph, const Node& node, const Facts& facts);

}  // namespace hdfg::loops
