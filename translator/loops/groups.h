// Finds the equations that are faster in one kernel.
#pragma once

#include <span>

#include "hdfg/facts.h"
#include "hdfg/graph.h"
#include "translator/loops/machine.h"

namespace hdfg::loops {

/// The first `count` of some nodes. Fewer than two are no group.
struct Group {
  size_t count = 0;
  size_t axes = 0;  ///< The leading ones, which they share.
};

/// `deaths` has the values that each of the nodes is the last to use, and `facts` holds before the first.
[[nodiscard]] Group group_at(const Graph& graph, const Machine& machine, std::span<const Node* const> nodes,
                             std::span<const std::vector<ValueId>> deaths = {}, const Facts& facts = {});

}  // namespace hdfg::loops
