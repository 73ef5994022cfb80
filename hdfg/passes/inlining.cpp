#include "hdfg/passes/inlining.h"

#include <algorithm>

namespace hdfg {
namespace {

bool is_affine(const Expr& subscript) {
  const std::optional<Dim> dim = as_dim(subscript);
  return dim && std::ranges::all_of(dim->terms(), [](const Monomial& term) {
           return std::ranges::all_of(
               term.factors, [](const Atom& atom) { return atom.is_name() || !has_indices(Dim(atom)); });
         });
}

class InputInliner {
 public:
  InputInliner(const Graph& graph, const Node& consumer, int slot, const Node& producer,
               std::span<const Digits> axes, const Facts& facts)
      : definition_(*producer.as<Equation>()),
        shape_(graph.value(producer.outputs[0]).shape),
        axes_(axes),
        facts_(facts),
        slot_(slot),
        loop_variables_(free_indices(definition_.value)),
        result_{consumer} {
    for (const Range& range : definition_.ranges) loop_variables_.erase(range.index);
    const int first_slot = static_cast<int>(consumer.inputs.size());
    value_ = rewrite(definition_.value, [&](const Expr& expr) {
      return expr->op == Op::Read ? read(first_slot + expr->slot, expr->type, expr->args) : expr;
    });
    result_.node.inputs.insert(result_.node.inputs.end(), producer.inputs.begin(), producer.inputs.end());
  }

  std::optional<Inlined> run() {
    Equation& equation = *result_.node.as<Equation>();
    while (true) {
      Equation inlined = attempt(equation);
      if (is_refused_) return std::nullopt;
      if (!wanted_) {
        equation = std::move(inlined);
        tidy_inputs(result_.node);
        return std::move(result_);
      }
      if (!is_rectangular(equation.ranges)) return std::nullopt;
      split_range(equation, *wanted_);
      result_.split.push_back(wanted_->index);
    }
  }

 private:
  Equation attempt(Equation equation) {
    wanted_.reset();
    values_.clear();
    result_.places.clear();
    result_.is_repeated = false;
    result_.is_conditional = true;
    const Context inner = Context{facts_}.inside(equation.ranges);
    const auto rule = [&](const Expr& expr, const Context& there) {
      const bool is_due = expr->op == Op::Read && expr->slot == slot_ && !is_refused_ && !wanted_;
      return is_due ? replace(expr, there, equation.ranges.size()) : expr;
    };
    for (Expr& subscript : equation.target) subscript = rewrite_in_context(subscript, inner, rule);
    equation.value = rewrite_in_context(equation.value, inner, rule);
    return equation;
  }

  [[nodiscard]] bool is_safe(const Expr& access, const Context& there) const {
    return std::ranges::all_of(access->args, [](const Expr& arg) { return as_dim(arg).has_value(); }) &&
           std::ranges::none_of(there.ranges,
                                [&](const Range& range) { return loop_variables_.contains(range.index); }) &&
           proves_inside(access->args, shape_, there.facts);
  }

  Expr replace(const Expr& access, const Context& there, size_t own_ranges) {
    is_refused_ = !is_safe(access, there);
    if (is_refused_) return access;
    auto found = digits_at(axes_, access->args, there);
    if (IndexValues* place = std::get_if<IndexValues>(&found)) {
      if (!is_view(value_) && !is_injective(access->args, there.ranges, facts_)) result_.is_repeated = true;
      if (!there.is_conditional) result_.is_conditional = false;
      for (const Range& range : definition_.ranges) place->emplace(range.index, 0);
      return value_at(*place);
    }
    // A reduction keeps its ranges: those of a product must stay the side of a matrix.
    const RangeSplit* split = std::get_if<RangeSplit>(&found);
    is_refused_ = split == nullptr || std::ranges::count(std::span(there.ranges).subspan(own_ranges),
                                                         split->index, &Range::index) > 0;
    if (!is_refused_) wanted_ = *split;
    return access;
  }

  /// Equal places share one expression, which is then computed once.
  Expr value_at(const IndexValues& place) {
    const auto known = std::ranges::find(result_.places, place);
    if (known != result_.places.end()) return values_[static_cast<size_t>(known - result_.places.begin())];
    result_.places.push_back(place);
    return values_.emplace_back(substitute_indices(value_, place));
  }

  const Equation& definition_;
  const Shape& shape_;
  std::span<const Digits> axes_;
  const Facts& facts_;
  int slot_;
  std::set<std::string> loop_variables_;  ///< An index of the consumer must not capture these.
  Inlined result_;
  Expr value_;                ///< The producer's, with the consumer's slots.
  std::vector<Expr> values_;  ///< One for each of the places.
  std::optional<RangeSplit> wanted_;
  bool is_refused_ = false;
};

}  // namespace

bool is_view(const Expr& value) {
  return value->op == Op::Const || is_affine(value) ||
         (value->op == Op::Read && std::ranges::all_of(value->args, is_affine));
}

UseCounts count_uses(const std::vector<Node>& nodes, const std::vector<ValueId>& results) {
  UseCounts uses;
  const auto count = [&](ValueId value) { ++uses[value]; };
  std::ranges::for_each(results, count);
  for (const Node& node : nodes) for_each_use(node, count);
  return uses;
}

std::optional<Inlined> with_input_inlined(const Graph& graph, const Node& consumer, int slot,
                                          const Node& producer, std::span<const Digits> axes,
                                          const Facts& facts) {
  return InputInliner(graph, consumer, slot, producer, axes, facts).run();
}

}  // namespace hdfg
