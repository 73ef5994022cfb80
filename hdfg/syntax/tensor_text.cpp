#include "hdfg/syntax/tensor_text.h"

#include <algorithm>
#include <array>
#include <limits>

#include "hdfg/arithmetic.h"
#include "hdfg/names.h"
#include "hdfg/syntax/parser.h"

namespace hdfg {
namespace {

using Form = Syntax::Form;

Scalar number(const Syntax& syntax) {
  if (syntax.is(Form::Number)) return syntax.number;
  const std::string name = syntax.is(Form::Name) ? lower_case(syntax.text) : "";
  if (name == "true" || name == "false") return {DType::Bool, name == "true" ? 1 : 0};
  if (name == "inf") return highest(DType::F64);
  if (name == "nan") return real_scalar(std::numeric_limits<double>::quiet_NaN());
  if (syntax.is(Form::Operator) && (syntax.op == Op::Neg || syntax.op == Op::Add || syntax.op == Op::Sub)) {
    std::array<Scalar, 2> operands = {number(syntax.args.front()), number(syntax.args.back())};
    if (syntax.op == Op::Neg && operands[0].type == DType::U64) {
      const bool is_least = operands[0].integer == lowest(DType::I64).integer;
      return is_least ? lowest(DType::I64) : real_scalar(-convert(operands[0], DType::F64).real);
    }
    if (syntax.op == Op::Neg && operands[0].type != DType::Bool) return evaluate(Op::Neg, operands);
    operands[0] = convert(operands[0], DType::C128);
    if (operands[1].type == DType::C128) return evaluate(syntax.op, operands);
  }
  throw Error({}, "it holds something that is not a number");
}

void collect(const Syntax& syntax, std::span<const int64_t> shape, std::vector<Scalar>& elements) {
  if (syntax.is(Form::List) == shape.empty() || (!shape.empty() && std::ssize(syntax.args) != shape[0])) {
    throw Error({}, "its rows differ in length");
  }
  if (shape.empty()) return elements.push_back(number(syntax));
  for (const Syntax& item : syntax.args) collect(item, shape.subspan(1), elements);
}

Tensor tensor_of(const Syntax& syntax) {
  Sizes shape;
  for (const Syntax* first = &syntax; first != nullptr && first->is(Form::List);) {
    shape.push_back(std::ssize(first->args));
    first = first->args.empty() ? nullptr : first->args.data();
  }
  std::vector<Scalar> elements;
  collect(syntax, shape, elements);
  DType type = elements.empty() ? DType::I64 : DType::Bool;
  for (const Scalar& element : elements) type = meet(type, element.type).value_or(DType::U64);
  const auto is_negative = [](const Scalar& element) {
    return element.type == DType::I64 && element.integer < 0;
  };
  if (type == DType::U64 && std::ranges::any_of(elements, is_negative)) type = DType::F64;
  Tensor tensor(type, shape);
  for (size_t n = 0; n < elements.size(); ++n) tensor.set(static_cast<int64_t>(n), elements[n]);
  return tensor;
}

}  // namespace

Tensor parse_tensor_text(std::string_view text) {
  try {
    return tensor_of(parse_expression({std::string(text)}).syntax);
  } catch (const Error& error) {
    throw Error({}, "'{}' is neither a number nor a list such as [1, 2]: {}", text,
                error.diagnostic().main.message);
  }
}

}  // namespace hdfg
