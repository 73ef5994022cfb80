#include "translator/onnx/attributes.h"

#include <algorithm>

namespace hdfg::onnx {
namespace {

std::optional<Scalar> known_number(const RuleValue& value) {
  switch (value.form) {
    case RuleValue::Form::Number: return value.number;
    case RuleValue::Form::Size:
      return value.size.is_constant() ? std::optional(integer_scalar(value.size.offset())) : std::nullopt;
    case RuleValue::Form::Tensor: return value.shape.empty() ? value.known : std::nullopt;
    default: return std::nullopt;
  }
}

std::optional<Tensor> known_list(const std::vector<RuleValue>& items) {
  std::vector<Scalar> numbers;
  std::optional<DType> type;
  for (const RuleValue& item : items) {
    const auto number = known_number(item);
    if (!number) return std::nullopt;
    type = std::max(type.value_or(number->type), number->type);
    numbers.push_back(*number);
  }
  Tensor list(type.value_or(DType::I64), {std::ssize(numbers)});
  for (int64_t n = 0; n < list.size(); ++n) list.set(n, numbers[static_cast<size_t>(n)]);
  return list;
}

bool is_text(const RuleValue& value) {
  return value.is(RuleValue::Form::Text) || value.is(RuleValue::Form::Literal);
}

Attribute::Content numbers_content(const Tensor& numbers) {
  std::vector<int64_t> integers;
  std::vector<float> reals;
  for (int64_t n = 0; n < numbers.size(); ++n) {
    integers.push_back(numbers.at(n).integer);
    reals.push_back(static_cast<float>(numbers.at(n).real));
  }
  if (is_discrete(numbers.type())) return numbers.rank() == 0 ? Attribute::Content(integers[0]) : integers;
  return numbers.rank() == 0 ? Attribute::Content(reals[0]) : reals;
}

Attribute::Content content_of(const std::string& name, const RuleValue& value) {
  if (const auto numbers = known_tensor(value)) {
    if (is_tensor_call(value) || is_complex(numbers->type())) return packed_tensor(*numbers);
    return numbers_content(*numbers);
  }
  if (value.is(RuleValue::Form::Type)) return real_type(value.type);
  if (is_text(value)) return value.text;
  if (value.is(RuleValue::Form::List) && std::ranges::all_of(value.args, is_text)) {
    std::vector<std::string> texts;
    for (const RuleValue& item : value.args) texts.push_back(item.text);
    return texts;
  }
  throw Error(
      {},
      "the attribute '{}' is not known at translation; pass it as an input, or fix it with --dim or --param",
      name);
}

}  // namespace

bool is_none(const RuleValue& value) { return value.is(RuleValue::Form::Literal) && value.text == "None"; }

bool is_tensor_call(const RuleValue& value) {
  if (!value.is(RuleValue::Form::Call) || value.args[0].text != "tensor") return false;
  if (value.args.size() != 3 || !value.args[2].is(RuleValue::Form::Type)) {
    throw Error({}, "'tensor' takes a value and a type, as in tensor(1, x.type)");
  }
  return true;
}

std::optional<Tensor> known_tensor(const RuleValue& value) {
  if (is_tensor_call(value)) {
    const auto data = known_tensor(value.args[1]);
    return data ? std::optional(data->converted(value.args[2].type)) : std::nullopt;
  }
  if (value.is(RuleValue::Form::List)) return known_list(value.args);
  const auto number = known_number(value);
  return number ? std::optional(Tensor(*number)) : std::nullopt;
}

Attributes attributes_of(const RuleValue& call) {
  Attributes attributes;
  for (const RuleValue& argument : call.args) {
    if (argument.is(RuleValue::Form::Keyword) && !is_none(argument.args[0])) {
      attributes.push_back({argument.text, content_of(argument.text, argument.args[0])});
    }
  }
  return attributes;
}

}  // namespace hdfg::onnx
