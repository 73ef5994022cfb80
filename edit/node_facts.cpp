#include "edit/node_facts.h"

#include <unordered_set>

namespace hdfg::edit {
namespace {

void add_defined(const Node& node, std::unordered_set<ValueId>& defined) {
  defined.insert(node.outputs.begin(), node.outputs.end());
  if (const Loop* loop = node.as<Loop>()) defined.insert(loop->carried.begin(), loop->carried.end());
  for (const Block* block : blocks_of(node)) {
    for (const Node& inner : block->nodes) add_defined(inner, defined);
  }
}

std::set<std::string> outer_indices(const Node& node) {
  std::set<std::string> indices;
  for (const Block* block : blocks_of(node)) {
    for (const Node& inner : block->nodes) indices.merge(outer_indices(inner));
  }
  if (const Loop* loop = node.as<Loop>()) indices.erase(loop->range.index);
  for_each_expr(node, [&](const Expr& expr) { indices.merge(free_indices(expr)); });
  if (const Equation* equation = node.as<Equation>()) {
    for (auto range = equation->ranges.rbegin(); range != equation->ranges.rend(); ++range) {
      indices.erase(range->index);
      indices.merge(free_indices(range->begin));
      indices.merge(free_indices(range->end));
    }
  }
  return indices;
}

void add_symbols(const Shape& shape, SymbolFinder::Symbols& symbols) {
  for (const Dim& size : shape) collect_names(size, Atom::Kind::Symbol, symbols);
}

}  // namespace

std::vector<ValueId> free_values(const Node& node) {
  std::unordered_set<ValueId> seen;
  add_defined(node, seen);
  std::vector<ValueId> values;
  for_each_use(node, [&](ValueId value) {
    if (seen.insert(value).second) values.push_back(value);
  });
  return values;
}

bool uses_outer_index(const Node& node) { return !outer_indices(node).empty(); }

bool is_literal(const Node& node) {
  const Equation* equation = node.as<Equation>();
  return node.as<Constant>() != nullptr ||
         (equation != nullptr && node.inputs.empty() && equation->value->op == Op::Const);
}

void SymbolFinder::add(const Graph& graph, const Node& node, Symbols& symbols) {
  for (const ValueId value : node.outputs) add_symbols(graph.value(value).shape, symbols);
  for_each_expr(node, [&](const Expr& expr) { collect_symbols(expr, symbols); });
  for (const Block* block : blocks_of(node)) {
    for (const Node& inner : block->nodes) add(graph, inner, symbols);
  }
  if (const Call* call = node.as<Call>()) {
    for (const MapAxis& axis : call->axes) add_symbols({axis.size}, symbols);
    const Symbols& inner = of_callee(*call->callee);
    symbols.insert(inner.begin(), inner.end());
  }
}

void SymbolFinder::add_ports(const Graph& graph, Symbols& symbols) {
  for (const std::vector<Port>* ports : {&graph.arguments, &graph.variables}) {
    for (const Port& port : *ports) {
      add_symbols(graph.value(port.value()).shape, symbols);
      if (const Expr* initial = std::get_if<Expr>(&port.initial)) collect_symbols(*initial, symbols);
    }
  }
}

const SymbolFinder::Symbols& SymbolFinder::of_callee(const Graph& callee) {
  if (const auto found = callees_.find(&callee); found != callees_.end()) return found->second;
  Symbols symbols;
  add_ports(callee, symbols);
  for (const Node& node : callee.nodes) add(callee, node, symbols);
  return callees_[&callee] = std::move(symbols);
}

}  // namespace hdfg::edit
