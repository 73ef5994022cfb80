// Brings the axes of arrays into line, so that they broadcast.
#include <algorithm>

#include "translator/arrays/lowerer.h"
#include "translator/arrays/spelling.h"
#include "translator/config/apply.h"

namespace hdfg::arrays {
namespace {

/// The order of the operand with the most axes, so that it need not be transposed.
Names shared_order(const std::vector<Array>& operands, const Space& space) {
  Names all;
  for (const Array& operand : operands) all = joined(all, operand.axes);
  all = space.ordered(all);
  const auto rank = [&](const Array& operand) {
    return std::pair(operand.axes.size(), operand.axes == space.ordered(operand.axes));
  };
  const Names& widest = std::ranges::max_element(operands, {}, rank)->axes;
  auto next = widest.begin();
  for (std::string& axis : all) {
    if (holds(widest, axis)) axis = *next++;
  }
  return all;
}

/// `x` with new axes of size 1. A reduction that has just dropped those keeps them instead.
ValueId with_unit_axes(Builder& builder, ValueId x, const Axes& added) {
  const Node* made = builder.definition(x);
  const Operation* reduction = made != nullptr ? made->as<Operation>() : nullptr;
  if (reduction != nullptr && is_reduction(reduction->primitive) && !reduction->keeps_axes &&
      reduction->axes == added && builder.function().value(x).name.empty()) {
    return builder.reduce(reduction->primitive, made->inputs[0], added, true);
  }
  return builder.unsqueeze(x, added);
}

Axes missing_axes(const Names& present, const Names& axes) {
  Axes missing;
  for (const std::string& axis : without(axes, present)) missing.push_back(position_of(axes, axis));
  return missing;
}

}  // namespace

ValueId Lowerer::aligned(const Array& array, const Names& axes) {
  const Names present = common(axes, array.axes);
  ensure(present.size() == array.axes.size(), "an array is aligned to axes that include its own");
  if (present.empty()) return array.id;
  Axes order;
  for (const std::string& axis : present) order.push_back(position_of(array.axes, axis));
  const Names from_first(axes.begin() + position_of(axes, present.front()), axes.end());
  return with_unit_axes(builder_, builder_.transpose(array.id, order), missing_axes(present, from_first));
}

ValueId Lowerer::arranged(const Array& array, const Names& axes, const Space& space) {
  const Shape shape = space.shape(axes);
  if (builder_.uniform(array.id) || product(space.shape(without(axes, array.axes))) != 1)
    return builder_.broadcast(aligned(array, axes), shape);
  const Names present = common(axes, array.axes);
  return with_unit_axes(builder_, aligned(array, present), missing_axes(present, axes));
}

Array Lowerer::combine(const std::vector<Array>& operands, const Space& space,
                       const std::function<ValueId(const Values&)>& make) {
  Names axes = shared_order(operands, space);
  Values ids;
  for (const Array& operand : operands) ids.push_back(aligned(operand, axes));
  const ValueId result = make(ids);
  if (const std::optional<Scalar> known = builder_.uniform(result)) return {builder_.scalar(*known)};
  return {builder_.broadcast(result, space.shape(axes)), std::move(axes)};
}

Array Lowerer::apply(Op op, const std::vector<Array>& operands, const Space& space) {
  return combine(operands, space, [&](const Values& ids) { return builder_.apply(op, ids); });
}

Array Lowerer::where(const Array& condition, const Array& x, const Array& y, const Space& space) {
  if (const std::optional<Scalar> known = builder_.uniform(condition.id)) return known->integer != 0 ? x : y;
  return combine({condition, x, y}, space,
                 [&](const Values& ids) { return builder_.where(ids[0], ids[1], ids[2]); });
}

Array Lowerer::all_of(std::span<const Array> masks, const Space& space) {
  Array all{builder_.integer(1, DType::Bool)};
  for (const Array& mask : masks) all = apply(Op::And, {all, mask}, space);
  return all;
}

bool Lowerer::is_spelt(ValueId made) {
  const Node& node = *builder_.definition(made);
  const Function& function = builder_.function();
  return apply_rule(config_, rule_name(*node.as<Operation>()), operand_type(function, node),
                    rule_arguments(function, node))
      .has_value();
}

}  // namespace hdfg::arrays
