#include <algorithm>
#include <unordered_set>

#include "hdfg/passes/analysis.h"
#include "hdfg/passes/passes.h"

namespace hdfg {
namespace {

void sweep(Graph& graph, std::vector<Node>& nodes, const std::vector<ValueId>& results, const Facts& outer) {
  const Facts facts = facts_within(nodes, outer);
  std::unordered_set<ValueId> used(results.begin(), results.end());
  std::vector<Node> kept;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    const bool is_used =
        std::ranges::any_of(node->outputs, [&](ValueId output) { return used.contains(output); });
    if (!is_used && !may_fail(graph, *node, facts)) continue;
    for_each_use(*node, [&](ValueId value) { used.insert(value); });
    kept.push_back(std::move(*node));
  }
  nodes.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
}

}  // namespace

Program remove_dead_code(const Program& program) {
  return rewrite_blocks(program, BlockOrder::InnerFirst, sweep);
}

}  // namespace hdfg
