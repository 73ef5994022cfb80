// The part of Builder that writes small known values out, so that arithmetic on shapes leaves no nodes
// behind.
#include <algorithm>

#include "hdfg/instantiate/builder.h"

namespace hdfg::instantiation {
namespace {

/// Each element is repeated in all that is computed from it, so long formulas stay in their nodes.
bool is_brief(const Contents& contents) {
  constexpr int kMaxDepth = 8;
  const List* list = std::get_if<List>(&contents);
  return list == nullptr ||
         std::ranges::all_of(list->elements, [](const Expr& element) { return element->depth <= kMaxDepth; });
}

Contents with_plain_sizes(Contents contents, const Builder& builder) {
  List* list = std::get_if<List>(&contents);
  if (list == nullptr) return contents;
  const Facts facts = builder.facts();
  for (Expr& element : list->elements) element = settle_sizes(element, facts);
  return simplest(std::move(*list));
}

void erase_nodes(std::vector<Node>& nodes, const std::function<bool(const Node&)>& is_unwanted) {
  std::erase_if(nodes, is_unwanted);
  for (Node& node : nodes) {
    for (Block* block : blocks_of(node)) erase_nodes(block->nodes, is_unwanted);
  }
}

}  // namespace

bool Builder::is_plain(ValueId id) const {
  return is_known(id) && !known_.at(id).needs_weights && is_small(value(id).shape);
}

std::optional<List> Builder::plain_contents(ValueId id) {
  if (!is_plain(id)) return std::nullopt;
  try {
    const Contents found = with_plain_sizes(contents(id), *this);
    return is_brief(found) ? std::optional<List>(to_list(found)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // The run will give it, or fail on it.
  }
}

bool Builder::fold(const Node& node) {
  const auto can_fold = [&](ValueId id) { return is_plain(id) && known_.at(id).recipe; };
  const bool computes = node.as<Call>() != nullptr || !node.inputs.empty();
  if (!computes || node.outputs.empty() || !std::ranges::all_of(node.outputs, can_fold)) return false;
  Evaluation result;
  try {
    result = run(node);
  } catch (const Error&) {
    return false;  // The run will give it, or fail on it.
  }
  for (Contents& output : result.outputs) output = with_plain_sizes(std::move(output), *this);
  for (Check& check : result.checks) check.condition = settle_sizes(check.condition, {});
  const auto fails = [](const Check& check) { return Facts().decide(check.condition) == false; };
  if (std::ranges::any_of(result.checks, fails) || !std::ranges::all_of(result.outputs, is_brief))
    return false;
  for (const Check& check : result.checks) require(check.condition, node.at, [&] { return check.message; });
  for (size_t n = 0; n < node.outputs.size(); ++n) {
    const ValueId output = node.outputs[n];
    const Contents& elements = *(known_.at(output).contents = std::move(result.outputs[n]));
    const Tensor* tensor = std::get_if<Tensor>(&elements);
    Node written = tensor != nullptr ? Node{.op = Constant{*tensor}, .outputs = {output}}
                                     : definition(output, list_term(std::get<List>(elements)), {});
    written.at = node.at;
    blocks_.back().nodes.push_back(std::move(written));
  }
  return true;
}

std::unordered_set<ValueId> Builder::used_values() const {
  std::unordered_set<ValueId> used;
  for (const Node& node : blocks_.front().nodes) for_each_use(node, [&](ValueId id) { used.insert(id); });
  for (const auto* ports : {&graph_.arguments, &graph_.variables}) {
    for (const Port& port : *ports) used.insert(port.outgoing);
  }
  return used;
}

void Builder::drop_unused_lists() {
  const std::unordered_set<ValueId> used = used_values();
  erase_nodes(blocks_.front().nodes, [&](const Node& node) {
    const bool is_list =
        node.as<Constant>() != nullptr || (node.as<Equation>() != nullptr && node.inputs.empty());
    return is_list && !used.contains(node.outputs[0]) && plain_contents(node.outputs[0]);
  });
}

}  // namespace hdfg::instantiation
