#include "translator/mpi/axis_classes.h"

#include <algorithm>
#include <numeric>

#include "hdfg/passes/analysis.h"

namespace hdfg::mpi {

double nominal(const Dim& size) {
  const Dim value = substitute(size, [](const Atom& atom) -> std::optional<Dim> {
    if (!atom.is_name()) return std::nullopt;
    return atom.kind == Atom::Kind::Symbol ? kNominalSize : 0;
  });
  return static_cast<double>(value.offset());
}

std::optional<Dim> unclamped(const Expr& subscript) {
  if (!as_dim(subscript)) return std::nullopt;
  return substitute(*as_dim(subscript), [](const Atom& atom) -> std::optional<Dim> {
    const bool is_clamp = atom.kind == Atom::Kind::Min || atom.kind == Atom::Kind::Max;
    if (!is_clamp || has_indices(atom.left) == has_indices(atom.right)) return std::nullopt;
    return has_indices(atom.left) ? atom.left : atom.right;
  });
}

std::optional<size_t> leading_range(const Expr& subscript, std::span<const Range> ranges) {
  const std::optional<Dim> position = unclamped(subscript);
  std::optional<size_t> best;
  double furthest = 0;
  std::set<std::string> hiding;
  for (size_t n = ranges.size(); position && n-- > 0;) {
    const std::optional<Linear> parts = linear_in_index(*position, ranges[n].index);
    const std::optional<Dim> extent = extent_of(ranges[n]);
    if (!hiding.insert(ranges[n].index).second || !parts || !extent || nominal(parts->slope) <= 0) continue;
    const double reach = nominal(parts->slope) * std::max(nominal(*extent), 1.0);
    if (reach < furthest) continue;
    furthest = reach;
    best = n;
  }
  return best;
}

AxisClasses::AxisClasses(const Graph& graph) {
  for (const Value& value : graph.values) {
    starts_.push_back(roots_.size());
    roots_.resize(roots_.size() + value.shape.size());
  }
  std::iota(roots_.begin(), roots_.end(), 0);
  for (const std::vector<Port>* ports : {&graph.arguments, &graph.variables}) {
    for (const Port& port : *ports) {
      if (port.kind == Kind::State) unite_values(graph, {&port.incoming, 1}, {&port.outgoing, 1});
    }
  }
  for_each_node(graph.nodes, [&](const Node& node) {
    if (node.as<Equation>() != nullptr) add_equation(graph, node);
    if (const Loop* loop = node.as<Loop>()) {
      for (const std::vector<ValueId>* values : {&node.inputs, &loop->carried, &loop->body.results})
        unite_values(graph, node.outputs, *values);
    }
    if (const Branch* branch = node.as<Branch>()) {
      for (const Block* block : {&branch->then, &branch->otherwise})
        unite_values(graph, node.outputs, block->results);
    }
  });
  for (size_t member = 0; member < roots_.size(); ++member) roots_[member] = root(member);
}

size_t AxisClasses::root(size_t member) {
  while (roots_[member] != member) member = roots_[member] = roots_[roots_[member]];
  return member;
}

void AxisClasses::unite_values(const Graph& graph, std::span<const ValueId> a, std::span<const ValueId> b) {
  for (size_t n = 0; n < a.size(); ++n) {
    for (size_t axis = 0; axis < graph.value(a[n]).shape.size(); ++axis)
      unite(of(a[n], axis), of(b[n], axis));
  }
}

void AxisClasses::add_equation(const Graph& graph, const Node& node) {
  const Equation& equation = *node.as<Equation>();
  // Two reductions' ranges count as one if they are alike.
  std::vector<std::pair<Range, size_t>> members;
  const auto add = [&](ValueId value, std::span<const Expr> subscripts, std::span<const Range> ranges) {
    for (size_t axis = 0; axis < subscripts.size(); ++axis) {
      const std::optional<size_t> leading = leading_range(subscripts[axis], ranges);
      if (!leading) continue;
      const auto known = std::ranges::find(members, ranges[*leading], &std::pair<Range, size_t>::first);
      known == members.end() ? void(members.emplace_back(ranges[*leading], of(value, axis)))
                             : unite(known->second, of(value, axis));
    }
  };
  add(node.outputs[0], equation.target, equation.ranges);
  if (equation.has_base) unite_values(graph, node.outputs, node.inputs);
  std::vector<Expr> roots = equation.target;
  roots.push_back(equation.value);
  for (const Expr& expr : roots) {
    visit_in_context(expr, {{}, equation.ranges}, [&](const Expr& part, const Context& there) {
      if (part->op == Op::Read) add(value_read_by(node, part), part->args, there.ranges);
    });
  }
}

}  // namespace hdfg::mpi
