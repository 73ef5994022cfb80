#include <algorithm>
#include <map>

#include "hdfg/passes/analysis.h"
#include "hdfg/passes/passes.h"

namespace hdfg {
namespace {

class SizeSimplifier {
 public:
  explicit SizeSimplifier(const Graph& graph) : facts_(facts_within(graph.nodes, {})) {
    for (const std::vector<Port>* ports : {&graph.arguments, &graph.variables}) {
      for (const Port& port : *ports) {
        const Shape& shape = graph.value(port.value()).shape;
        port_sizes_.insert(port_sizes_.end(), shape.begin(), shape.end());
      }
    }
    for (const Node& node : graph.nodes) {
      if (node.as<Check>() == nullptr) break;
      note_equality(node.as<Check>()->condition);
    }
  }

  Dim operator()(const Dim& dim) {
    return substitute(dim, [&](const Atom& atom) -> std::optional<Dim> {
      if (atom.is_name() || has_indices(Dim(atom))) return std::nullopt;
      // A port keeps its declared shape, and so must whatever has to agree with it.
      if (std::ranges::any_of(port_sizes_, [&](const Dim& size) { return mentions(size, atom); }))
        return std::nullopt;
      auto found = known_.find(atom);
      if (found == known_.end()) found = known_.emplace(atom, facts_.simplify(Dim(atom))).first;
      return found->second;
    });
  }

 private:
  void note_equality(const Expr& condition) {
    if (condition->op != Op::Equal) return;
    for (size_t side = 0; side < 2; ++side) {
      const Atom* atom = condition->args[side]->poly.as_atom();
      const std::optional<Dim> other = as_dim(condition->args[1 - side]);
      if (atom != nullptr && other && other->as_atom() != nullptr && other->as_atom()->is_name())
        known_.emplace(*atom, *other);
    }
  }

  Facts facts_;
  Shape port_sizes_;
  std::map<Atom, Dim> known_;
};

void simplify_sizes_in(Node& node, SizeSimplifier& simpler) {
  replace_exprs(node, [&](const Expr& root) {
    return rewrite(root, [&](const Expr& expr) {
      if (expr->op != Op::Poly) return expr;
      const Dim simple = simpler(expr->poly);
      return simple == expr->poly ? expr : poly(simple);
    });
  });
  for (Block* block : blocks_of(node)) {
    for (Node& inner : block->nodes) simplify_sizes_in(inner, simpler);
  }
}

}  // namespace

Program simplify_sizes(const Program& program) {
  // A callee's shapes would have to change too.
  bool has_calls = false;
  for_each_node(program.top->nodes,
                [&](const Node& node) { has_calls = has_calls || node.as<Call>() != nullptr; });
  if (has_calls || program.symbols.empty()) return program;

  auto graph = std::make_shared<Graph>(*program.top);
  SizeSimplifier simpler(*graph);
  for (Value& value : graph->values) {
    for (Dim& size : value.shape) {
      // Under checks that can never hold, anything follows.
      if (const Dim simple = simpler(size); simple.constant().value_or(0) >= 0) size = simple;
    }
  }
  bool is_checked = false;
  for (Node& node : graph->nodes) {
    is_checked = is_checked || node.as<Check>() == nullptr;
    if (is_checked) simplify_sizes_in(node, simpler);
  }
  return {std::move(graph), program.symbols, program.values};
}

}  // namespace hdfg
