#include "hdfg/passes/group_finder.h"

#include <algorithm>

namespace hdfg {
namespace {

constexpr size_t kMostGroupMembers = 16;
/// A row may be a line, a plane or a volume.
constexpr size_t kMostAxesInRow = 3;

/// Whether a reduction's index has the name of one of the equation's own.
bool hides_own_index(const Equation& equation) {
  bool found = false;
  visit(equation.value, [&](const Expr& expr) {
    for (const std::string& index : expr->indices)
      found = found || std::ranges::find(equation.ranges, index, &Range::index) != equation.ranges.end();
  });
  return found;
}

}  // namespace

bool GroupFinder::add(const Node& node) {
  const Equation* equation = node.as<Equation>();
  if (equation == nullptr || equation->has_base || equation->update || members_.size() == kMostGroupMembers ||
      hides_own_index(*equation) || !admit(node, *equation)) {
    return false;
  }
  members_.push_back(&node);
  return true;
}

Group GroupFinder::best(const IsInner& is_inner) const {
  for (size_t count = members_.size(); count > 1; --count) {
    if (std::optional<Group> group = group_of(count, is_inner)) return std::move(*group);
  }
  return {};
}

std::optional<size_t> GroupFinder::producer_of(const Node& node, const Expr& access) const {
  for (size_t member = 0; member < members_.size(); ++member) {
    if (members_[member]->outputs[0] == node.inputs[static_cast<size_t>(access->slot)]) return member;
  }
  return std::nullopt;
}

bool GroupFinder::follows(const Node& node) const {
  return std::ranges::any_of(
      members_, [&](const Node* member) { return std::ranges::count(node.inputs, member->outputs[0]) > 0; });
}

bool GroupFinder::shares_input(const Node& node, size_t long_axes) const {
  return std::ranges::any_of(node.inputs, [&](ValueId input) {
    return long_axes_of(graph_.value(input).shape).size() >= long_axes &&
           std::ranges::any_of(
               members_, [&](const Node* member) { return std::ranges::count(member->inputs, input) > 0; });
  });
}

std::vector<std::unique_ptr<GroupFinder>> finders_at(const Graph& graph, const Node& node, const Facts& facts,
                                                     GroupKinds kinds) {
  std::vector<std::unique_ptr<GroupFinder>> finders;
  if (node.as<Equation>() == nullptr) return finders;
  const auto offer = [&](std::unique_ptr<GroupFinder> finder) {
    if (finder->add(node)) finders.push_back(std::move(finder));
  };
  const size_t axes = long_axes_of(graph.value(node.outputs[0]).shape).size();
  for (size_t in_row = 0; in_row < axes && in_row <= kMostAxesInRow; ++in_row)
    offer(row_finder(graph, facts, axes - in_row, kinds));
  if (kinds.siblings) offer(sibling_finder(graph, facts));
  if (kinds.stencils) offer(stencil_finder(graph, facts));
  return finders;
}

std::vector<size_t> long_axes_of(const Shape& shape) {
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) axes.push_back(axis);
  }
  return axes;
}

bool reads_own_element(const Graph& graph, const Node& node, ValueId input) {
  const Equation& equation = *node.as<Equation>();
  const Shape& shape = graph.value(node.outputs[0]).shape;
  bool holds = is_plain_definition(equation, shape) && graph.value(input).shape == shape;
  for_each_read(equation, [&](const Expr& access, std::span<const Range> reduced) {
    if (node.inputs[static_cast<size_t>(access->slot)] != input) return;
    for (const size_t axis : long_axes_of(shape))
      holds = holds && reduced.empty() && access->args[axis] == equation.target[axis];
  });
  return holds;
}

void for_each_read(const Equation& equation,
                   const std::function<void(const Expr& access, std::span<const Range> reduced)>& visitor) {
  visit_in_context(equation.value, {}, [&](const Expr& expr, const Context& there) {
    if (expr->op == Op::Read) visitor(expr, there.ranges);
  });
}

}  // namespace hdfg
