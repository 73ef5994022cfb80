#include "translator/estimate/random_tensors.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "hdfg/flatten/flatten.h"

namespace hdfg {
namespace {

/// Fits every integer type.
constexpr int64_t kIntegerLimit = 100;

/// Finds, for each value of a flat graph, a limit under which its integers are likely to be valid subscripts.
/// Works back from the uses, and takes a value that is computed from integers to be no larger than they are.
class SubscriptLimits {
 public:
  explicit SubscriptLimits(const Graph& graph) : graph_(graph), limits_(graph.values.size(), kIntegerLimit) {
    std::vector<const Node*> nodes;
    for_each_node(graph.nodes, [&](const Node& node) { nodes.push_back(&node); });
    for (const Node* node : nodes) limit_uses(*node);
    std::ranges::reverse(nodes);
    for (const Node* node : nodes) {
      for (const ValueId output : node->outputs) {
        if (!is_integer(graph.value(output).type)) continue;
        for_each_use(*node, [&](ValueId input) { lower(input, of(output)); });
      }
    }
  }

  [[nodiscard]] int64_t of(ValueId value) const { return limits_[static_cast<size_t>(value)]; }

 private:
  void lower(ValueId value, int64_t limit) {
    limits_[static_cast<size_t>(value)] = std::clamp<int64_t>(limit, 1, of(value));
  }

  void limit_subscript(const Node& node, const Expr& subscript, const Dim& size) {
    // What is added to an index could leave the axis unless it is 0.
    const bool is_offset = subscript->op == Op::Add || subscript->op == Op::Sub || subscript->op == Op::Mul;
    const std::function<void(const Expr&)> limit_reads = [&](const Expr& expr) {
      if (expr->op == Op::Read)
        return lower(node.inputs[static_cast<size_t>(expr->slot)], is_offset ? 1 : size.offset());
      for (const Expr& operand : expr->args) limit_reads(operand);
    };
    limit_reads(subscript);
  }

  void limit_subscripts(const Node& node, const std::vector<Expr>& subscripts, ValueId tensor) {
    for (size_t axis = 0; axis < subscripts.size(); ++axis)
      limit_subscript(node, subscripts[axis], graph_.value(tensor).shape[axis]);
  }

  /// For the bounds of a range, whose index may subscript any axis that the node reads.
  [[nodiscard]] int64_t shortest_axis(const Node& node) const {
    int64_t shortest = kIntegerLimit;
    for_each_use(node, [&](ValueId input) {
      for (const Dim& size : graph_.value(input).shape) shortest = std::min(shortest, size.offset());
    });
    return shortest;
  }

  void limit_uses(const Node& node) {
    if (const auto* equation = node.as<Equation>())
      limit_subscripts(node, equation->target, node.outputs.front());
    if (const auto* loop = node.as<Loop>(); loop != nullptr && !loop->test) {
      for (const Expr& bound : {loop->range.begin, loop->range.end})
        limit_subscript(node, bound, shortest_axis(node));
    }
    for_each_expr(node, [&](const Expr& root) {
      visit(root, [&](const Expr& expr) {
        if (expr->op == Op::Read)
          limit_subscripts(node, expr->args, node.inputs[static_cast<size_t>(expr->slot)]);
        if (expr->op == Op::Pick) limit_subscript(node, expr->args.front(), std::ssize(expr->args) - 1);
        if (expr->op != Op::Reduce) return;
        for (const Range& range : ranges_of(expr)) {
          for (const Expr& bound : {range.begin, range.end})
            limit_subscript(node, bound, shortest_axis(node));
        }
      });
    });
  }

  const Graph& graph_;
  std::vector<int64_t> limits_;
};

}  // namespace

RandomTensors::RandomTensors(const Program& program, uint64_t seed) : seed_(seed) {
  const Program flat = flatten(program);
  const SubscriptLimits limits(*flat.top);
  for (const auto* ports : {&flat.top->arguments, &flat.top->variables}) {
    for (const Port& port : *ports) limits_.emplace(port.name, limits.of(port.value()));
  }
}

Tensor RandomTensors::input(const std::string& name, DType type, const Sizes& shape) const {
  return make(name, Tensor(type, shape), shape.empty() ? 0 : -1, 1);
}

Tensor RandomTensors::param(const std::string& name, DType type, const Sizes& shape) const {
  const Tensor zeros(type, shape);
  if (shape.size() < 2 || zeros.size() == 0) return make(name, zeros, 0, 1);
  const double scale =
      std::sqrt(3.0 * static_cast<double>(shape.front()) / static_cast<double>(zeros.size()));
  return make(name, zeros, -scale, scale);
}

Tensor RandomTensors::make(const std::string& name, Tensor tensor, double low, double high) const {
  // The standard fixes what engines and seed sequences give, but not what distributions do.
  std::vector<uint64_t> words = {seed_, seed_ >> 32};
  for (const char byte : name) words.push_back(static_cast<unsigned char>(byte));
  std::seed_seq sequence(words.begin(), words.end());
  std::mt19937_64 engine(sequence);
  const auto next_real = [&] {
    return low + (high - low) * std::ldexp(static_cast<double>(engine() >> 11), -53);
  };

  const auto known = limits_.find(name);
  const int64_t limit = tensor.type() == DType::Bool ? 2
                        : known != limits_.end()     ? known->second
                                                     : kIntegerLimit;
  for (int64_t offset = 0; offset < tensor.size(); ++offset) {
    if (is_discrete(tensor.type())) {
      tensor.set(offset, integer_scalar(static_cast<int64_t>(engine() >> 1) % limit));
    } else {
      const double real = next_real();
      tensor.set(offset, complex_scalar(real, is_complex(tensor.type()) ? next_real() : 0));
    }
  }
  return tensor;
}

}  // namespace hdfg
