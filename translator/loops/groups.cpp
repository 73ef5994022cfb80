#include "translator/loops/groups.h"

#include "translator/loops/rows.h"

namespace hdfg::loops {

Group group_at(const Graph& graph, const Machine& machine, std::span<const Node* const> nodes,
               std::span<const std::vector<ValueId>> /*deaths*/, const Facts& /*facts*/) {
  if (!machine.allows(Schedule::Rows)) return {};
  const RowGroup rows = row_group_at(graph, nodes);
  return {rows.count, rows.axes};
}

}  // namespace hdfg::loops
