#include "edit/fold.h"

#include <algorithm>
#include <unordered_set>

#include "edit/known_values.h"
#include "edit/prune.h"
#include "edit/rewiring.h"
#include "translator/config/apply.h"

namespace hdfg::edit {
namespace {

class InstanceFolder {
 public:
  explicit InstanceFolder(KnownValues& known) : known_(known) {}

  /// Nothing if there is nothing to fold.
  std::optional<std::vector<Node>> run() {
    const Graph& graph = known_.graph();
    for (const std::vector<Port>* ports : {&graph.arguments, &graph.variables}) {
      for (const Port& port : *ports) needed_.insert(port.outgoing);
    }
    std::vector<Node> nodes = graph.nodes;
    fold(nodes);
    return is_changed_ ? std::optional(std::move(nodes)) : std::nullopt;
  }

 private:
  /// From the end, so that only the last of a chain of known nodes is stored.
  void fold(std::vector<Node>& nodes) {
    std::vector<Node> reversed;
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      const bool is_known = !node->outputs.empty() && known_.has(node->outputs[0]);
      const bool is_needed =
          std::ranges::any_of(node->outputs, [&](ValueId id) { return needed_.contains(id); });
      if (is_known && is_needed && add_constants(*node, reversed)) continue;
      if (is_needed || !is_known) fold_inside(*node);
      reversed.push_back(std::move(*node));
    }
    nodes.assign(std::make_move_iterator(reversed.rbegin()), std::make_move_iterator(reversed.rend()));
  }

  bool add_constants(const Node& node, std::vector<Node>& nodes) {
    constexpr double kFewElements = 4096;
    double size = 0;
    for (const ValueId output : node.outputs)
      size += static_cast<double>(product(known_.graph().value(output).shape).offset());
    if (is_literal(node) || size > std::max(known_.stored_size(node.outputs[0]), kFewElements)) return false;
    std::vector<Node> constants;
    try {
      for (const ValueId output : node.outputs)
        constants.push_back({Constant{known_.of(output)}, {}, {output}, {}, node.instance, node.at});
    } catch (const Error&) {
      return false;  // It stays, and reports this if it ever runs.
    }
    nodes.insert(nodes.end(), constants.begin(), constants.end());
    return is_changed_ = true;
  }

  void fold_inside(Node& node) {
    for (Block* block : blocks_of(node)) {
      needed_.insert(block->results.begin(), block->results.end());
      fold(block->nodes);
    }
    needed_.insert(node.inputs.begin(), node.inputs.end());
    Call* call = node.as<Call>();
    if (call == nullptr || (is_from_built_in_library(*call->callee) && !is_edited(*call->callee))) return;
    KnownValues inner(known_, node);
    if (std::optional<std::vector<Node>> folded = InstanceFolder(inner).run()) {
      Graph callee = editable_copy(*call->callee, {Change::Kind::Folded});
      callee.nodes = std::move(*folded);
      call->callee = std::make_shared<const Graph>(std::move(callee));
      is_changed_ = true;
    }
  }

  KnownValues& known_;
  std::unordered_set<ValueId> needed_;
  bool is_changed_ = false;
};

}  // namespace

Program fold(const Program& program) {
  KnownValues known(program);
  std::optional<std::vector<Node>> nodes = InstanceFolder(known).run();
  if (!nodes) return program;
  Graph top = *program.top;
  top.nodes = std::move(*nodes);
  return prune(with_top(program, std::move(top)), Roots::Effects, unread_arguments(program));
}

}  // namespace hdfg::edit
