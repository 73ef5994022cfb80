#include "translator/loops/in_place.h"

#include <algorithm>

#include "hdfg/passes/analysis.h"

namespace hdfg::loops {
namespace {

bool is_read_of(const Node& node, const Expr& expr, ValueId value) {
  return expr->op == Op::Read && node.inputs[static_cast<size_t>(expr->slot)] == value;
}

bool target_reads(const Node& node, ValueId value) {
  bool found = false;
  for (const Expr& subscript : node.as<Equation>()->target) {
    visit(subscript, [&](const Expr& expr) { found = found || is_read_of(node, expr, value); });
  }
  return found;
}

/// Whether an index hides another, or a loop's variable that the equation uses. Equal names could then
/// differ.
bool hides_index(const Equation& equation, std::span<const Range> around) {
  std::set<std::string> seen;
  for (const Expr& subscript : equation.target) seen.merge(free_indices(subscript));
  for (const Range& range : equation.ranges) {
    seen.merge(free_indices(range.begin));
    seen.merge(free_indices(range.end));
    seen.insert(range.index);
  }
  return std::ranges::any_of(around.subspan(equation.ranges.size()),
                             [&](const Range& range) { return seen.contains(range.index); });
}

/// Whether on some axis the read is always below what any combination writes, or always above.
bool is_apart(const Equation& equation, const Expr& access, Facts facts) {
  std::map<std::string, Dim> others;
  for (const Range& range : equation.ranges) {
    const std::string other = range.index + "#written";
    facts.enter({other, substitute_indices(range.begin, others), substitute_indices(range.end, others)});
    others.insert_or_assign(range.index, Dim::index(other));
  }
  for (size_t axis = 0; axis < equation.target.size(); ++axis) {
    const Expr written = substitute_indices(equation.target[axis], others);
    if (facts.decide(apply(Op::NotEqual, {access->args[axis], written})) == true) return true;
  }
  return false;
}

}  // namespace

bool can_overwrite(const Node& node, ValueId value, const Facts& facts) {
  const Equation& equation = *node.as<Equation>();
  if (std::ranges::all_of(equation.ranges, [](const Range& range) { return extent_of(range) == Dim(1); }))
    return true;
  if (target_reads(node, value)) return false;
  bool is_safe = true;
  visit_in_context(
      equation.value, Context{facts}.inside(equation.ranges), [&](const Expr& expr, const Context& there) {
        if (!is_safe || !is_read_of(node, expr, value)) return;
        const bool is_own_element =
            expr->args == equation.target && is_injective(equation.target, equation.ranges, facts);
        is_safe =
            !hides_index(equation, there.ranges) && (is_own_element || is_apart(equation, expr, there.facts));
      });
  return is_safe;
}

bool can_write_late(const Node& node, ValueId value, const Facts& facts) {
  const Equation& equation = *node.as<Equation>();
  return !target_reads(node, value) &&
         (!equation.update || is_injective(equation.target, equation.ranges, facts));
}

bool writes_everything(const Graph& graph, const Node& node, const Facts& facts) {
  const Equation& equation = *node.as<Equation>();
  const Shape& shape = graph.value(node.outputs[0]).shape;
  if (is_plain_definition(equation, shape)) return true;
  if (equation.update || !is_rectangular(equation.ranges)) return false;
  Dim count = 1;
  for (const Range& range : equation.ranges) {
    if (!facts.proves_nonnegative(*extent_of(range))) return false;
    count = count * *extent_of(range);
  }
  return count == product(shape) && is_injective(equation.target, equation.ranges, facts);
}

}  // namespace hdfg::loops
