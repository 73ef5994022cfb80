#include <algorithm>
#include <cstring>
#include <map>

#include "hdfg/interpret/interpreter.h"
#include "hdfg/passes/analysis.h"
#include "hdfg/passes/passes.h"

namespace hdfg {
namespace {

/// A result this small is folded whatever it is made from.
constexpr int64_t kFewElements = 256;
/// More points than this would make translation slow.
constexpr double kMostPoints = 1 << 27;

bool is_uniform(const Tensor& data) {
  const std::span<const std::byte> bytes = data.bytes();
  const size_t width = byte_size(data.type());
  return !bytes.empty() && std::memcmp(bytes.data(), bytes.data() + width, bytes.size() - width) == 0;
}

/// About how many times the equation's innermost term is computed. A range that varies counts as the longest.
double points_of(const Equation& equation) {
  double most = 1;
  visit_in_context(equation.value, Context{{}, equation.ranges}, [&](const Expr&, const Context& there) {
    double points = 1;
    double longest = 1;
    for (const Range& range : there.ranges) {
      const std::optional<Dim> extent = extent_of(range);
      const double count = extent && extent->is_constant() ? static_cast<double>(extent->offset()) : longest;
      longest = std::max(longest, count);
      points *= count;
    }
    most = std::max(most, points);
  });
  return most;
}

/// Whether the equation uses no symbol and no variable of a loop around it.
bool is_closed(const Node& node) {
  std::set<std::string> names;
  std::set<std::string> bound;
  const auto note = [&](const Expr& expr) {
    collect_symbols(expr, names);
    for (const std::string& index : free_indices(expr)) {
      if (!bound.contains(index)) names.insert(index);
    }
  };
  for (const Range& range : node.as<Equation>()->ranges) {
    note(range.begin);
    note(range.end);
    bound.insert(range.index);
  }
  for_each_expr(node, note);
  return names.empty();
}

class Folder {
 public:
  void operator()(Graph& graph, std::vector<Node>& nodes, const std::vector<ValueId>& /*results*/,
                  const Facts& facts) {
    const Context block{facts_within(nodes, facts)};
    for (Node& node : nodes) {
      if (node.as<Equation>() != nullptr) {
        inline_elements(graph, node, block);
        if (is_worth_folding(graph, node)) fold(graph, node);
      }
      if (const Constant* constant = node.as<Constant>()) {
        constants_.emplace(node.outputs[0], constant->data);
        if (is_uniform(constant->data)) uniform_.emplace(node.outputs[0], constant->data.at(0));
      }
    }
  }

 private:
  [[nodiscard]] std::optional<Scalar> element(ValueId value, const std::vector<Expr>& subscripts) const {
    if (const auto found = uniform_.find(value); found != uniform_.end()) return found->second;
    const Tensor& data = constants_.at(value);
    int64_t offset = 0;
    for (size_t axis = 0; axis < subscripts.size(); ++axis) {
      if (subscripts[axis]->op != Op::Const) return std::nullopt;
      offset = offset * data.shape()[axis] + subscripts[axis]->value.integer;
    }
    return offset >= 0 && offset < data.size() ? std::optional(data.at(offset)) : std::nullopt;
  }

  void inline_elements(const Graph& graph, Node& node, const Context& block) const {
    Equation& equation = *node.as<Equation>();
    const auto rule = [&](const Expr& expr, const Context& there) {
      if (expr->op != Op::Read) return expr;
      const ValueId value = node.inputs[static_cast<size_t>(expr->slot)];
      const bool can_go =
          constants_.contains(value) &&
          std::ranges::all_of(expr->args, [](const Expr& arg) { return as_dim(arg).has_value(); }) &&
          proves_inside(expr->args, graph.value(value).shape, there.facts);
      const std::optional<Scalar> known = can_go ? element(value, expr->args) : std::nullopt;
      return known ? constant(*known) : expr;
    };
    const Context inner = block.inside(equation.ranges);
    for (Expr& subscript : equation.target) subscript = rewrite_in_context(subscript, inner, rule);
    equation.value = rewrite_in_context(equation.value, inner, rule);
    tidy_inputs(node);
  }

  [[nodiscard]] bool is_worth_folding(const Graph& graph, const Node& node) const {
    int64_t room = 0;
    for (const ValueId input : node.inputs) {
      const auto found = constants_.find(input);
      if (found == constants_.end()) return false;
      room += found->second.size();
    }
    const std::optional<int64_t> size = product(graph.value(node.outputs[0]).shape).constant();
    return size && *size <= std::max(room, kFewElements) &&
           constant_sizes(graph.value(node.outputs[0]).shape) && is_closed(node) &&
           points_of(*node.as<Equation>()) <= kMostPoints;
  }

  void fold(const Graph& graph, Node& node) const {
    std::map<ValueId, Tensor> inputs;
    for (const ValueId input : node.inputs) inputs.emplace(input, constants_.at(input));
    try {
      node.op = Constant{evaluate_node(graph, node, inputs).front()};
      node.inputs.clear();
    } catch (const Error&) {
      return;  // It stays, and reports this if it ever runs.
    }
  }

  std::map<ValueId, Tensor> constants_;
  std::map<ValueId, Scalar> uniform_;
};

}  // namespace

Program fold_constants(const Program& program) {
  return rewrite_blocks(program, BlockOrder::OuterFirst, Folder());
}

}  // namespace hdfg
