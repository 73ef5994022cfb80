// A pass, as those of passes.h.
#pragma once

#include "hdfg/graph.h"

namespace hdfg {

/// Moves together the equations that one kernel can compute (group_finder.h). An update of part of a member's
/// result, such as a causal mask, becomes a choice for each element, so that it can be a member too.
///
/// Nothing passes a node that may fail, an update, a block, or a node whose result leaves its block.
[[nodiscard]] Program gather_groups(const Program& program);

}  // namespace hdfg
