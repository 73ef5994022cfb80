#include "hdfg/lifetimes.h"

#include <unordered_set>

namespace hdfg::interpret {
namespace {

/// Walks backward, so the first use that it meets is a value's last.
class LifetimeFinder {
 public:
  explicit LifetimeFinder(Lifetimes& lifetimes) : lifetimes_(lifetimes) {}

  /// Gives those that were not needed later.
  std::vector<ValueId> need(const std::vector<ValueId>& values) {
    std::vector<ValueId> last_uses;
    for (const ValueId id : values) {
      if (needed_.insert(id).second) last_uses.push_back(id);
    }
    history_.insert(history_.end(), last_uses.begin(), last_uses.end());
    return last_uses;
  }

  void walk(std::span<const Node> nodes) {
    for (size_t n = nodes.size(); n-- > 0;) {
      const Node& node = nodes[n];
      Releases& releases = lifetimes_[&node];
      releases.after_running = need(node.outputs);
      if (const auto* loop = node.as<Loop>()) walk_loop(node, *loop, releases);
      if (const auto* branch = node.as<Branch>()) walk_branch(*branch, releases);
      releases.after_reading = need(node.inputs);
    }
  }

 private:
  /// What comes from outside must last through every pass.
  void walk_loop(const Node& node, const Loop& loop, Releases& releases) {
    std::unordered_set<ValueId> inner;
    std::vector<ValueId> outer;
    const auto use = [&](const std::vector<ValueId>& values) {
      for (const ValueId id : values) {
        if (!inner.contains(id)) outer.push_back(id);
      }
    };
    const auto define = [&](const Node& definer) {
      if (const auto* carrier = definer.as<Loop>())
        inner.insert(carrier->carried.begin(), carrier->carried.end());
      inner.insert(definer.outputs.begin(), definer.outputs.end());
    };
    define(node);
    for (const Block* block : blocks_of(node)) {
      for_each_node(block->nodes, define);
      for (const Node& child : block->nodes) for_each_use(child, [&](ValueId id) { use({id}); });
      use(block->results);
    }
    for (const ValueId id : need(outer)) releases.after_running.push_back(id);
    releases.after_pass = need(loop.body.results);
    walk(loop.body.nodes);
    if (loop.test) {
      need(loop.carried);
      need(loop.test->results);
      walk(loop.test->nodes);
    }
  }

  /// Only one block runs, so each may use up the same values.
  void walk_branch(const Branch& branch, Releases& releases) {
    std::vector<ValueId> used_up;
    for (const Block* block : {&branch.then, &branch.otherwise}) {
      const size_t start = history_.size();
      need(block->results);
      walk(block->nodes);
      for (; history_.size() > start; history_.pop_back()) {
        needed_.erase(history_.back());
        used_up.push_back(history_.back());
      }
    }
    for (const ValueId id : need(used_up)) releases.after_running.push_back(id);
  }

  Lifetimes& lifetimes_;
  std::unordered_set<ValueId> needed_;
  std::vector<ValueId> history_;  ///< `needed_`, in the order of insertion.
};

}  // namespace

void find_lifetimes(std::span<const Node> nodes, const std::vector<ValueId>& results, Lifetimes& lifetimes) {
  if (lifetimes.empty()) lifetimes.reserve(nodes.size());
  LifetimeFinder finder(lifetimes);
  finder.need(results);
  finder.walk(nodes);
}

}  // namespace hdfg::interpret
