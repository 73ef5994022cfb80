#include "hdfg/print/statement.h"

#include <algorithm>
#include <unordered_set>

#include "hdfg/names.h"
#include "hdfg/print/expression.h"

namespace hdfg::print {
namespace {

/// Decides whether an equation can be written on whole tensors, as `y[t] = max(x, 0)`.
class WholeForm {
 public:
  WholeForm(const Graph& graph, const Node& node, const Equation& equation)
      : graph_(graph), node_(node), equation_(equation) {}

  bool holds() {
    return !equation_.ranges.empty() && sweeps(node_.outputs[0], equation_.target) &&
           is_elementwise(equation_.value);
  }

 private:
  [[nodiscard]] bool is_fixed(const Expr& expr) const {
    const std::set<std::string> used = free_indices(expr);
    return std::ranges::none_of(equation_.ranges,
                                [&](const Range& range) { return used.contains(range.index); });
  }

  /// The subscripts end with the equation's indices, which run over those axes.
  [[nodiscard]] bool sweeps(ValueId tensor, const std::vector<Expr>& subscripts) const {
    if (subscripts.size() < equation_.ranges.size()) return false;
    const size_t first = subscripts.size() - equation_.ranges.size();
    for (size_t axis = 0; axis < subscripts.size(); ++axis) {
      if (axis < first) {
        if (!is_fixed(subscripts[axis])) return false;
        continue;
      }
      const Range& range = equation_.ranges[axis - first];
      const std::string* index = as_index(subscripts[axis]);
      if (index == nullptr || *index != range.index || as_dim(range.begin) != Dim(0) ||
          as_dim(range.end) != graph_.value(tensor).shape[axis]) {
        return false;
      }
    }
    return true;
  }

  bool is_elementwise(const Expr& expr) {
    if (!seen_.insert(expr.id()).second) return true;
    switch (expr->op) {
      case Op::Read:
        return sweeps(node_.inputs[static_cast<size_t>(expr->slot)], expr->args) || is_fixed(expr);
      case Op::Reduce: return false;
      case Op::Poly:
      case Op::Pick: return is_fixed(expr) && !contains(expr, Op::Reduce);
      default: return std::ranges::all_of(expr->args, [&](const Expr& arg) { return is_elementwise(arg); });
    }
  }

  const Graph& graph_;
  const Node& node_;
  const Equation& equation_;
  std::unordered_set<const Expr::Node*> seen_;
};

/// Binds the equation's indices, and gives the ranges that must be written.
std::vector<std::string> bind_ranges(const Equation& equation, const Shape& shape, ExpressionWriter& writer,
                                     Notation& notation) {
  std::vector<Expr> roots = equation.target;
  roots.push_back(equation.value);
  std::set<std::string> in_target;
  for (const Expr& subscript : equation.target) in_target.merge(free_indices(subscript));
  std::vector<std::string> ranges;
  for (const Range& range : equation.ranges) {
    Shape sizes;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const std::string* index = as_index(equation.target[axis]);
      if (index != nullptr && *index == range.index) sizes.push_back(shape[axis]);
    }
    if (in_target.contains(range.index) && writer.is_obvious(range, roots, std::move(sizes))) {
      notation.bind(range.index);
    } else {
      ranges.push_back(writer.bind(range));
    }
  }
  return ranges;
}

std::string assignment_sign(const Equation& equation) {
  if (!equation.update) return "=";
  const OpInfo& op = info(*equation.update);
  return std::string(op.symbol.empty() ? op.name : op.symbol) + "=";
}

std::string assignment_text(const Graph& graph, const Node& node, const ValueNames& names,
                            Notation& notation) {
  const Equation& equation = *node.as<Equation>();
  const Value& output = graph.value(node.outputs[0]);
  ExpressionWriter writer(graph, node, names, notation);
  const bool is_whole = WholeForm(graph, node, equation).holds();
  std::vector<std::string> ranges;
  if (is_whole) {
    writer.omit({equation.target.end() - std::ssize(equation.ranges), equation.target.end()});
  } else {
    ranges = bind_ranges(equation, output.shape, writer, notation);
  }
  const std::string target = writer.element(node.outputs[0], equation.target);
  const std::string value =
      equation.update ? writer.update(equation.value, output.type) : writer.value(equation.value);
  notation.unbind(is_whole ? 0 : equation.ranges.size());
  return fmt::format("{} {} {}{}", target, assignment_sign(equation), value, for_clause(ranges));
}

std::string loop_head(const Graph& graph, const Node& node, const ValueNames& names, Notation& notation) {
  const Loop& loop = *node.as<Loop>();
  if (loop.test) {
    const std::string limit = ExpressionWriter(graph, node, names, notation).bound(loop.range.end);
    return fmt::format("while {}, limit {}",
                       while_condition(graph, loop, names, notation).value_or(names(loop.test->results[0])),
                       limit);
  }
  const std::string range = loop_range(graph, node, names, notation);
  notation.unbind(1);
  return "for " + range + (loop.step == 1 ? "" : fmt::format(", step {}", loop.step));
}

}  // namespace

