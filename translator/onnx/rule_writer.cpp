#include "translator/onnx/rule_writer.h"

#include <algorithm>

#include "translator/config/apply.h"
#include "translator/onnx/attributes.h"
#include "translator/onnx/shields.h"

namespace hdfg::onnx {
namespace {

using Form = RuleValue::Form;

/// Past this, a rule's operator leads back to that rule.
constexpr int kMostNestedRules = 32;
constexpr int64_t kMostOutputs = 1024;

/// Numbers, sizes and arithmetic on them, which take the type of the tensors that they meet.
bool is_untyped(const RuleValue& value) {
  switch (value.form) {
    case Form::Number:
    case Form::Size:
    case Form::Literal: return true;
    case Form::List: return std::ranges::all_of(value.args, is_untyped);
    case Form::Operator:
      if (value.op == Op::Select) return is_untyped(value.args[1]) && is_untyped(value.args[2]);
      return !is_comparison(value.op) && std::ranges::all_of(value.args, is_untyped);
    default: return false;
  }
}

/// A list of tensors is spread, for the operators that take any number of them.
std::vector<const RuleValue*> positional_values(const RuleValue& call) {
  std::vector<const RuleValue*> values;
  for (size_t n = 1; n < call.args.size(); ++n) {
    const RuleValue& argument = call.args[n];
    if (argument.is(Form::List) && !is_untyped(argument)) {
      for (const RuleValue& item : argument.args) values.push_back(&item);
    } else if (!argument.is(Form::Keyword)) {
      values.push_back(&argument);
    }
  }
  while (!values.empty() && is_none(*values.back())) values.pop_back();
  return values;
}

bool are_sizes(const RuleValue& list, const Shape& sizes) {
  return list.is(Form::List) &&
         std::ranges::equal(list.args, sizes, [](const RuleValue& item, const Dim& size) {
           return item.is(Form::Size) && item.size == size;
         });
}

/// `Slice(x, [n], [n], …)`, which adds nothing to a Concat.
bool is_empty_slice(const RuleValue* value) {
  if (!value->is(Form::Call) || value->args[0].text != "Slice" || value->args.size() < 4) return false;
  const std::vector<RuleValue>& starts = value->args[2].args;
  return starts.size() == 1 && starts[0].is(Form::Size) && are_sizes(value->args[3], {starts[0].size});
}

/// Lets one rule serve also where an operator is not needed. `operand` is its first input.
bool changes_nothing(const Operator& op, std::span<const RuleValue* const> values, const Edge& operand) {
  if (op.type == "Cast") return op.attributes == Attributes{{"to", operand.type}};
  if (values.size() != 2) return op.type == "Concat" && values.size() == 1;
  if (op.type == "Squeeze" || op.type == "Unsqueeze") return are_sizes(*values[1], {});
  return (op.type == "Expand" || op.type == "Reshape") && operand.shape &&
         are_sizes(*values[1], *operand.shape);
}

std::optional<DType> type_at(const std::vector<std::optional<DType>>& places, size_t position) {
  return position < places.size() ? places[position] : std::nullopt;
}

/// The result's type, where an attribute sets it: Cast's `to`, or ConstantOfShape's `value`.
std::optional<DType> type_by_attribute(const Attributes& attributes) {
  for (const Attribute& attribute : attributes) {
    const auto* type = std::get_if<DType>(&attribute.content);
    if (type != nullptr && (attribute.name == "to" || attribute.name == "dtype")) return *type;
    const auto* tensor = std::get_if<Tensor>(&attribute.content);
    if (tensor != nullptr && attribute.name == "value") return tensor->type();
  }
  return std::nullopt;
}

}  // namespace

Edges RuleWriter::write(const AppliedRule& rule, const Edges& inputs, const std::vector<DType>& results) {
  try {
    if (++nested_rules_ > kMostNestedRules) throw Error({}, "this rule uses the operator that it defines");
    Edges outputs = write_results(rule.value, inputs, results);
    --nested_rules_;
    return outputs;
  } catch (Error& error) {
    error.locate(rule.at);
    throw;
  }
}

Edges RuleWriter::write_results(const RuleValue& value, const Edges& inputs,
                                const std::vector<DType>& results) {
  if (results.size() == 1) return {evaluate_as(value, inputs, results[0])};
  Edges outputs;
  if (value.is(Form::Call)) {
    outputs = call(value, inputs, results.size());
    outputs.resize(results.size());
  } else if (value.is(Form::List) && value.args.size() == results.size()) {
    for (size_t n = 0; n < results.size(); ++n)
      outputs.push_back(evaluate_as(value.args[n], inputs, results[n]));
  } else {
    throw Error({}, "this rule must give {} outputs: a call, or a list of that many values", results.size());
  }
  return outputs;
}

EdgeId RuleWriter::evaluate_as(const RuleValue& value, const Edges& inputs, DType type) {
  const EdgeId id = evaluate(value, inputs);
  return is_untyped(value) ? builder_.cast(id, type) : id;
}

EdgeId RuleWriter::evaluate(const RuleValue& value, const Edges& inputs) {
  if (value.is(Form::Tensor)) {
    if (value.input < 0) throw Error({}, "'{}' is a result, and cannot be an operator's input", value.text);
    return inputs[static_cast<size_t>(value.input)];
  }
  if (is_untyped(value) || is_tensor_call(value)) {
    if (const auto data = known_tensor(value)) return builder_.constant(*data);
  }
  switch (value.form) {
    case Form::Size: return sizes_.scalar(substitute_indices(value.size, indices_));
    case Form::List: return list(value);
    case Form::Operator: return operation(value, inputs);
    case Form::Subscript: return chosen_output(value, inputs);
    case Form::Call:
      if (is_tensor_call(value)) return builder_.cast(evaluate(value.args[1], inputs), value.args[2].type);
      return call(value, inputs, 1).front();
    case Form::Text:
    case Form::Literal:
      throw Error({}, "'{}' is text, which an ONNX operator takes only by keyword, as an attribute",
                  value.text);
    case Form::Type: throw Error({}, "an ONNX operator takes a type only by keyword, as in Cast(x, to=f32)");
    default: throw Error({}, "an ONNX tensor has no '.{}'; call an operator instead", value.text);
  }
}

EdgeId RuleWriter::list(const RuleValue& value) {
  Shape sizes;
  for (const RuleValue& item : value.args) {
    if (!item.is(Form::Size))
      throw Error({}, "a list that stands for one tensor holds only numbers, or only sizes");
    sizes.push_back(substitute_indices(item.size, indices_));
  }
  return sizes_.vector(sizes);
}

EdgeId RuleWriter::chosen_output(const RuleValue& subscript, const Edges& inputs) {
  const bool is_choice =
      subscript.args.size() == 2 && subscript.args[0].is(Form::Call) && subscript.args[1].is(Form::Size);
  const int64_t position = is_choice ? subscript.args[1].size.constant().value_or(-1) : -1;
  if (position < 0 || position >= kMostOutputs) {
    throw Error({},
                "a subscript only chooses an operator's output, as in TopK(x, [3])[1]; use Slice or Gather");
  }
  return call(subscript.args[0], inputs, static_cast<size_t>(position) + 1)[static_cast<size_t>(position)];
}

DType RuleWriter::operand_type(std::span<const RuleValue> values, std::span<const EdgeId> operands,
                               Op op) const {
  DType widest = op == Op::Div ? DType::F64 : DType::Bool;
  for (size_t n = 0; n < values.size(); ++n) {
    if (values[n].is(Form::Tensor)) return values[n].type;  // Its edge would not say that it is complex.
    if (!is_untyped(values[n])) return builder_.type(operands[n]);
    widest = std::max(widest, builder_.type(operands[n]));
  }
  return widest;
}

EdgeId RuleWriter::operation(const RuleValue& value, const Edges& inputs) {
  const bool selects = value.op == Op::Select;
  if (!selects && info(value.op).arity != std::ssize(value.args)) {
    throw Error({}, "ONNX has no operator '{}'; call one by its name", value.text);
  }
  Edges operands;
  for (const RuleValue& operand : value.args) operands.push_back(evaluate(operand, inputs));
  const size_t first = selects ? 1 : 0;
  const DType type =
      operand_type(std::span(value.args).subspan(first), std::span(operands).subspan(first), value.op);
  const DType result = result_type(value.op, type);
  RuleArguments arguments = {{"result", {.form = Form::Tensor, .text = "result", .type = result}}};
  for (size_t n = 0; n < operands.size(); ++n) {
    const std::string name = n < first ? "condition" : n == first ? "x" : "y";
    const DType own = n < first ? DType::Bool : type;
    if (is_untyped(value.args[n])) operands[n] = builder_.cast(operands[n], own);
    arguments[name] = {.form = Form::Tensor,
                       .text = name,
                       .input = static_cast<int>(n),
                       .type = own,
                       .shape = builder_.edge(operands[n]).shape.value_or(Shape()),
                       .known = builder_.scalar_value(operands[n])};
  }
  const std::string name(selects ? "primitive.where" : info(value.op).name);
  const auto rule = apply_rule(config_, name, type, arguments);
  if (!rule) throw Error({}, "this rule needs '{}' on {}, which the config lacks", name, name_of(type));
  return write(*rule, operands, {result}).front();
}

DType RuleWriter::type_inputs(std::span<const RuleValue* const> values, const OperatorTypes& types,
                              Edges& operands) {
  std::optional<DType> common;
  for (const bool of_numbers : {false, true}) {
    for (size_t n = 0; n < values.size() && !common; ++n) {
      const bool decides =
          operands[n] != kOmitted && !type_at(types.inputs, n) && is_untyped(*values[n]) == of_numbers;
      if (decides) common = builder_.type(operands[n]);
    }
  }
  for (size_t n = 0; n < values.size(); ++n) {
    if (operands[n] == kOmitted || !is_untyped(*values[n])) continue;
    const bool is_index_list = values[n]->is(Form::List) && builder_.type(operands[n]) == DType::I64;
    const DType usual = is_index_list || !common ? DType::I64 : *common;
    operands[n] = builder_.cast(operands[n], type_at(types.inputs, n).value_or(usual));
  }
  return common.value_or(DType::F32);
}

Edges RuleWriter::call(const RuleValue& value, const Edges& inputs, size_t count) {
  const RuleValue& callee = value.args[0];
  if (!callee.is(Form::Literal))
    throw Error({}, "an ONNX tensor has no methods; call an operator by its name");
  const auto declared = settings_.operator_types.find(callee.text);
  const OperatorTypes types = declared != settings_.operator_types.end() ? declared->second : OperatorTypes();
  std::vector<const RuleValue*> values = positional_values(value);
  if (callee.text == "Concat" && !std::ranges::all_of(values, is_empty_slice))
    std::erase_if(values, is_empty_slice);

  Operator op = {callee.text, {}, attributes_of(value)};
  for (const RuleValue* item : values)
    op.inputs.push_back(is_none(*item) ? kOmitted : evaluate(*item, inputs));
  const DType common = type_inputs(values, types, op.inputs);
  const EdgeId first = op.inputs.empty() ? kOmitted : op.inputs[0];
  if (count == 1 && first != kOmitted && changes_nothing(op, values, builder_.edge(first))) return {first};
  shield_product(builder_, op);

  const DType usual = type_by_attribute(op.attributes).value_or(common);
  std::vector<DType> results(std::max(count, types.outputs.size()));
  for (size_t n = 0; n < results.size(); ++n) results[n] = type_at(types.outputs, n).value_or(usual);
  return builder_.apply(std::move(op), results);
}

}  // namespace hdfg::onnx
