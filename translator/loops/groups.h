// Chooses the equations that get one kernel.
#pragma once

#include <span>

#include "hdfg/passes/group_finder.h"
#include "translator/loops/machine.h"

namespace hdfg::loops {

/// The longest group that starts `nodes`. `deaths` has the values that each of the nodes is the last to use,
/// and `facts` holds before the first.
[[nodiscard]] Group group_at(const Graph& graph, const Machine& machine, std::span<const Node* const> nodes,
                             std::span<const std::vector<ValueId>> deaths, const Facts& facts);

}  // namespace hdfg::loops
