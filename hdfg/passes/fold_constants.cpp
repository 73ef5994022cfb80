#include <algorithm>
#include <cstring>
#include <map>

#include "hdfg/interpret/interpreter.h"
#include "hdfg/passes/inlining.h"
#include "hdfg/passes/passes.h"
#include "hdfg/passes/rearranged.h"

namespace hdfg {
namespace {

/// A result this small is folded whatever it is made from.
constexpr int64_t kFewElements = 256;
/// More points than this would make translation slow.
constexpr double kMostPoints = 1 << 27;
/// A rearranged copy of a constant this large is not stored beside it.
constexpr int64_t kManyElements = 1 << 16;

bool is_uniform(const Tensor& data) {
  const std::span<const std::byte> bytes = data.bytes();
  const size_t width = byte_size(data.type());
  return !bytes.empty() && std::memcmp(bytes.data(), bytes.data() + width, bytes.size() - width) == 0;
}

/// Integers along one axis that are `first + position // repeats`, as positions to gather often are.
struct Count {
  size_t axis;
  int64_t first;
  int64_t repeats;
};

std::optional<Count> as_count(const Tensor& data) {
  constexpr int64_t kShortestCount = 4;
  constexpr int64_t kFurthestStart = 1 << 20;
  const auto axis = std::ranges::find(data.shape(), data.size());
  if (!is_integer(data.type()) || data.size() < kShortestCount || axis == data.shape().end())
    return std::nullopt;
  Count count{static_cast<size_t>(axis - data.shape().begin()), data.at(0).integer, 1};
  if (count.first < -kFurthestStart || count.first > kFurthestStart) return std::nullopt;
  while (count.repeats < data.size() && data.at(count.repeats).integer == count.first) ++count.repeats;
  for (int64_t offset = count.repeats; offset < data.size(); ++offset) {
    if (data.at(offset).integer != count.first + offset / count.repeats) return std::nullopt;
  }
  return count;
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
  explicit Folder(const Graph& graph) : uses_(count_uses(graph.nodes, results_of(graph))) {}

  void operator()(Graph& graph, std::vector<Node>& nodes, const std::vector<ValueId>& /*results*/,
                  const Facts& facts) {
    const Context block{facts_within(nodes, facts)};
    for (Node& node : nodes) {
      if (node.as<Equation>() != nullptr) fold_equation(graph, node, block);
      const Constant* constant = node.as<Constant>();
      if (constant == nullptr) continue;
      const ValueId value = node.outputs[0];
      constants_.emplace(value, constant->data);
      room_.emplace(value, constant->data.size());
      if (is_uniform(constant->data)) {
        uniform_.emplace(value, constant->data.at(0));
      } else if (const std::optional<Count> count = as_count(constant->data)) {
        counts_.emplace(value, *count);
      }
    }
  }

 private:
  [[nodiscard]] std::optional<Expr> element(ValueId value, const std::vector<Expr>& subscripts) const {
    if (const auto found = uniform_.find(value); found != uniform_.end()) return constant(found->second);
    const Tensor& data = constants_.at(value);
    if (const auto found = counts_.find(value); found != counts_.end()) {
      const Count& count = found->second;
      return cast(data.type(), poly(count.first + floor_div(*as_dim(subscripts[count.axis]), count.repeats)));
    }
    int64_t offset = 0;
    for (size_t axis = 0; axis < subscripts.size(); ++axis) {
      if (subscripts[axis]->op != Op::Const) return std::nullopt;
      offset = offset * data.shape()[axis] + subscripts[axis]->value.integer;
    }
    return offset >= 0 && offset < data.size() ? std::optional(constant(data.at(offset))) : std::nullopt;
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
      return can_go ? element(value, expr->args).value_or(expr) : expr;
    };
    const Context inner = block.inside(equation.ranges);
    for (Expr& subscript : equation.target) subscript = rewrite_in_context(subscript, inner, rule);
    equation.value = rewrite_in_context(equation.value, inner, rule);
    tidy_inputs(node);
  }

  /// Whether the equation, which gives `size` elements, can be computed now and quickly.
  [[nodiscard]] bool is_computable_now(const Graph& graph, const Node& node, int64_t size) const {
    const auto is_at_hand = [&](ValueId input) {
      return constants_.contains(input) ||
             (deferred_.contains(input) &&
              product(graph.value(input).shape).offset() <= std::max(size, kManyElements));
    };
    return std::ranges::all_of(node.inputs, is_at_hand) && is_closed(node) &&
           points_of(*node.as<Equation>()) <= kMostPoints;
  }

  /// As the transpose of tied weights is. Its readers can read the source.
  [[nodiscard]] bool is_second_copy(const Node& node, int64_t size) const {
    return size >= kManyElements && node.inputs.size() == 1 && is_view(node.as<Equation>()->value) &&
           room_.at(node.inputs[0]) == size && uses_.at(node.inputs[0]) > 1;
  }

  void fold_equation(const Graph& graph, Node& node, const Context& block) {
    int64_t room = 0;
    for (const ValueId input : node.inputs) room += room_.contains(input) ? room_.at(input) : 0;
    inline_elements(graph, node, block);
    const Shape& shape = graph.value(node.outputs[0]).shape;
    if (!constant_sizes(shape)) return;
    const int64_t size = product(shape).offset();
    if (!is_computable_now(graph, node, size)) return;
    if (size > std::max(room, kFewElements) || is_second_copy(node, size)) {
      deferred_.emplace(node.outputs[0], node);
      room_.emplace(node.outputs[0], std::min(room, size));
      return;
    }
    try {
      node.op = Constant{computed(graph, node)};
      node.inputs.clear();
    } catch (const Error&) {
      return;  // It stays, and reports this if it ever runs.
    }
  }

  Tensor computed(const Graph& graph, const Node& node) {
    std::map<ValueId, Tensor> inputs;
    for (const ValueId input : node.inputs) {
      if (deferred_.contains(input) && !steps_.contains(input))
        steps_.emplace(input, computed(graph, deferred_.at(input)));
      inputs.emplace(input, (deferred_.contains(input) ? steps_ : constants_).at(input));
    }
    const std::optional<Tensor> copy =
        inputs.size() == 1 ? rearranged(graph, node, inputs.begin()->second) : std::nullopt;
    return copy ? *copy : evaluate_node(graph, node, inputs).front();
  }

  UseCounts uses_;
  std::map<ValueId, Tensor> constants_;
  std::map<ValueId, Scalar> uniform_;
  std::map<ValueId, Count> counts_;
  /// Equations of constants that are not worth storing, such as the first steps of a concatenation. They are
  /// computed, into `steps_`, for a reader that is.
  std::map<ValueId, Node> deferred_;
  std::map<ValueId, Tensor> steps_;
  std::map<ValueId, int64_t> room_;  ///< How many stored elements a known value is made from.
};

}  // namespace

Program fold_constants(const Program& program) {
  return rewrite_blocks(program, BlockOrder::OuterFirst, Folder(*program.top));
}

}  // namespace hdfg
