#include "hdfg/graph.h"

#include <algorithm>
#include <unordered_map>

#include "hdfg/names.h"

namespace hdfg {
namespace {

/// `BlockType` is const where `NodeType` is.
template <class BlockType, class NodeType>
std::vector<BlockType*> blocks_in(NodeType& node) {
  if (auto* branch = node.template as<Branch>()) return {&branch->then, &branch->otherwise};
  auto* loop = node.template as<Loop>();
  if (loop == nullptr) return {};
  if (loop->test) return {&*loop->test, &loop->body};
  return {&loop->body};
}

void each_expr(auto& node, const auto& visitor) {
  const auto each_bound = [&](auto& range) {
    visitor(range.begin);
    visitor(range.end);
  };
  if (auto* equation = node.template as<Equation>()) {
    for (auto& range : equation->ranges) each_bound(range);
    for (auto& subscript : equation->target) visitor(subscript);
    visitor(equation->value);
  }
  if (auto* check = node.template as<Check>()) visitor(check->condition);
  if (auto* loop = node.template as<Loop>()) each_bound(loop->range);
}

class VariableCollector {
 public:
  std::vector<Variable> variables;

  void add(const Graph& graph, const Port& port, const std::string& scope, const Shape& leading) {
    const Value& value = graph.value(port.incoming);
    Shape shape = port.kind == Kind::State ? leading : Shape();
    shape.insert(shape.end(), value.shape.begin(), value.shape.end());
    variables.push_back({join_scope(scope, port.name), &port, value.type, std::move(shape)});
  }

  void add_private(const Graph& graph, const std::string& scope, const Shape& leading) {
    for (const Port& port : graph.variables) add(graph, port, scope, leading);
    for_each_node(graph.nodes, [&](const Node& node) {
      const Call* call = node.as<Call>();
      if (call == nullptr || barren_.contains(call->callee.get())) return;
      Shape inner = leading;
      for (const MapAxis& axis : call->axes) inner.push_back(axis.size);
      const size_t before = variables.size();
      add_private(*call->callee, join_scope(scope, join_scope(scope_path(graph, node.instance), node.name)),
                  inner);
      if (variables.size() == before) barren_.insert(call->callee.get());
    });
  }

 private:
  std::unordered_set<const Graph*> barren_;  ///< Callees with no variables at any depth.
};

}  // namespace

ValueId Graph::add(Value value) {
  values.push_back(std::move(value));
  return static_cast<ValueId>(values.size() - 1);
}

std::string scope_path(const Graph& graph, InstanceId instance) {
  if (instance <= 0) return {};
  return join_scope(scope_path(graph, graph.instance(instance).parent), graph.instance(instance).scope);
}

std::string describe(DType type, const Shape& shape) {
  return std::string(name_of(type)) + (shape.empty() ? "" : to_string(shape));
}

std::string to_string(const Setting& setting) {
  if (!setting.text.empty() || (setting.sizes.empty() && !setting.is_list)) return setting.text;
  return setting.is_list ? to_string(setting.sizes) : to_string(setting.sizes.front());
}

std::vector<const Block*> blocks_of(const Node& node) { return blocks_in<const Block>(node); }

std::vector<Block*> blocks_of(Node& node) { return blocks_in<Block>(node); }

void for_each_node(const std::vector<Node>& nodes, const std::function<void(const Node&)>& visitor) {
  for (const Node& node : nodes) {
    visitor(node);
    for (const Block* block : blocks_of(node)) for_each_node(block->nodes, visitor);
  }
}

void for_each_use(const Node& node, const std::function<void(ValueId)>& visitor) {
  for (const ValueId input : node.inputs) visitor(input);
  for (const Block* block : blocks_of(node)) {
    for (const Node& inner : block->nodes) for_each_use(inner, visitor);
    for (const ValueId result : block->results) visitor(result);
  }
}

void replace_uses(Node& node, const std::function<ValueId(ValueId)>& replacement) {
  for (ValueId& input : node.inputs) input = replacement(input);
  for (Block* block : blocks_of(node)) {
    for (Node& inner : block->nodes) replace_uses(inner, replacement);
    for (ValueId& result : block->results) result = replacement(result);
  }
}

void for_each_expr(const Node& node, const std::function<void(const Expr&)>& visitor) {
  each_expr(node, visitor);
}

void replace_exprs(Node& node, const std::function<Expr(const Expr&)>& replacement) {
  each_expr(node, [&](Expr& expr) { expr = replacement(expr); });
}

void tidy_inputs(Node& node) {
  const Equation* equation = node.as<Equation>();
  if (equation == nullptr && node.as<Check>() == nullptr) return;
  std::vector<ValueId> kept;
  std::unordered_map<ValueId, int> slots;
  const auto slot_of = [&](int old_slot) {
    const ValueId value = node.inputs[static_cast<size_t>(old_slot)];
    const auto [entry, is_new] = slots.emplace(value, static_cast<int>(kept.size()));
    if (is_new) kept.push_back(value);
    return entry->second;
  };
  if (equation != nullptr && equation->has_base) slot_of(0);
  replace_exprs(node, [&](const Expr& root) {
    return rewrite(root, [&](const Expr& expr) {
      if (expr->op != Op::Read) return expr;
      const int slot = slot_of(expr->slot);
      return slot == expr->slot ? expr : read(slot, expr->type, expr->args);
    });
  });
  node.inputs = std::move(kept);
}

bool is_plain_definition(const Equation& equation, const Shape& shape) {
  if (equation.update || equation.ranges.size() != shape.size()) return false;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Range& range = equation.ranges[axis];
    const std::string* index = as_index(equation.target[axis]);
    if (index == nullptr || *index != range.index || as_dim(range.begin) != Dim(0) ||
        as_dim(range.end) != shape[axis]) {
      return false;
    }
  }
  return true;
}

std::vector<std::string> dimensions_of(const Graph& top, const Port& port) {
  const Shape& shape = top.value(port.value()).shape;
  std::vector<std::string> names = port.dimensions;
  names.resize(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    std::set<std::string> symbols;
    collect_names(shape[axis], Atom::Kind::Symbol, symbols);
    if (names[axis].empty() && !symbols.empty()) names[axis] = *symbols.begin();
  }
  return names;
}

std::vector<Variable> variables_of(const Graph& top) {
  VariableCollector collector;
  for (const Port& port : top.arguments) {
    if (port.kind == Kind::State || is_param(port.kind)) collector.add(top, port, {}, {});
  }
  collector.add_private(top, {}, {});
  return std::move(collector.variables);
}

}  // namespace hdfg
