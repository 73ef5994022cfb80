#include "hdfg/passes/gather_groups.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "hdfg/passes/editing.h"
#include "hdfg/passes/group_finder.h"

namespace hdfg {
namespace {

/// A group's members may have this many other equations among them.
constexpr int kMostPassedEquations = 12;

bool reads_any_of(const Node& node, const std::set<ValueId>& values) {
  return std::ranges::any_of(node.inputs, [&](ValueId input) { return values.contains(input); });
}

class Gatherer {
 public:
  Gatherer(const Graph& graph, std::vector<Node>& nodes, const std::vector<ValueId>& results,
           const Facts& facts)
      : graph_(graph),
        nodes_(nodes),
        results_(results.begin(), results.end()),
        facts_(facts_within(nodes, facts)) {
    for (const ValueId result : results) ++uses_[result];
    for (const Node& node : nodes) for_each_use(node, [&](ValueId value) { ++uses_[value]; });
  }

  void run() {
    for (size_t position = 0; position < nodes_.size();) {
      Gathering best;
      for (const std::unique_ptr<GroupFinder>& finder : finders_at(graph_, nodes_[position], facts_)) {
        Gathering found = gather(*finder, position);
        if (found.members.size() > best.members.size()) best = std::move(found);
      }
      position = best.members.empty() ? position + 1 : arrange(best);
    }
  }

 private:
  struct Gathering {
    std::vector<std::pair<size_t, Node>> members;  ///< With their positions.
    std::set<size_t> followers;                    ///< The positions of others that need their results.
  };

  /// Whether other equations may be moved past it.
  [[nodiscard]] bool can_be_passed(const Node& node) const {
    const Equation* equation = node.as<Equation>();
    return node.as<Constant>() != nullptr ||
           (equation != nullptr && !equation->has_base && !results_.contains(node.outputs[0]) &&
            !may_fail(graph_, node, facts_));
  }

  /// The node as it could join members that have these results.
  const Node& candidate(const Node& node, const std::set<ValueId>& made) {
    const Equation* equation = node.as<Equation>();
    if (equation == nullptr || !equation->has_base || !made.contains(node.inputs[0]) ||
        may_fail(graph_, node, facts_)) {
      return node;
    }
    std::optional<Node> choice = as_choice(graph_, node);
    return choice && !may_fail(graph_, *choice, facts_) ? choices_.emplace_back(std::move(*choice)) : node;
  }

  Gathering gather(GroupFinder& finder, size_t first) {
    Gathering found;
    std::vector<size_t> positions = {first};
    std::set<ValueId> made = {nodes_[first].outputs[0]};
    std::set<ValueId> late;  // The results of the followers.
    int passed = 0;
    for (size_t position = first + 1; position < nodes_.size() && passed < kMostPassedEquations; ++position) {
      const Node& node = nodes_[position];
      const bool can_move = late.empty() || (!reads_any_of(node, late) && can_be_passed(node));
      if (can_move && finder.add(candidate(node, made))) {
        positions.push_back(position);
        made.insert(node.outputs[0]);
        continue;
      }
      if (!can_be_passed(node)) break;
      passed += node.as<Equation>() != nullptr ? 1 : 0;
      if (!reads_any_of(node, made) && !reads_any_of(node, late)) continue;
      late.insert(node.outputs[0]);
      found.followers.insert(position);
    }
    const Group group = finder.best([&](size_t member, size_t count) {
      const ValueId result = nodes_[positions[member]].outputs[0];
      int64_t uses = 0;
      for (size_t n = 0; n < count; ++n) uses += std::ranges::count(nodes_[positions[n]].inputs, result);
      return uses == uses_[result];
    });
    for (size_t n = 0; n < group.count; ++n) found.members.emplace_back(positions[n], *finder.members()[n]);
    return found;
  }

  /// Puts the other nodes that lie among the members before or after them, and gives where the members end.
  size_t arrange(Gathering& group) {
    const size_t first = group.members.front().first;
    std::vector<Node> order;
    std::vector<Node> after;
    auto member = group.members.begin();
    for (size_t position = first; member != group.members.end(); ++position) {
      if (member->first == position) {
        ++member;
      } else {
        (group.followers.contains(position) ? after : order).push_back(std::move(nodes_[position]));
      }
    }
    for (auto& [position, node] : group.members) order.push_back(std::move(node));
    const size_t end = first + order.size();
    std::ranges::move(after, std::back_inserter(order));
    std::ranges::move(order, nodes_.begin() + static_cast<ptrdiff_t>(first));
    return end;
  }

  const Graph& graph_;
  std::vector<Node>& nodes_;
  std::set<ValueId> results_;
  Facts facts_;
  std::unordered_map<ValueId, int64_t> uses_;
  std::deque<Node> choices_;  ///< Finders point to them.
};

}  // namespace

Program gather_groups(const Program& program) {
  return rewrite_blocks(program, BlockOrder::OuterFirst,
                        [](Graph& graph, std::vector<Node>& nodes, const auto& results, const Facts& facts) {
                          Gatherer(graph, nodes, results, facts).run();
                        });
}

}  // namespace hdfg
