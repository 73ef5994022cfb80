#include "hdfg/passes/narrow_factors.h"

#include <algorithm>

#include "hdfg/passes/analysis.h"
#include "hdfg/passes/integer_bounds.h"

namespace hdfg {
namespace {

IntegerBounds bounds_of_elements(const Tensor& data) {
  IntegerBounds bounds{0, 0};
  for (int64_t n = 0; n < data.size(); ++n) {
    const int64_t element = data.at(n).integer;
    bounds = {std::min(bounds.least, element), std::max(bounds.greatest, element)};
  }
  return bounds;
}

class FactorNarrower {
 public:
  explicit FactorNarrower(Graph& graph) : graph_(graph) {}

  void run() {
    const std::vector<ValueId> results = results_of(graph_);
    kept_.insert(results.begin(), results.end());
    for_each_node(graph_.nodes, [&](const Node& node) { study(node); });
    std::erase_if(forms_, [&](const auto& entry) { return kept_.contains(entry.first); });
    if (!forms_.empty()) narrow(graph_.nodes);
  }

 private:
  std::optional<IntegerBounds> bounds_in(const Node& node, const Expr& expr) const {
    return integer_bounds(expr, [&](const Expr& access) {
      const auto found = bounds_.find(value_read_by(node, access));
      return found == bounds_.end() ? std::nullopt : found->second;
    });
  }

  void study(const Node& node) {
    const Equation* equation = node.as<Equation>();
    if (equation == nullptr) {
      kept_.insert(node.inputs.begin(), node.inputs.end());
      for (const Block* block : blocks_of(node)) kept_.insert(block->results.begin(), block->results.end());
      const Constant* constant = node.as<Constant>();
      if (constant != nullptr && constant->data.type() == DType::I32)
        bounds_[node.outputs[0]] = bounds_of_elements(constant->data);
      return;
    }
    if (equation->has_base) kept_.insert(node.inputs[0]);
    const Value& output = graph_.value(node.outputs[0]);
    if (output.type == DType::I32 && !equation->has_base && !equation->update &&
        is_plain_definition(*equation, output.shape))
      bounds_[node.outputs[0]] = bounds_in(node, equation->value);
    visit(equation->value, [&](const Expr& expr) {
      if (expr->op == Op::Reduce && expr->reduction == Reduction::Sum && expr->type == DType::I32)
        study_term(node, body_of(expr));
    });
  }

  void study_term(const Node& node, const Expr& term) {
    const auto is_narrow = [&](const Expr& factor) {
      return narrow_form_of(bounds_in(node, factor)).has_value();
    };
    if (term->op != Op::Mul || !std::ranges::all_of(term->args, is_narrow)) return;
    visit(term, [&](const Expr& expr) {
      if (expr->op != Op::Read) return;
      const auto found = bounds_.find(value_read_by(node, expr));
      if (found == bounds_.end()) return;
      if (const std::optional<NarrowForm> form = narrow_form_of(found->second))
        forms_.emplace(found->first, *form);
    });
  }

  void narrow(std::vector<Node>& nodes) {
    for (Node& node : nodes) {
      for (Block* block : blocks_of(node)) narrow(block->nodes);
      if (node.as<Equation>() != nullptr) widen_reads(node);
      if (node.outputs.empty() || !forms_.contains(node.outputs[0])) continue;
      const NarrowForm& form = forms_.at(node.outputs[0]);
      graph_.value(node.outputs[0]).type = form.type;
      if (Equation* equation = node.as<Equation>()) {
        equation->value = form.narrowed(equation->value);
        continue;
      }
      Tensor& data = node.as<Constant>()->data;
      Tensor small(form.type, data.shape());
      for (int64_t n = 0; n < data.size(); ++n)
        small.set(n, integer_scalar(data.at(n).integer - form.offset));
      data = std::move(small);
    }
  }

  void widen_reads(Node& node) const {
    replace_exprs(node, [&](const Expr& root) {
      return rewrite(root, [&](const Expr& expr) {
        const auto found = expr->op == Op::Read ? forms_.find(value_read_by(node, expr)) : forms_.end();
        if (found == forms_.end()) return expr;
        return found->second.widened(read(expr->slot, found->second.type, expr->args), DType::I32);
      });
    });
  }

  Graph& graph_;
  std::map<ValueId, std::optional<IntegerBounds>>
      bounds_;  ///< Of the tensors whose definitions can be narrowed.
  std::map<ValueId, NarrowForm> forms_;
  std::set<ValueId> kept_;
};

}  // namespace

Program narrow_factors(const Program& program) {
  Graph graph = *program.top;
  FactorNarrower(graph).run();
  Program narrowed = program;
  narrowed.top = std::make_shared<const Graph>(std::move(graph));
  return narrowed;
}

}  // namespace hdfg
