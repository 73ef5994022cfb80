// Finds each SiblingGroup of group_finder.h.
#include <algorithm>

#include "hdfg/passes/group_finder.h"

namespace hdfg {
namespace {

/// Reductions, gathers and guards on indices all get better loops alone.
bool is_pointwise(const Expr& value) {
  bool holds = true;
  visit(value, [&](const Expr& expr) {
    const auto is_polynomial = [](const Expr& arg) { return as_dim(arg).has_value(); };
    const bool is_guard = is_comparison(expr->op) && std::ranges::all_of(expr->args, is_polynomial);
    holds = holds && expr->op != Op::Reduce && expr->op != Op::Pick && !is_guard &&
            (expr->op != Op::Read || std::ranges::all_of(expr->args, is_polynomial));
  });
  return holds;
}

class SiblingFinder : public GroupFinder {
 public:
  using GroupFinder::GroupFinder;

 private:
  bool admit(const Node& node, const Equation& equation) override {
    const Shape& shape = shape_of(node);
    const size_t axes = long_axes_of(shape).size();
    if (!members().empty() &&
        (shape != shape_of(*members().front()) || !(follows(node) || shares_input(node, axes))))
      return false;
    const auto is_read_in_step = [&](const Node* member) {
      return reads_own_element(graph(), node, member->outputs[0]);
    };
    return axes > 0 && is_plain_definition(equation, shape) && is_pointwise(equation.value) &&
           std::ranges::all_of(members(), is_read_in_step) && !may_fail(graph(), node, facts());
  }

  [[nodiscard]] std::optional<Group> group_of(size_t count, const IsInner& /*is_inner*/) const override {
    return Group{count, SiblingGroup{}};
  }
};

}  // namespace

std::unique_ptr<GroupFinder> sibling_finder(const Graph& graph, const Facts& facts) {
  return std::make_unique<SiblingFinder>(graph, facts);
}

}  // namespace hdfg
