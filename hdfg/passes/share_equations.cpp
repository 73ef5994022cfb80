#include <algorithm>
#include <map>

#include "hdfg/passes/editing.h"
#include "hdfg/passes/passes.h"

namespace hdfg {
namespace {

/// Names `ranges` by their positions, and gives the substitution.
std::map<std::string, Dim> number_ranges(std::vector<Range>& ranges, const std::string& prefix) {
  std::map<std::string, Dim> names;
  for (size_t n = 0; n < ranges.size(); ++n) {
    Range& range = ranges[n];
    const Range numbered{fmt::format("#{}.{}", prefix, n), substitute_indices(range.begin, names),
                         substitute_indices(range.end, names)};
    names.insert_or_assign(range.index, Dim::index(numbered.index));
    range = numbered;
  }
  return names;
}

Expr with_numbered_reductions(const Expr& root) {
  return rewrite(root, [](const Expr& expr) {
    if (expr->op != Op::Reduce) return expr;
    std::vector<Range> ranges = ranges_of(expr);
    // A reduction is deeper than those inside it, so its names hide none of theirs.
    const std::map<std::string, Dim> names = number_ranges(ranges, std::to_string(expr->depth));
    return reduce(expr->reduction, ranges, substitute_indices(filter_of(expr), names),
                  substitute_indices(body_of(expr), names));
  });
}

Equation without_names(Equation equation) {
  const std::map<std::string, Dim> names = number_ranges(equation.ranges, "");
  for (Expr& subscript : equation.target)
    subscript = with_numbered_reductions(substitute_indices(subscript, names));
  equation.value = with_numbered_reductions(substitute_indices(equation.value, names));
  return equation;
}

bool are_same_equation(const Equation& first, const Equation& second) {
  if (first.update != second.update || first.has_base != second.has_base) return false;
  const Equation a = without_names(first);
  const Equation b = without_names(second);
  return a.ranges == b.ranges && a.target == b.target && a.value == b.value;
}

/// The equations that are visible at one place, by their inputs.
using Earlier = std::multimap<std::vector<ValueId>, const Node*>;

/// Inside the loop, its variable's name no longer means what it did to these equations.
void forget_users_of(const std::string& variable, Earlier& earlier) {
  std::erase_if(earlier, [&](const auto& entry) {
    const Node nameless{without_names(*entry.second->template as<Equation>())};
    bool is_user = false;
    for_each_expr(nameless,
                  [&](const Expr& expr) { is_user = is_user || free_indices(expr).contains(variable); });
    return is_user;
  });
}

class EquationSharer {
 public:
  explicit EquationSharer(const Graph& graph) : graph_(graph) {}

  void share(std::vector<Node>& nodes, Earlier earlier, bool is_in_loop) {
    for (Node& node : nodes) {
      const Loop* loop = node.as<Loop>();
      for (Block* block : blocks_of(node)) {
        Earlier visible = earlier;
        if (loop != nullptr && is_in_loop) forget_users_of(loop->range.index, visible);
        share(block->nodes, std::move(visible), is_in_loop || loop != nullptr);
      }
      // A fill is no dearer than the copy that an update of a shared one would need.
      if (node.as<Equation>() == nullptr || node.inputs.empty()) continue;
      for (ValueId& input : node.inputs) input = replacement_for(input, replacements);
      tidy_inputs(node);
      if (const Node* twin = twin_of(node, earlier)) {
        replacements.emplace(node.outputs[0], twin->outputs[0]);
      } else {
        earlier.emplace(node.inputs, &node);
      }
    }
    std::erase_if(nodes, [&](const Node& node) {
      return !node.outputs.empty() && replacements.contains(node.outputs[0]);
    });
  }

  Replacements replacements;

 private:
  [[nodiscard]] const Node* twin_of(const Node& node, const Earlier& earlier) const {
    const Value& output = graph_.value(node.outputs[0]);
    const auto [first, last] = earlier.equal_range(node.inputs);
    const auto found = std::find_if(first, last, [&](const auto& entry) {
      const Node& other = *entry.second;
      const Value& made = graph_.value(other.outputs[0]);
      return made.type == output.type && made.shape == output.shape &&
             other.as<Equation>()->value->op == node.as<Equation>()->value->op &&
             are_same_equation(*other.as<Equation>(), *node.as<Equation>());
    });
    return found != last ? found->second : nullptr;
  }

  const Graph& graph_;
};

}  // namespace

Program share_equations(const Program& program) {
  auto graph = std::make_shared<Graph>(*program.top);
  EquationSharer sharer(*graph);
  sharer.share(graph->nodes, {}, false);
  replace_values(*graph, sharer.replacements);
  return {std::move(graph), program.symbols, program.values};
}

}  // namespace hdfg
