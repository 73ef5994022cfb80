#include <algorithm>
#include <unordered_set>

#include "translator/arrays/lower.h"

namespace hdfg::arrays {
namespace {

class Sweeper {
 public:
  explicit Sweeper(Module& module) : module_(module), matters_(module.functions.size()) {}

  void run() {
    for (const FunctionId id : callees_first(module_)) {
      Function& function = module_.functions[static_cast<size_t>(id)];
      used_.clear();
      sweep(function.nodes, results_of(function));
      matters_[static_cast<size_t>(id)] =
          !function.variables.empty() ||
          std::ranges::any_of(function.nodes, [&](const Node& node) { return matters(node); });
    }
  }

 private:
  /// Whether the node is needed even if its results are not: it checks, or holds an instance with variables.
  [[nodiscard]] bool matters(const Node& node) const {
    if (const Call* call = node.as<Call>()) return matters_[static_cast<size_t>(call->callee)];
    if (node.as<External>() != nullptr) return node.outputs.empty();
    return node.is(Primitive::Check) != nullptr ||
           std::ranges::any_of(blocks_of(node), [&](const Block* block) {
             return std::ranges::any_of(block->nodes, [&](const Node& held) { return matters(held); });
           });
  }

  void sweep(std::vector<Node>& nodes, const std::vector<ValueId>& results) {
    used_.insert(results.begin(), results.end());
    std::vector<Node> kept;
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      if (std::ranges::none_of(node->outputs, [&](ValueId id) { return used_.contains(id); }) &&
          !matters(*node))
        continue;
      if (node->as<Branch>() != nullptr) drop_unused_results(*node);
      for (Block* block : blocks_of(*node)) sweep(block->nodes, block->results);
      used_.insert(node->inputs.begin(), node->inputs.end());
      kept.push_back(std::move(*node));
    }
    nodes.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
  }

  void drop_unused_results(Node& branch) const {
    for (auto n = std::ssize(branch.outputs); n-- > 0;) {
      if (used_.contains(branch.outputs[static_cast<size_t>(n)])) continue;
      branch.outputs.erase(branch.outputs.begin() + n);
      for (Block* block : blocks_of(branch)) block->results.erase(block->results.begin() + n);
    }
  }

  Module& module_;
  std::vector<bool> matters_;  ///< For each function.
  std::unordered_set<ValueId> used_;
};

}  // namespace

void remove_unused(Module& module) { Sweeper(module).run(); }

}  // namespace hdfg::arrays
