#include <algorithm>

#include "hdfg/passes/analysis.h"
#include "hdfg/passes/editing.h"
#include "hdfg/passes/passes.h"

namespace hdfg {
namespace {

/// The index of a `for` loop that makes one pass of equations.
std::optional<int64_t> only_pass_of(const Node& node) {
  const Loop* loop = node.as<Loop>();
  if (loop == nullptr || loop->test || loop->range.begin->op != Op::Const || loop->range.end->op != Op::Const)
    return std::nullopt;
  const int64_t begin = loop->range.begin->value.integer;
  const int64_t end = loop->range.end->value.integer;
  const bool is_plain = std::ranges::all_of(loop->body.nodes, [](const Node& inner) {
    return inner.as<Equation>() != nullptr || inner.as<Constant>() != nullptr;
  });
  return is_plain && begin < end && begin == end - 1 ? std::optional(begin) : std::nullopt;
}

void fix_loop_variable(Equation& equation, std::map<std::string, Dim> variable) {
  for (Range& range : equation.ranges) {
    range.begin = substitute_indices(range.begin, variable);
    range.end = substitute_indices(range.end, variable);
    variable.erase(range.index);
  }
  for (Expr& subscript : equation.target) subscript = substitute_indices(subscript, variable);
  equation.value = substitute_indices(equation.value, variable);
}

void open_loops_in(std::vector<Node>& nodes, Replacements& replacements) {
  std::vector<Node> opened;
  for (Node& node : nodes) {
    for (Block* block : blocks_of(node)) open_loops_in(block->nodes, replacements);
    const std::optional<int64_t> pass = only_pass_of(node);
    if (!pass) {
      opened.push_back(std::move(node));
      continue;
    }
    Loop& loop = *node.as<Loop>();
    for (size_t n = 0; n < loop.carried.size(); ++n) {
      replacements.emplace(loop.carried[n], node.inputs[n]);
      replacements.emplace(node.outputs[n], loop.body.results[n]);
    }
    for (Node& inner : loop.body.nodes) {
      if (Equation* equation = inner.as<Equation>())
        fix_loop_variable(*equation, {{loop.range.index, *pass}});
      opened.push_back(std::move(inner));
    }
  }
  nodes = std::move(opened);
}

}  // namespace

Program open_single_loops(const Program& program) {
  auto graph = std::make_shared<Graph>(*program.top);
  Replacements replacements;
  open_loops_in(graph->nodes, replacements);
  replace_values(*graph, replacements);
  return {std::move(graph), program.symbols, program.values};
}

}  // namespace hdfg