std::string node_text(const Graph& graph, const Node& node, const ValueNames& names, Notation& notation) {
  if (node.as<Equation>() != nullptr) return assignment_text(graph, node, names, notation);
  if (node.as<Loop>() != nullptr) return loop_head(graph, node, names, notation);
  if (node.as<Branch>() != nullptr) return "if " + names(node.inputs[0]);
  if (const auto* constant = node.as<Constant>())
    return names(node.outputs[0]) + " = " + tensor_summary(constant->data);
  if (const auto* check = node.as<Check>()) {
    return "require " + ExpressionWriter(graph, node, names, notation).value(check->condition);
  }
  const CallParts parts = call_parts(node, names, notation, false);
  return call_text(parts, node.as<Call>()->callee->signature().component) +
         (parts.guard.empty() ? "" : " if " + parts.guard + " else 0") + for_clause(parts.ranges);
}

std::string loop_range(const Graph& graph, const Node& node, const ValueNames& names, Notation& notation) {
  const Loop& loop = *node.as<Loop>();
  ExpressionWriter writer(graph, node, names, notation);
  if (!loop.downward) return writer.bind(loop.range);
  const std::string begin = writer.bound(loop.range.begin);
  const std::string end = writer.bound(loop.range.end);
  return fmt::format("{} > {} >= {}", end, notation.bind(loop.range.index), begin);
}

std::optional<std::string> while_condition(const Graph& graph, const Loop& loop, const ValueNames& names,
                                           Notation& notation) {
  const Block& test = *loop.test;
  if (test.nodes.empty()) return names(test.results[0]);
  const Node& node = test.nodes.front();
  const auto* equation = node.as<Equation>();
  if (test.nodes.size() > 1 || equation == nullptr || node.outputs != test.results ||
      !is_plain_definition(*equation, {})) {
    return std::nullopt;
  }
  return ExpressionWriter(graph, node, names, notation).value(equation->value);
}

CallParts call_parts(const Node& node, const ValueNames& names, Notation& notation,
                     bool names_state_by_result) {
  const Call& call = *node.as<Call>();
  CallParts parts;
  std::vector<std::string> indices;
  for (const MapAxis& axis : call.axes) {
    indices.push_back(notation.bind(axis.index));
    parts.ranges.push_back(indices.back() + " < " + notation.text(axis.size));
  }
  notation.unbind(indices.size());
  const auto element = [&](ValueId id, uint32_t bits) {
    std::vector<std::string> subscripts;
    for (size_t axis = 0; axis < indices.size(); ++axis) {
      if ((bits >> axis & 1U) != 0) subscripts.push_back(indices[axis]);
    }
    return names(id) + (subscripts.empty() ? "" : "[" + comma_list(subscripts) + "]");
  };
  const auto bits_of = [&](size_t input) { return call.mapped.empty() ? 0 : call.mapped[input]; };
  size_t input = 0;
  size_t output = 0;
  for (const Port& port : call.callee->arguments) {
    if (port.kind == Kind::Output) {
      parts.targets.push_back(element(node.outputs[output], ~0U));
    } else {
      const bool by_result = port.kind == Kind::State && names_state_by_result;
      parts.arguments.push_back(
          element(by_result ? node.outputs[output] : node.inputs[input], bits_of(input)));
      ++input;
    }
    if (port.outgoing != kNone) ++output;
  }
  if (call.guarded) parts.guard = element(node.inputs[input], bits_of(input));
  return parts;
}

std::string call_text(const CallParts& parts, const std::string& component) {
  return fmt::format("{}{}{}({})", comma_list(parts.targets), parts.targets.empty() ? "" : " = ", component,
                     comma_list(parts.arguments));
}

std::string for_clause(const std::vector<std::string>& ranges) {
  return ranges.empty() ? "" : " for " + comma_list(ranges);
}

std::string tensor_summary(const Tensor& tensor) {
  constexpr int64_t kMostShownWhole = 12;
  constexpr int64_t kFirstFew = 3;
  Notation notation;
  if (tensor.size() <= kMostShownWhole || is_uniform(tensor)) return tensor_text(tensor, notation);
  std::string text(tensor.rank(), '[');
  for (int64_t offset = 0; offset < kFirstFew; ++offset) text += to_string(tensor.at(offset)) + ", ";
  return text + "..." + std::string(tensor.rank(), ']');
}

std::vector<std::string> settings_text(const Signature& signature, bool is_top) {
  std::vector<std::string> settings;
  for (const Setting& setting : signature.settings) {
    const std::string value = to_string(setting);
    if (!is_top || value != quote_name(setting.name))
      settings.push_back(one_line(setting.name + " = " + value));
  }
  return settings;
}

std::vector<std::string> axes_text(const std::vector<MapAxis>& axes) {
  Notation notation;
  std::vector<std::string> ranges;
  ranges.reserve(axes.size());
  for (const MapAxis& axis : axes) ranges.push_back(notation.bind(axis.index) + " < " + to_string(axis.size));
  return ranges;
}

}  // namespace hdfg::print
