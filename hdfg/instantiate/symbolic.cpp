#include "hdfg/instantiate/symbolic.h"

#include "hdfg/arithmetic.h"
#include "hdfg/facts.h"
#include "hdfg/instantiate/builder.h"

namespace hdfg::instantiation {
namespace {

constexpr int64_t kMaxSymbolicPoints = 4096;

using Inputs = std::vector<const Contents*>;

class SymbolicEvaluator {
 public:
  explicit SymbolicEvaluator(std::set<std::string> symbols) : symbols_(std::move(symbols)) {}

  std::vector<Contents> run(const Graph& graph, const Node& node, const Inputs& inputs) {
    if (const auto* table = node.as<Constant>()) return {table->data};
    if (const auto* equation = node.as<Equation>())
      return {run(*equation, graph.value(node.outputs[0]), inputs)};
    if (const auto* check = node.as<Check>()) {
      note(*check, inputs);
      return {};
    }
    const Call* call = node.as<Call>();
    if (call == nullptr || !call->axes.empty() || call->guarded) throw needs_symbols(symbols_);
    return run(*call->callee, inputs);
  }

  [[nodiscard]] const std::vector<Check>& checks() const { return checks_; }

 private:
  using Point = std::map<std::string, Dim>;

  /// A check that cannot be settled does not keep the call's results from being known.
  void note(const Check& check, const Inputs& inputs) {
    try {
      checks_.push_back({settle(check.condition, inputs), check.message});
    } catch (const Unavailable&) {
      checks_.push_back({boolean(false), check.message});
    }
  }

  std::vector<Contents> run(const Graph& callee, const Inputs& inputs) {
    std::map<ValueId, Contents> values;
    for (const Port& port : callee.arguments) {
      if (port.incoming != kNone) values.emplace(port.incoming, *inputs[values.size()]);
    }
    for (const Node& node : callee.nodes) {
      Inputs used;
      for (const ValueId input : node.inputs) used.push_back(&values.at(input));
      std::vector<Contents> results = run(callee, node, used);
      for (size_t n = 0; n < results.size(); ++n) values.emplace(node.outputs[n], std::move(results[n]));
    }
    std::vector<Contents> outputs;
    for (const Port& port : callee.arguments) {
      if (port.outgoing != kNone) outputs.push_back(values.at(port.outgoing));
    }
    return outputs;
  }

  Contents run(const Equation& equation, const Value& output, const Inputs& inputs) {
    const std::optional<Sizes> sizes = constant_sizes(output.shape);
    if (!sizes || element_count(*sizes) > kMaxSymbolicPoints) throw needs_symbols(symbols_);
    List result{output.type, *sizes,
                std::vector<Expr>(static_cast<size_t>(element_count(*sizes)), zero(output.type))};
    if (equation.has_base) result = to_list(*inputs[0]);
    for_each_point(equation.ranges, {}, inputs, [&](const Point& point) {
      int64_t offset = 0;
      for (size_t axis = 0; axis < sizes->size(); ++axis) {
        const int64_t position = whole_number(equation.target[axis], point, inputs);
        if (position < 0 || position >= (*sizes)[axis]) throw needs_symbols(symbols_);
        offset = offset * (*sizes)[axis] + position;
      }
      Expr& element = result.elements[static_cast<size_t>(offset)];
      const Expr value = settle(substitute_indices(equation.value, point), inputs);
      element = equation.update
                    ? cast(output.type, apply(*equation.update, {cast(value->type, element), value}))
                    : value;
    });
    return simplest(std::move(result));
  }

  int64_t whole_number(const Expr& expr, const Point& point, const Inputs& inputs) {
    const Expr settled = settle(substitute_indices(expr, point), inputs);
    if (settled->op != Op::Const) throw needs_symbols(symbols_);
    return settled->value.integer;
  }

  void for_each_point(std::span<const Range> ranges, Point point, const Inputs& inputs,
                      const std::function<void(const Point&)>& visitor) {
    if (ranges.empty()) return visitor(point);
    const int64_t end = whole_number(ranges[0].end, point, inputs);
    for (int64_t at = whole_number(ranges[0].begin, point, inputs); at < end; ++at) {
      if (--points_left_ < 0) throw needs_symbols(symbols_);
      point[ranges[0].index] = at;
      for_each_point(ranges.subspan(1), point, inputs, visitor);
    }
  }

  /// An expression with no free index, as one that reads nothing. Goes top-down, so that lazy forms stay
  /// lazy.
  Expr settle(const Expr& expr, const Inputs& inputs) {
    if (expr->op == Op::Reduce) return unrolled(expr, inputs);
    std::vector<Expr> args = expr->args;
    for (size_t n = 0; n < args.size(); ++n) {
      args[n] = settle(args[n], inputs);
      const std::optional<bool> first =
          n == 0 && args[0]->type == DType::Bool ? Facts().decide(settle_sizes(args[0], {})) : std::nullopt;
      if (first && expr->op == Op::Select) return settle(args[*first ? 1 : 2], inputs);
      if (first && expr->op == (*first ? Op::Or : Op::And)) return boolean(*first);
    }
    if (expr->op != Op::Read) return with_args(expr, std::move(args));
    const std::optional<Expr> element = element_of(*inputs[static_cast<size_t>(expr->slot)], args);
    if (!element) throw needs_symbols(symbols_);
    return *element;
  }

  Expr unrolled(const Expr& reduction, const Inputs& inputs) {
    if (gives_index(reduction->reduction) || reduction->reduction == Reduction::Mean)
      throw needs_symbols(symbols_);
    std::optional<Expr> total;
    for_each_point(ranges_of(reduction), {}, inputs, [&](const Point& point) {
      if (whole_number(filter_of(reduction), point, inputs) == 0) return;
      const Expr term = settle(substitute_indices(body_of(reduction), point), inputs);
      total = total ? apply(info(reduction->reduction).step, {*total, term}) : term;
    });
    return total.value_or(constant(identity(reduction->reduction, reduction->type)));
  }

  std::set<std::string> symbols_;
  std::vector<Check> checks_;
  int64_t points_left_ = 4 * kMaxSymbolicPoints;
};

}  // namespace

Evaluation evaluate_symbolically(const Graph& graph, const Node& node, const Inputs& inputs,
                                 std::set<std::string> symbols) {
  SymbolicEvaluator evaluator(std::move(symbols));
  std::vector<Contents> outputs = evaluator.run(graph, node, inputs);
  return {std::move(outputs), evaluator.checks()};
}

}  // namespace hdfg::instantiation
