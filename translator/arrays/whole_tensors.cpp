#include "translator/arrays/whole_tensors.h"

#include <algorithm>

#include "translator/arrays/guards.h"

namespace hdfg::arrays {
namespace {

bool is_unit_axis(const Expr& subscript, const Dim& size) { return size == 1 && subscript == poly(0); }

/// Whether each element is assigned once, with each axis in its place.
bool covers_in_place(const Equation& equation, const Shape& shape) {
  if (equation.update || shape.empty()) return false;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (is_unit_axis(equation.target[axis], shape[axis])) continue;
    const std::string* index = as_index(equation.target[axis]);
    if (index == nullptr || std::ranges::count(equation.target, equation.target[axis]) > 1 ||
        std::ranges::count(equation.ranges, Range{*index, poly(0), poly(shape[axis])}) == 0) {
      return false;
    }
  }
  const auto is_long = [](const Range& range) { return range.begin != poly(0) || range.end != poly(1); };
  return std::ranges::count_if(equation.ranges, is_long) == std::ssize(shape) - std::ranges::count(shape, 1);
}

/// The axes of a read in the order of the target's, if it reads each element once.
std::optional<Axes> permutation_of(const Expr& read, const Shape& from, const Equation& equation,
                                   const Shape& to) {
  if (from.size() != to.size()) return std::nullopt;
  Axes order;
  for (size_t axis = 0; axis < to.size(); ++axis) {
    for (size_t source = 0; source < from.size() && order.size() == axis; ++source) {
      const bool fits =
          read->args[source] == equation.target[axis] || is_unit_axis(read->args[source], from[source]);
      if (fits && from[source] == to[axis] && std::ranges::count(order, static_cast<int64_t>(source)) == 0)
        order.push_back(static_cast<int64_t>(source));
    }
    if (order.size() == axis) return std::nullopt;
  }
  return order;
}

class WholeTensors {
 public:
  WholeTensors(Builder& builder, const Values& inputs, const Equation& equation, const Shape& shape)
      : builder_(builder), inputs_(inputs), equation_(equation), shape_(shape) {}

  /// Whether it only combines elements of tensors that broadcast as they are.
  [[nodiscard]] bool takes(const Expr& expr) const {
    if (expr->op == Op::Read) return broadcasts(expr);
    if (expr->op == Op::Reduce || expr->op == Op::Pick || has_indices(expr->poly)) return false;
    return std::ranges::all_of(expr->args, [&](const Expr& operand) { return takes(operand); });
  }

  ValueId lower(const Expr& expr) {
    if (expr->op == Op::Const) return builder_.scalar(expr->value);
    if (expr->op == Op::Poly) return builder_.size(expr->poly);
    if (expr->op == Op::Read) {
      const ValueId id = input(expr);
      return builder_.rank(id) > 0 && builder_.uniform(id) ? builder_.scalar(*builder_.uniform(id)) : id;
    }
    Values operands;
    for (const Expr& operand : expr->args) operands.push_back(lower(operand));
    if (expr->op == Op::Cast) return cast_guarded(builder_, expr->type, operands[0]);
    if (expr->op == Op::Select) return builder_.where(operands[0], operands[1], operands[2]);
    return apply_guarded(builder_, expr->op, operands);
  }

  [[nodiscard]] ValueId input(const Expr& read) const { return inputs_[static_cast<size_t>(read->slot)]; }

 private:
  [[nodiscard]] bool broadcasts(const Expr& read) const {
    const Shape own = builder_.shape(input(read));
    if (own.size() > shape_.size()) return false;
    for (size_t axis = 0, there = shape_.size() - own.size(); axis < own.size(); ++axis, ++there) {
      if (is_unit_axis(read->args[axis], own[axis])) continue;
      if (read->args[axis] != equation_.target[there] || own[axis] != shape_[there]) return false;
    }
    return true;
  }

  Builder& builder_;
  const Values& inputs_;
  const Equation& equation_;
  const Shape& shape_;
};

ValueId stretched(Builder& builder, ValueId x, const Shape& shape) {
  const size_t lacking = shape.size() - builder.rank(x);
  Shape raised = builder.shape(x);
  raised.insert(raised.begin(), lacking, 1);
  return raised == shape ? builder.unsqueeze(x, first_axes(lacking)) : builder.broadcast(x, shape);
}

/// The general lowering looks for a softmax in a quotient of an exponential.
bool may_be_softmax(const Builder& builder, const WholeTensors& tensors, const Expr& value) {
  if (value->op != Op::Div) return false;
  const Expr& dividend = value->args[0];
  const Node* made = dividend->op == Op::Read ? builder.definition(tensors.input(dividend)) : nullptr;
  return (made != nullptr ? made->as<Operation>()->op : dividend->op) == Op::Exp;
}

}  // namespace

std::optional<ValueId> lower_on_whole_tensors(Builder& builder, const Values& inputs,
                                              const Equation& equation, const Shape& shape) {
  const auto has_unit_axis = [&](ValueId id) { return std::ranges::count(builder.shape(id), 1) > 0; };
  if ((std::ranges::count(shape, 1) == 0 && std::ranges::none_of(inputs, has_unit_axis)) ||
      !covers_in_place(equation, shape)) {
    return std::nullopt;
  }
  WholeTensors tensors(builder, inputs, equation, shape);
  const Expr& value = equation.value;
  if (tensors.takes(value) && !may_be_softmax(builder, tensors, value))
    return stretched(builder, tensors.lower(value), shape);
  if (value->op != Op::Read) return std::nullopt;
  const std::optional<Axes> order =
      permutation_of(value, builder.shape(tensors.input(value)), equation, shape);
  return order ? std::optional(builder.transpose(tensors.input(value), *order)) : std::nullopt;
}

}  // namespace hdfg::arrays
