// Chooses the buffers of a group's results.
#pragma once

#include <set>
#include <span>

#include "hdfg/passes/group_finder.h"
#include "translator/loops/placement.h"

namespace hdfg::loops {

struct GroupSite {
  const Graph& graph;
  Module& module;
  Placement& placement;
  std::span<const Node* const> nodes;
  const std::vector<ValueId>& dying;  ///< Not used after the group.
  const Facts& facts;
  bool reuses_rows = true;  ///< Whether a row may be computed in the memory of a later result.
};

/// Gives the results whose buffers only the group uses, so that its loops may shrink them.
[[nodiscard]] std::set<ValueId> place_members(const GroupSite& site, const Group& group);

}  // namespace hdfg::loops
