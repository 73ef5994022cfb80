#include "frontends/import/code.h"

#include <algorithm>
#include <charconv>
#include <span>

#include "hdfg/names.h"
#include "hdfg/print/notation.h"

namespace hdfg::importing {
namespace {

using Form = Syntax::Form;

/// The number that people would write for it: an `f32` 0.1 becomes 0.1, which reads back as the same `f32`.
Scalar as_written(const Scalar& value) {
  if (value.type == DType::Bool || value.type == DType::U64) return value;
  if (is_integer(value.type)) return convert(value, DType::I64);
  double number = value.real;
  const std::string text = value.type == DType::F32 ? to_string(value) : "";
  std::from_chars(text.data(), text.data() + text.size(), number);
  return real_scalar(static_cast<float>(number) == value.real ? number : value.real);
}

Syntax nested_literal(const Tensor& tensor, size_t axis, int64_t& offset) {
  if (axis == tensor.rank()) return number_code(as_written(tensor.at(offset++)));
  Syntax list = list_code({});
  for (int64_t n = 0; n < tensor.shape()[axis]; ++n)
    list.args.push_back(nested_literal(tensor, axis + 1, offset));
  return list;
}

Precedence precedence_of(const Syntax& code) {
  switch (code.form) {
    case Form::Conditional: return Precedence::Conditional;
    case Form::Comparison: return Precedence::Comparison;
    case Form::Operator: return info(code.op).precedence;
    case Form::Number:
      return to_string(code.number).starts_with('-') ? Precedence::Unary : Precedence::Primary;
    default: return Precedence::Primary;
  }
}

class CodePrinter {
 public:
  explicit CodePrinter(const std::function<std::string(const Syntax&)>& spell) : spell_(spell) {}

  [[nodiscard]] std::string text(const Syntax& code, Precedence context = Precedence::Conditional) const {
    return precedence_of(code) < context ? '(' + bare(code) + ')' : bare(code);
  }

 private:
  [[nodiscard]] std::string bare(const Syntax& code) const {
    const std::span<const Syntax> args = code.args;
    switch (code.form) {
      case Form::Omitted: return "";
      case Form::Number: return number(code.number);
      case Form::String: return print::string_literal(code.text);
      case Form::Name: return spell_ ? spell_(code) : quote_name(code.text);
      case Form::Attribute: return callee(code);
      case Form::Operator: return operation(code);
      case Form::Comparison: return comparison(code);
      case Form::Conditional:
        return fmt::format("{} if {} else {}", text(args[0], Precedence::Or), text(args[1], Precedence::Or),
                           text(args[2]));
      case Form::List: return '[' + items(args) + ']';
      case Form::Comprehension: return fmt::format("[{} for {}]", text(args[0]), ranges(code, args[1]));
      case Form::Call: return fmt::format("{}({})", callee(args[0]), items(args.subspan(1)));
      case Form::Keyword: return quote_name(code.text) + '=' + text(args[0]);
      case Form::Subscript:
        return fmt::format("{}[{}]", text(args[0], Precedence::Primary), items(args.subspan(1)));
      case Form::Slice:
        return text(args[0]) + ':' + text(args[1]) + (args[2].is(Form::Omitted) ? "" : ':' + text(args[2]));
      case Form::Ellipsis: return "...";
      case Form::Spread: return "..." + text(args[0], Precedence::Primary);
      case Form::Reduction: return fmt::format("{}[{}]({})", code.text, ranges(code, args[0]), text(args[1]));
    }
    return "";
  }

  /// `inf` and `nan` are names, which a tensor can hide.
  [[nodiscard]] std::string number(const Scalar& value) const {
    std::string digits = to_string(value);
    if (digits == "-inf") return '-' + bare(name_code("inf"));
    if (digits == "inf" || digits.ends_with("nan")) return bare(name_code(digits == "inf" ? "inf" : "nan"));
    return digits;
  }

  static std::string callee(const Syntax& code) {
    return code.is(Form::Attribute) ? callee(code.args[0]) + '.' + quote_name(code.text)
                                    : quote_name(code.text);
  }

  [[nodiscard]] std::string operation(const Syntax& code) const {
    const OpInfo& op = info(code.op);
    if (code.args.size() == 1)
      return fmt::format("{}{}{}", op.symbol, code.op == Op::Not ? " " : "",
                         text(code.args[0], op.precedence));
    const auto tighter = static_cast<Precedence>(static_cast<int>(op.precedence) + 1);
    const bool is_power = code.op == Op::Pow;
    return fmt::format("{} {} {}", text(code.args[0], is_power ? tighter : op.precedence), op.symbol,
                       text(code.args[1], is_power ? Precedence::Unary : tighter));
  }

  [[nodiscard]] std::string comparison(const Syntax& code) const {
    std::string chain = text(code.args[0], Precedence::BitOr);
    for (const Syntax& link : std::span(code.args).subspan(1))
      chain += fmt::format(" {} {}", info(link.op).symbol, text(link.args[0], Precedence::BitOr));
    return chain;
  }

  [[nodiscard]] std::string items(std::span<const Syntax> list) const {
    std::string joined;
    for (const Syntax& item : list) joined += (&item == list.data() ? "" : ", ") + text(item);
    return joined;
  }

  [[nodiscard]] std::string ranges(const Syntax& code, const Syntax& filter) const {
    std::string joined;
    for (const RangeSyntax& range : code.ranges) {
      if (!joined.empty()) joined += ", ";
      if (!range.low.is(Form::Omitted))
        joined += text(range.low, Precedence::BitOr) + (range.includes_low ? " <= " : " < ");
      joined += (range.is_pack ? "..." : "") + bare(name_code(range.index));
      if (!range.high.is(Form::Omitted))
        joined += (range.includes_high ? " <= " : " < ") + text(range.high, Precedence::BitOr);
    }
    return filter.is(Form::Omitted) ? joined : joined + " if " + text(filter, Precedence::Or);
  }

  const std::function<std::string(const Syntax&)>& spell_;
};

}  // namespace

Syntax name_code(std::string name) { return {.form = Form::Name, .text = std::move(name)}; }

Syntax tensor_code(std::string name) { return {.form = Form::Name, .op = Op::Read, .text = std::move(name)}; }

bool is_tensor(const Syntax& code) { return code.is(Form::Name) && code.op == Op::Read; }

Syntax number_code(const Scalar& value) { return {.form = Form::Number, .number = value}; }

Syntax truth_code(bool holds) { return number_code({DType::Bool, holds ? 1 : 0}); }

Syntax list_code(std::vector<Syntax> items) { return {.form = Form::List, .args = std::move(items)}; }

Syntax call_code(std::string function, Syntax argument) {
  return {.form = Form::Call, .args = {name_code(std::move(function)), std::move(argument)}};
}

bool can_be_literal(const Tensor& tensor) {
  return tensor.size() <= kMaxLiteralSize && !is_complex(tensor.type()) &&
         (tensor.size() > 0 || tensor.rank() == 1);
}

Syntax literal_code(const Tensor& tensor) {
  int64_t offset = 0;
  return nested_literal(tensor, 0, offset);
}

bool is_literal_type(DType type) { return type == DType::I64 || type == DType::F32 || type == DType::Bool; }

std::string to_text(const Syntax& code, const std::function<std::string(const Syntax&)>& spell) {
  return CodePrinter(spell).text(code);
}

}  // namespace hdfg::importing
