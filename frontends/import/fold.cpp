#include "frontends/import/fold.h"

#include <algorithm>

#include "frontends/import/code.h"
#include "hdfg/arithmetic.h"
#include "hdfg/syntax/parser.h"

namespace hdfg::importing {
namespace {

using Form = Syntax::Form;

/// A list whose length is known.
bool is_plain_list(const Syntax& code) {
  return code.is(Form::List) && std::ranges::count(code.args, Form::Spread, &Syntax::form) == 0;
}

bool is_type_name(const Syntax& code) {
  return code.is(Form::Name) && !is_tensor(code) && parse_type(code.text);
}

std::optional<Syntax> on_numbers(Op op, std::vector<Scalar> operands) {
  const auto has = [&](DType type) { return std::ranges::count(operands, type, &Scalar::type) > 0; };
  if (has(DType::U64) || has(DType::C128)) return std::nullopt;
  const bool is_fraction = op == Op::Div || (op == Op::Pow && operands[1].integer < 0);
  const bool is_logic = op == Op::And || op == Op::Or || op == Op::Not;
  const DType type = is_logic ? DType::Bool : has(DType::F64) || is_fraction ? DType::F64 : DType::I64;
  if (!info(op).takes(family_of(type))) return std::nullopt;
  for (Scalar& operand : operands) operand = convert(operand, type);
  return number_code(evaluate(op, operands));
}

/// Elementwise over lists. Nothing unless all of the operands are fixed.
std::optional<Syntax> on_fixed(Op op, const std::vector<Syntax>& operands) {
  if (const auto list = std::ranges::find_if(operands, is_plain_list); list != operands.end()) {
    const auto fits = [&](const Syntax& operand) {
      return is_plain_list(operand) ? operand.args.size() == list->args.size()
                                    : operand.is(Form::Number) || operand.is(Form::String);
    };
    if (!std::ranges::all_of(operands, fits)) return std::nullopt;
    Syntax result = list_code({});
    for (size_t n = 0; n < list->args.size(); ++n) {
      std::vector<Syntax> items = operands;
      for (Syntax& item : items) item = item.is(Form::List) ? Syntax(item.args[n]) : item;
      std::optional<Syntax> item = on_fixed(op, items);
      if (!item) return std::nullopt;
      result.args.push_back(std::move(*item));
    }
    return result;
  }
  const auto is_word = [](const Syntax& code) { return code.is(Form::String) || is_type_name(code); };
  if ((op == Op::Equal || op == Op::NotEqual) && std::ranges::all_of(operands, is_word))
    return truth_code((operands[0].text == operands[1].text) == (op == Op::Equal));
  std::vector<Scalar> numbers;
  for (const Syntax& operand : operands) {
    if (!operand.is(Form::Number)) return std::nullopt;
    numbers.push_back(operand.number);
  }
  return on_numbers(op, std::move(numbers));
}

std::optional<Syntax> fixed_comparison(const Syntax& chain) {
  std::optional<Syntax> result = truth_code(true);
  const Syntax* left = chain.args.data();
  for (size_t n = 1; n < chain.args.size() && result; ++n) {
    const Syntax* right = chain.args[n].args.data();
    const std::optional<Syntax> link = on_fixed(chain.args[n].op, {*left, *right});
    result = link ? on_fixed(Op::And, {*result, *link}) : link;
    left = right;
  }
  return result;
}

std::optional<Syntax> fixed_slice(const std::vector<Syntax>& items, const Syntax& slice) {
  const auto part = [&](size_t n, int64_t otherwise) {
    return slice.args[n].is(Form::Omitted) ? otherwise : integer_of(slice.args[n]);
  };
  const int64_t size = std::ssize(items);
  const std::optional<int64_t> begin = part(0, 0);
  const std::optional<int64_t> end = part(1, size);
  const std::optional<int64_t> step = part(2, 1);
  if (!begin || !end || !step || *step < 1) return std::nullopt;
  const auto inside = [&](int64_t at) { return std::clamp<int64_t>(at < 0 ? at + size : at, 0, size); };
  Syntax result = list_code({});
  for (int64_t n = inside(*begin); n < inside(*end); n += std::min(*step, size))
    result.args.push_back(items[static_cast<size_t>(n)]);
  return result;
}

std::optional<Syntax> fixed_subscript(Syntax code) {
  Syntax& base = code.args[0];
  if (base.is(Form::Call) && base.args.size() == 2 && is_type_name(base.args[0])) {
    const std::string type = base.args[0].text;
    base = Syntax(base.args[1]);
    const std::optional<Syntax> item = fixed_subscript(code);
    return item ? std::optional(call_code(type, *item)) : std::nullopt;
  }
  if (!is_plain_list(base) || code.args.size() < 2) return std::nullopt;
  const Syntax& first = code.args[1];
  if (first.is(Form::Slice) && code.args.size() == 2) return fixed_slice(base.args, first);
  if (first.is(Form::Slice)) {
    std::optional<Syntax> rows = fixed_slice(base.args, first);
    code.args.erase(code.args.begin() + 1);
    for (size_t n = 0; rows && n < rows->args.size(); ++n) {
      code.args[0] = rows->args[n];
      const std::optional<Syntax> item = fixed_subscript(code);
      if (!item) return std::nullopt;
      rows->args[n] = *item;
    }
    return rows;
  }
  const std::optional<int64_t> at = integer_of(first);
  const int64_t size = std::ssize(base.args);
  if (!at || *at < -size || *at >= size) return std::nullopt;
  base = Syntax(base.args[static_cast<size_t>(*at < 0 ? *at + size : *at)]);
  code.args.erase(code.args.begin() + 1);
  return code.args.size() == 1 ? code.args[0] : fixed_subscript(code);
}

/// `all`, `any`, `sum` or `prod` of a list of numbers.
std::optional<Syntax> fixed_reduction(Reduction reduction, const Syntax& operand) {
  const bool is_logic = reduction == Reduction::All || reduction == Reduction::Any;
  if (!is_logic && reduction != Reduction::Sum && reduction != Reduction::Prod) return std::nullopt;
  if (!is_plain_list(operand) && !operand.is(Form::Number)) return std::nullopt;
  std::optional<Syntax> total = number_code(identity(reduction, is_logic ? DType::Bool : DType::I64));
  if (operand.is(Form::Number)) return on_fixed(info(reduction).step, {*total, operand});
  for (const Syntax& item : operand.args) {
    const std::optional<Syntax> part = fixed_reduction(reduction, item);
    if (!part || !total) return std::nullopt;
    total = on_fixed(info(reduction).step, {*total, *part});
  }
  return total;
}

std::optional<Syntax> fixed_call(const Syntax& call) {
  const std::string name = dotted_name(call.args[0]);
  const std::vector<Syntax> args(call.args.begin() + 1, call.args.end());
  if ((name == "min" || name == "max") && args.size() == 2) return on_fixed(*parse_op(name), args);
  if (args.size() != 1) return std::nullopt;
  if (name == "len" && is_plain_list(args[0])) return number_code(integer_scalar(std::ssize(args[0].args)));
  if (name == "bool") return on_fixed(Op::NotEqual, {args[0], number_code({})});
  if (name == "abs" || name == "floor") return on_fixed(*parse_op(name), args);
  const std::optional<Reduction> reduction = parse_reduction(name);
  return reduction ? fixed_reduction(*reduction, args[0]) : std::nullopt;
}

}  // namespace

Syntax Folder::fold(const Syntax& code) const {
  if (std::optional<Syntax> meant = meaning_(code, *this)) return std::move(*meant);
  if (code.is(Form::Comprehension)) return comprehension(code);
  if (code.is(Form::Operator) && (code.op == Op::And || code.op == Op::Or)) return logic(code);
  if (code.is(Form::Conditional)) {
    if (const std::optional<bool> holds = truth_of(fold(code.args[1])))
      return fold(code.args[*holds ? 0 : 2]);
  }
  Syntax result = with_folded_parts(code);
  switch (code.form) {
    case Form::Operator: return on_fixed(code.op, result.args).value_or(result);
    case Form::Comparison: return fixed_comparison(result).value_or(result);
    case Form::Subscript: return fixed_subscript(result).value_or(result);
    case Form::Call: return fixed_call(result).value_or(result);
    default: return result;
  }
}

std::vector<Syntax> Folder::fold_items(const std::vector<Syntax>& items, size_t first) const {
  std::vector<Syntax> result;
  for (size_t n = first; n < items.size(); ++n) {
    Syntax item = fold(items[n]);
    if (item.is(Form::Spread) && item.args[0].is(Form::List)) {
      result.insert(result.end(), item.args[0].args.begin(), item.args[0].args.end());
    } else {
      result.push_back(std::move(item));
    }
  }
  return result;
}

Syntax Folder::with_folded_parts(const Syntax& code) const {
  Syntax result = code;
  if (code.is(Form::Attribute)) return result;
  if (code.is(Form::Comparison)) {
    for (Syntax& part : result.args)
      part = &part == result.args.data() ? fold(part) : with_folded_parts(part);
    return result;
  }
  result.args = fold_items(code.args, code.is(Form::Call) ? 1 : 0);
  // An input may have a function's name, as Reshape's `shape` does.
  if (code.is(Form::Call))
    result.args.insert(result.args.begin(), code.args[0].is(Form::Name) ? code.args[0] : fold(code.args[0]));
  for (RangeSyntax& range : result.ranges) {
    range.low = fold(range.low);
    range.high = fold(range.high);
  }
  return result;
}

Syntax Folder::logic(const Syntax& code) const {
  const Syntax left = fold(code.args[0]);
  if (const std::optional<bool> holds = truth_of(left))
    return *holds == (code.op == Op::Or) ? left : fold(code.args[1]);
  const Syntax result = with_folded_parts(code);
  return on_fixed(code.op, result.args).value_or(result);
}

/// Written out where it has one short, fixed range.
Syntax Folder::comprehension(const Syntax& code) const {
  const RangeSyntax& range = code.ranges[0];
  const std::optional<int64_t> low = range.low.is(Form::Omitted) ? 0 : integer_of(fold(range.low));
  const std::optional<int64_t> high = integer_of(fold(range.high));
  if (code.ranges.size() > 1 || range.is_pack || !low || !high || *high > *low + kMaxLiteralSize)
    return with_folded_parts(code);
  Syntax list = list_code({});
  for (int64_t n = *low + (range.includes_low ? 0 : 1); n < *high + (range.includes_high ? 1 : 0); ++n) {
    const Folder inner([&](const Syntax& part, const Folder& folder) {
      const bool is_index = part.is(Form::Name) && !is_tensor(part) && part.text == range.index;
      return is_index ? number_code(integer_scalar(n)) : meaning_(part, folder);
    });
    const std::optional<bool> is_kept =
        code.args[1].is(Form::Omitted) ? true : truth_of(inner.fold(code.args[1]));
    if (!is_kept) return with_folded_parts(code);
    if (!*is_kept) continue;
    for (Syntax& item : inner.fold_items({code.args[0]})) list.args.push_back(std::move(item));
  }
  return list;
}

Syntax folded(const Syntax& code) {
  return Folder([](const Syntax&, const Folder&) { return std::nullopt; }).fold(code);
}

Syntax code_from(const std::string& text, const std::map<std::string, Syntax>& names) {
  const Folder folder([&](const Syntax& part, const Folder&) {
    const auto found = part.is(Form::Name) ? names.find(part.text) : names.end();
    return found == names.end() ? std::nullopt : std::optional(found->second);
  });
  return folder.fold(parse_expression({text}).syntax);
}

std::optional<bool> truth_of(const Syntax& code) {
  const std::optional<int64_t> number = integer_of(code);
  return number ? std::optional(*number != 0) : std::nullopt;
}

std::optional<int64_t> integer_of(const Syntax& code) {
  if (!code.is(Form::Number) || !is_discrete(code.number.type)) return std::nullopt;
  return code.number.integer;
}

bool are_all_equal(const Syntax& a, const Syntax& b) {
  const std::optional<Syntax> equal = on_fixed(Op::Equal, {a, b});
  const std::optional<Syntax> all = equal ? fixed_reduction(Reduction::All, *equal) : std::nullopt;
  return all && truth_of(*all) == true;
}

}  // namespace hdfg::importing
