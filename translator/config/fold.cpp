#include "translator/config/fold.h"

#include <algorithm>

#include "hdfg/arithmetic.h"
#include "hdfg/facts.h"

namespace hdfg {
namespace {

using ValueForm = RuleValue::Form;
using RuleValues = std::vector<RuleValue>;

constexpr int64_t kLongestRange = 1'000'000;

bool is_numeric(const RuleValue& value) { return value.is(ValueForm::Number) || value.is(ValueForm::Size); }
bool is_list(const RuleValue& value) { return value.is(ValueForm::List); }

std::optional<Scalar> known_scalar(const RuleValue& value) {
  if (value.is(ValueForm::Number)) return value.number;
  if (value.is(ValueForm::Size) && value.size.is_constant()) return integer_scalar(value.size.offset());
  return std::nullopt;
}

std::optional<bool> known_flag(const RuleValue& value) {
  if (!value.is(ValueForm::Number) || value.number.type != DType::Bool) return std::nullopt;
  return value.number.integer != 0;
}

bool is_fixed(const RuleValue& value) {
  return is_list(value) ? std::ranges::all_of(value.args, is_fixed) : known_scalar(value).has_value();
}

std::optional<Dim> known_size(const RuleValue& value) {
  if (value.is(ValueForm::Size)) return value.size;
  return known_integer(value);
}

/// 64 bits; but a literal is compared with an `f32` as the nearest `f32`.
DType folding_type(Op op, const Scalar& a, const Scalar& b) {
  const Family family = std::max(family_of(a.type), family_of(b.type));
  if (family == Family::Complex) return DType::C128;
  if (family == Family::Float) {
    const bool are_floats = is_float(a.type) && is_float(b.type);
    return is_comparison(op) && are_floats && (a.type == DType::F32 || b.type == DType::F32) ? DType::F32
                                                                                             : DType::F64;
  }
  if (op == Op::Div || (op == Op::Pow && b.integer < 0)) return DType::F64;
  if (family == Family::Bool && info(op).takes(Family::Bool)) return DType::Bool;
  return a.type == DType::U64 || b.type == DType::U64 ? DType::U64 : DType::I64;
}

std::optional<RuleValue> fold_scalars(Op op, const RuleValues& operands) {
  const std::optional<Scalar> a = known_scalar(operands.front());
  const std::optional<Scalar> b = known_scalar(operands.back());
  if (!a || !b) return std::nullopt;
  const DType type = folding_type(op, *a, *b);
  if (!info(op).takes(family_of(type))) return std::nullopt;
  const std::array<Scalar, 2> both = {convert(*a, type), convert(*b, type)};
  const Scalar result = evaluate(op, std::span(both).first(operands.size()));
  return result.type == DType::I64 ? size_value(result.integer) : number_value(result);
}

std::optional<RuleValue> fold_sizes(Op op, const RuleValues& operands) {
  std::vector<Expr> sizes;
  for (const RuleValue& operand : operands) {
    const std::optional<Dim> size = known_size(operand);
    if (!size || !info(op).takes(Family::Integer)) return std::nullopt;
    sizes.push_back(poly(*size));
  }
  const Expr result = apply(op, std::move(sizes));
  if (const std::optional<Dim> size = as_dim(result)) return size_value(*size);
  const std::optional<bool> holds = is_comparison(op) ? Facts().decide(result) : std::nullopt;
  return holds ? std::optional(flag_value(*holds)) : std::nullopt;
}

/// `and` and `or` are settled by one side.
std::optional<RuleValue> fold_logic(Op op, const RuleValues& operands) {
  for (size_t side = 0; side < 2; ++side) {
    if (const std::optional<bool> flag = known_flag(operands[side]))
      return *flag == (op == Op::Or) ? operands[side] : operands[1 - side];
  }
  return std::nullopt;
}

RuleValue joined_by(Op op, const RuleValues& items, RuleValue total) {
  for (const RuleValue& item : items) total = fold_operator(op, {total, item});
  return total;
}

/// Of what is no number: types, text, literals such as `None`, and whole lists.
std::optional<RuleValue> fold_equal(const RuleValue& a, const RuleValue& b) {
  if (is_list(a) && is_list(b)) {
    RuleValue equal = flag_value(a.args.size() == b.args.size());
    for (size_t n = 0; n < std::min(a.args.size(), b.args.size()); ++n)
      equal = fold_operator(Op::And, {equal, fold_operator(Op::Equal, {a.args[n], b.args[n]})});
    return equal;
  }
  const auto is_word = [](const RuleValue& value) {
    return value.is(ValueForm::Text) || value.is(ValueForm::Type) || value.is(ValueForm::Literal);
  };
  if (a.is(ValueForm::Text) && b.is(ValueForm::Type)) return fold_equal(b, a);
  if (a.is(ValueForm::Type) && b.is(ValueForm::Text)) return flag_value(parse_type(b.text) == a.type);
  if (is_word(a) && is_word(b)) return flag_value(a.form == b.form && a.text == b.text && a.type == b.type);
  const auto is_none = [](const RuleValue& value) {
    return value.is(ValueForm::Literal) && value.text == "None";
  };
  if (is_none(a) || is_none(b)) return flag_value(false);
  return std::nullopt;
}

std::optional<RuleValue> fold_items(Op op, const RuleValues& operands) {
  const auto list = std::ranges::find_if(operands, is_list);
  const auto fits = [](const RuleValue& operand) {
    return is_list(operand) || is_numeric(operand) || operand.is(ValueForm::Text) ||
           operand.is(ValueForm::Type);
  };
  if (list == operands.end() || !std::ranges::all_of(operands, fits)) return std::nullopt;
  if (is_list(operands.back()) && operands.back().args.size() != list->args.size()) {
    throw Error({}, "these lists have {} and {} items; to join lists, write [...a, ...b]", list->args.size(),
                operands.back().args.size());
  }
  RuleValue result = list_value({});
  for (size_t n = 0; n < list->args.size(); ++n) {
    RuleValues items;
    for (const RuleValue& operand : operands) items.push_back(is_list(operand) ? operand.args[n] : operand);
    result.args.push_back(fold_operator(op, std::move(items)));
  }
  return result;
}

std::optional<RuleValue> fold_range(const RuleValues& arguments) {
  std::vector<int64_t> bounds;
  for (const RuleValue& argument : arguments) {
    const std::optional<int64_t> bound = known_integer(argument);
    if (!bound || *bound > kLongestRange || *bound < -kLongestRange) return std::nullopt;
    bounds.push_back(*bound);
  }
  if (bounds.size() == 1) bounds.insert(bounds.begin(), 0);
  if (bounds.size() == 2) bounds.push_back(1);
  if (bounds.size() != 3 || bounds[2] == 0) return std::nullopt;
  RuleValue list = list_value({});
  for (int64_t n = bounds[0]; bounds[2] > 0 ? n < bounds[1] : n > bounds[1]; n += bounds[2])
    list.args.push_back(size_value(n));
  return list;
}

std::optional<RuleValue> fold_list_function(std::string_view name, const RuleValues& items) {
  if (name == "len") return size_value(std::ssize(items));
  if (name == "reversed") return list_value({items.rbegin(), items.rend()});
  if (name == "all") return joined_by(Op::And, items, flag_value(true));
  if (name == "any") return joined_by(Op::Or, items, flag_value(false));
  if (!std::ranges::all_of(items, is_numeric)) return std::nullopt;
  if (name == "sum") return joined_by(Op::Add, items, size_value(0));
  if (name == "prod") return joined_by(Op::Mul, items, size_value(1));
  if ((name == "min" || name == "max") && !items.empty()) return joined_by(*parse_op(name), items, items[0]);
  return std::nullopt;
}

std::optional<RuleValue> fold_slice(const RuleValues& items, const RuleValues& parts) {
  const auto is_left_out = [](const RuleValue& part) { return part.is(ValueForm::Literal); };
  if (!std::ranges::all_of(parts, [&](const auto& part) { return is_left_out(part) || known_integer(part); }))
    return std::nullopt;
  const int64_t count = std::ssize(items);
  const int64_t step = known_integer(parts[2]).value_or(1);
  if (step == 0) throw Error({}, "a slice's step cannot be 0");
  const int64_t least = step > 0 ? 0 : -1;
  const auto bound = [&](const RuleValue& part, bool is_high) {
    if (is_left_out(part)) return is_high ? count + least : least;
    const int64_t written = *known_integer(part);
    return std::clamp(written < 0 ? written + count : written, least, count + least);
  };
  const int64_t stop = bound(parts[1], step > 0);
  RuleValue list = list_value({});
  for (int64_t n = bound(parts[0], step < 0); step > 0 ? n < stop : n > stop; n += std::min(step, count))
    list.args.push_back(items[static_cast<size_t>(n)]);
  return list;
}

}  // namespace

RuleValue fold_operator(Op op, std::vector<RuleValue> operands) {
  std::optional<RuleValue> folded;
  if (op == Op::Equal || op == Op::NotEqual) folded = fold_equal(operands[0], operands[1]);
  if (folded && op == Op::NotEqual) folded = fold_operator(Op::Not, {*folded});
  if (op == Op::Add && operands[0].is(ValueForm::Text) && operands[1].is(ValueForm::Text))
    folded = text_value(operands[0].text + operands[1].text);
  if (!folded) folded = fold_items(op, operands);
  if (!folded) folded = fold_scalars(op, operands);
  if (!folded) folded = op == Op::And || op == Op::Or ? fold_logic(op, operands) : fold_sizes(op, operands);
  if (folded) return std::move(*folded);
  return {.form = ValueForm::Operator, .args = std::move(operands), .op = op};
}

std::optional<RuleValue> fold_function(std::string_view name, const std::vector<RuleValue>& arguments) {
  if (arguments.empty()) return std::nullopt;
  if (name == "range") return fold_range(arguments);
  const RuleValue& first = arguments[0];
  if (name == "proven" && arguments.size() == 1) return flag_value(known_truth(first) == true);
  if (name == "is_fixed" && arguments.size() == 1) return flag_value(is_fixed(first));
  const bool are_known =
      std::ranges::all_of(arguments, [](const RuleValue& each) { return is_numeric(each) || is_list(each); });
  if (arguments.size() > 1) {
    if ((name != "min" && name != "max") || !are_known) return std::nullopt;
    return joined_by(*parse_op(name), arguments, first);
  }
  if (name == "abs" && are_known) {
    return fold_operator(Op::Max, {first, fold_operator(Op::Neg, {first})});
  }
  if (name == "len" && first.is(ValueForm::Tensor) && !first.shape.empty()) return size_value(first.shape[0]);
  const bool is_condition =
      known_flag(first) || (first.is(ValueForm::Operator) && (first.op == Op::And || first.op == Op::Not));
  if ((name == "all" || name == "any") && is_condition) return first;
  return is_list(first) ? fold_list_function(name, first.args) : std::nullopt;
}

std::optional<RuleValue> fold_subscript(const RuleValue& list, const RuleValue& subscript) {
  if (subscript.is(ValueForm::Slice)) return fold_slice(list.args, subscript.args);
  if (is_list(subscript)) {
    RuleValue picked = list_value({});
    for (const RuleValue& position : subscript.args) {
      std::optional<RuleValue> item = fold_subscript(list, position);
      if (!item) return std::nullopt;
      picked.args.push_back(std::move(*item));
    }
    return picked;
  }
  const std::optional<int64_t> position = known_integer(subscript);
  if (!position) return std::nullopt;
  const int64_t count = std::ssize(list.args);
  if (*position < -count || *position >= count)
    throw Error({}, "the subscript {} is outside this list of {} items", *position, count);
  return list.args[static_cast<size_t>(*position < 0 ? *position + count : *position)];
}

std::optional<bool> known_truth(const RuleValue& value) {
  if (!is_list(value)) return known_flag(value);
  std::optional<bool> all = true;
  for (const RuleValue& item : value.args) {
    const std::optional<bool> truth = known_truth(item);
    if (truth == false) return false;
    if (!truth) all.reset();
  }
  return all;
}

std::optional<int64_t> known_integer(const RuleValue& value) {
  const std::optional<Scalar> scalar = known_scalar(value);
  return scalar && is_integer(scalar->type) ? std::optional(scalar->integer) : std::nullopt;
}

}  // namespace hdfg
