#include "translator/loops/groups.h"

#include <algorithm>

namespace hdfg::loops {

Group group_at(const Graph& graph, const Machine& machine, std::span<const Node* const> nodes,
               std::span<const std::vector<ValueId>> deaths, const Facts& facts) {
  Group best;
  if (!machine.schedules) return best;
  const GroupKinds kinds{machine.allows(Schedule::Rows), machine.allows(Schedule::Attention),
                         machine.allows(Schedule::Siblings), machine.allows(Schedule::Stencils)};
  const auto is_inner = [&](size_t member, size_t count) {
    return std::ranges::any_of(deaths.first(count), [&](const std::vector<ValueId>& dying) {
      return std::ranges::count(dying, nodes[member]->outputs[0]) > 0;
    });
  };
  for (const std::unique_ptr<GroupFinder>& finder : finders_at(graph, *nodes.front(), facts, kinds)) {
    for (size_t next = 1; next < nodes.size() && finder->add(*nodes[next]);) ++next;
    Group group = finder->best(is_inner);
    if (group.count > best.count) best = std::move(group);
  }
  return best;
}

}  // namespace hdfg::loops
