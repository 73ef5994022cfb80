#include "translator/config/evaluate.h"

#include <algorithm>
#include <limits>
#include <numbers>
#include <utility>

#include "hdfg/names.h"
#include "translator/config/fields.h"
#include "translator/config/fold.h"

namespace hdfg {
namespace {

using Shown = RuleValue::Form;
using Written = Syntax::Form;

constexpr int64_t kMostListItems = 1'000'000;

/// Stands for what only translation could give, and cannot here. Whatever holds it is undecided too.
RuleValue undecided() { return {.form = Shown::Attribute}; }

bool is_undecided(const RuleValue& value) {
  return (value.is(Shown::Attribute) && value.args.empty()) || std::ranges::any_of(value.args, is_undecided);
}

bool is_condition(const RuleValue& value) {
  switch (value.form) {
    case Shown::Number: return value.number.type == DType::Bool;
    case Shown::Tensor: return value.type == DType::Bool;
    case Shown::List: return std::ranges::all_of(value.args, is_condition);
    case Shown::Operator:
      return is_comparison(value.op) || value.op <= Op::Not ||
             (info(value.op).takes(Family::Bool) && std::ranges::all_of(value.args, is_condition));
    case Shown::Call: return value.args[0].text == "all" || value.args[0].text == "any";
    default: return false;
  }
}

/// The target's own code runs too late for a `when`, so there it is a slip that would hide the rule for good.
void refuse_target_code(const RuleValue& value, const Location& at) {
  const bool is_literal = value.is(Shown::Literal) &&
                          !holds_word("None " + std::string(kFoldedFunctions), value.text) &&
                          !value.text.empty();
  if (is_literal || (value.is(Shown::Attribute) && !value.args.empty())) {
    throw Error(at, "'when' is decided at translation, which knows no '{}'", value.text);
  }
  for (const RuleValue& part : value.args) refuse_target_code(part, at);
}

RuleValue type_value(DType type) { return {.form = Shown::Type, .type = type}; }

/// A scalar whose value is known, as that number.
RuleValue settled(const RuleValue& value) {
  return value.is(Shown::Tensor) && value.shape.empty() && value.known ? number_value(*value.known) : value;
}

RuleValue items_value(const std::vector<Scalar>& items) {
  RuleValue list = list_value({});
  for (const Scalar& item : items) list.args.push_back(number_value(item));
  return items.empty() ? undecided() : list;
}

std::optional<RuleValue> known_attribute(const RuleValue& base, std::string_view name) {
  if (base.is(Shown::Tensor)) {
    if (name == "name") return text_value(base.text);
    if (name == "shape") return sizes_value(base.shape);
    if (name == "rank") return size_value(std::ssize(base.shape));
    if (name == "type") return type_value(base.type);
    if (name == "value") return base.known ? number_value(*base.known) : undecided();
    if (name == "elements") return items_value(base.items);
  } else if (base.is(Shown::Type)) {
    if (name == "name") return text_value(std::string(name_of(base.type)));
    if (name == "family") return text_value(std::string(family_name(family_of(base.type))));
    if (name == "bits") return size_value(info(base.type).bits);
    if (name == "is_signed") return flag_value(info(base.type).is_signed);
  } else if (name == "value" && (base.is(Shown::Size) || base.is(Shown::Number) || base.is(Shown::List))) {
    return base;  // Whether a param is a setting or a tensor can depend on its type and its size.
  }
  return std::nullopt;
}

class RuleEvaluator {
 public:
  explicit RuleEvaluator(const RuleArguments& arguments) : arguments_(arguments) {}

  RuleValue value(const Syntax& syntax) {
    try {
      return unlocated_value(syntax);
    } catch (Error& error) {
      error.locate(syntax.at);
      throw;
    }
  }

  /// As `value`, but scalars that are known take part as numbers.
  RuleValue condition(const Syntax& syntax) {
    const bool outer = std::exchange(is_deciding_, true);
    RuleValue result = settled(value(syntax));
    is_deciding_ = outer;
    if (!is_undecided(result) && !is_condition(result))
      throw Error(syntax.at, "this must be a condition, such as 'N <= 64'");
    return result;
  }

 private:
  RuleValue unlocated_value(const Syntax& syntax) {
    switch (syntax.form) {
      case Written::Omitted: return literal_value(syntax.text);
      case Written::Ellipsis: return literal_value("...");
      case Written::String: return text_value(syntax.text);
      case Written::Number:
        return syntax.number.type == DType::I64 ? size_value(syntax.number.integer)
                                                : number_value(syntax.number);
      case Written::Name: return name(syntax.text);
      case Written::Attribute: return attribute(syntax);
      case Written::Operator: return operation(syntax);
      case Written::Comparison: return comparison(syntax);
      case Written::Conditional: return conditional(syntax);
      case Written::List: return list_value(items(syntax.args));
      case Written::Comprehension: return comprehension(syntax);
      case Written::Call: return call(syntax);
      case Written::Keyword: return {.form = Shown::Keyword, .text = syntax.text, .args = items(syntax.args)};
      case Written::Subscript: return subscript(syntax);
      case Written::Slice: return {.form = Shown::Slice, .args = items(syntax.args)};
      default: throw Error(syntax.at, "a rule has no reductions; write sum([… for k < N])");
    }
  }

  [[nodiscard]] const RuleValue* find(const std::string& name) const {
    if (const auto index = indices_.find(name); index != indices_.end()) return &index->second;
    const auto argument = arguments_.find(name);
    return argument == arguments_.end() ? nullptr : &argument->second;
  }

  [[nodiscard]] RuleValue name(const std::string& text) const {
    const RuleValue* argument = find(text);
    return argument != nullptr ? *argument : rule_constant(text).value_or(literal_value(text));
  }

  RuleValue operand(const Syntax& syntax) { return is_deciding_ ? settled(value(syntax)) : value(syntax); }

  std::vector<RuleValue> items(std::span<const Syntax> parts) {
    std::vector<RuleValue> all;
    for (const Syntax& part : parts) {
      if (!part.is(Written::Spread)) {
        all.push_back(operand(part));
        continue;
      }
      const RuleValue list = value(part.args[0]);
      if (list.is(Shown::List)) {
        all.insert(all.end(), list.args.begin(), list.args.end());
      } else if (is_undecided(list)) {
        all.push_back(list);
      } else {
        throw Error(part.at, "only a list can be spread");
      }
    }
    return all;
  }

  /// Only tensors and types have members, so `F.relu` is a Literal even beside a dimension `F`.
  RuleValue owner(const Syntax& syntax) {
    if (!syntax.is(Written::Name)) return value(syntax);
    const RuleValue* argument = find(syntax.text);
    const bool has_members =
        argument != nullptr && (argument->is(Shown::Tensor) || argument->is(Shown::Type));
    return has_members ? *argument : literal_value(syntax.text);
  }

  RuleValue attribute(const Syntax& syntax) {
    if (const RuleValue* inner = find(slashed_name(dotted_name(syntax)))) return *inner;
    const Syntax& written = syntax.args[0];
    RuleValue base = syntax.text == "value" ? value(written) : owner(written);
    if (std::optional<RuleValue> known = known_attribute(base, syntax.text)) return std::move(*known);
    return member(std::move(base), syntax.text);
  }

  static RuleValue member(RuleValue base, const std::string& name) {
    if (base.is(Shown::Literal)) return literal_value(base.text + "." + name);
    return {.form = Shown::Attribute, .text = name, .args = {std::move(base)}};
  }

  RuleValue operation(const Syntax& syntax) {
    std::vector<RuleValue> operands;
    for (const Syntax& part : syntax.args) {
      operands.push_back(operand(part));
      const bool is_logical = syntax.op == Op::And || syntax.op == Op::Or;
      if (is_logical && known_truth(operands.back()) == (syntax.op == Op::Or) &&
          !operands.back().is(Shown::List)) {
        return operands.back();
      }
    }
    return fold_operator(syntax.op, std::move(operands));
  }

  RuleValue comparison(const Syntax& syntax) {
    RuleValue holds = flag_value(true);
    RuleValue left = operand(syntax.args[0]);
    for (const Syntax& link : std::span(syntax.args).subspan(1)) {
      RuleValue right = operand(link.args[0]);
      holds = fold_operator(Op::And, {holds, fold_operator(link.op, {left, right})});
      left = std::move(right);
    }
    return holds;
  }

  RuleValue conditional(const Syntax& syntax) {
    RuleValue test = condition(syntax.args[1]);
    if (const std::optional<bool> holds = known_truth(test)) return value(syntax.args[*holds ? 0 : 2]);
    return {.form = Shown::Operator,
            .args = {std::move(test), value(syntax.args[0]), value(syntax.args[2])},
            .op = Op::Select};
  }

  RuleValue comprehension(const Syntax& syntax) {
    RuleValue list = list_value({});
    return gather(syntax, syntax.ranges, list.args) ? list : undecided();
  }

  /// Says whether the bounds and the filter were known.
  bool gather(const Syntax& syntax, std::span<const RangeSyntax> ranges, std::vector<RuleValue>& into) {
    if (ranges.empty()) {
      const Syntax& filter = syntax.args[1];
      const std::optional<bool> is_kept = filter.is(Written::Omitted) ? true : known_truth(condition(filter));
      if (is_kept == true) {
        for (RuleValue& item : items(std::span(syntax.args).first(1))) into.push_back(std::move(item));
      }
      return is_kept.has_value();
    }
    const RangeSyntax& range = ranges[0];
    if (range.high.is(Written::Omitted) || range.is_pack)
      throw Error(range.at, "a range in a rule is written '{0} < END' or 'BEGIN <= {0} < END'", range.index);
    const std::optional<int64_t> low = range.low.is(Written::Omitted) ? 0 : known_integer(value(range.low));
    const std::optional<int64_t> high = known_integer(value(range.high));
    if (!low || !high) return false;
    if (*high > kMostListItems || *low < -kMostListItems)
      throw Error(range.at, "a list in a rule has at most {} items", kMostListItems);
    const RuleArguments outer = indices_;
    bool is_known = true;
    for (int64_t n = *low + (range.includes_low ? 0 : 1); n < *high + (range.includes_high ? 1 : 0); ++n) {
      indices_[range.index] = size_value(n);
      is_known = is_known && gather(syntax, ranges.subspan(1), into);
    }
    indices_ = outer;
    return is_known;
  }

  RuleValue call(const Syntax& syntax) {
    const Syntax& written = syntax.args[0];
    std::vector<RuleValue> given = items(std::span(syntax.args).subspan(1));
    if (written.is(Written::Name)) {
      if (std::optional<RuleValue> folded = fold_function(written.text, given)) return std::move(*folded);
    }
    given.insert(given.begin(), callee(written, !given.empty()));
    return {.form = Shown::Call, .args = std::move(given)};
  }

  /// `x.type(…)` converts; `x.name(…)` and the like are the framework's own methods.
  RuleValue callee(const Syntax& syntax, bool has_arguments) {
    if (syntax.is(Written::Attribute)) {
      return syntax.text == "type" && has_arguments ? attribute(syntax)
                                                    : member(owner(syntax.args[0]), syntax.text);
    }
    RuleValue named = owner(syntax);
    return syntax.is(Written::Name) && named.is(Shown::Tensor) ? literal_value(syntax.text) : named;
  }

  RuleValue subscript(const Syntax& syntax) {
    RuleValue result{.form = Shown::Subscript, .args = {value(syntax.args[0])}};
    const std::vector<RuleValue> parts = items(std::span(syntax.args).subspan(1));
    if (result.args[0].is(Shown::List)) {
      std::optional<RuleValue> item = result.args[0];
      for (const RuleValue& part : parts)
        item = item && item->is(Shown::List) ? fold_subscript(*item, settled(part)) : std::nullopt;
      if (item) return std::move(*item);
    }
    for (const RuleValue& part : parts) {
      if (part.is(Shown::List)) {
        result.args.insert(result.args.end(), part.args.begin(), part.args.end());
      } else {
        result.args.push_back(part);
      }
    }
    return result;
  }

  const RuleArguments& arguments_;
  RuleArguments indices_;
  bool is_deciding_ = false;
};

bool equals_default(const RuleValue& given, const RuleValue& usual) {
  if (given.is(Shown::List) && given.args.empty()) return usual.is(Shown::List) && usual.args.empty();
  const RuleValue seen = given.is(Shown::Tensor) && given.known ? number_value(*given.known) : given;
  return known_truth(fold_operator(Op::Equal, {seen, usual})) == true;
}

void drop_defaults(RuleValue& value, const std::vector<RuleValue>& defaults) {
  int place = 0;
  for (RuleValue& part : std::exchange(value.args, {})) {
    const auto usual = std::ranges::find(defaults, part.text, &RuleValue::text);
    const bool is_usual =
        part.is(Shown::Keyword) && usual != defaults.end() && equals_default(part.args[0], usual->args[0]);
    if (is_usual) part.input = place;
    (is_usual ? value.omitted : value.args).push_back(std::move(part));
    ++place;
  }
  for (RuleValue& part : value.args) drop_defaults(part, defaults);
}

RuleValue operator_on(const Syntax& written, std::vector<RuleValue> operands) {
  if (operands.empty() || operands.size() > 2)
    throw Error(written.at, "an operator takes one or two operands, but here there are {}", operands.size());
  RuleValue result{.form = Shown::Operator, .text = written.text, .args = std::move(operands)};
  for (const OpInfo& row : all_ops()) {
    if (row.symbol == written.text && row.arity == std::ssize(result.args)) result.op = row.op;
  }
  return result;
}

/// Those that a keyword does not pass already.
void insert_operands(RuleValue& call, std::vector<RuleValue> operands) {
  std::erase_if(operands, [&](const RuleValue& operand) {
    const auto passes = [&](const RuleValue& part) {
      return (part.is(Shown::Keyword) || part.is(Shown::Attribute)) && !part.args.empty() &&
             part.args[0].is(Shown::Tensor) && part.args[0].input == operand.input;
    };
    return std::ranges::any_of(call.args, passes);
  });
  call.args.insert(call.args.begin() + 1, operands.begin(), operands.end());
}

}  // namespace

bool rule_holds(const Rule& rule, DType type, const RuleArguments& arguments) {
  if (!rule.types.empty() && std::ranges::find(rule.types, type) == rule.types.end()) return false;
  if (!rule.when) return true;
  const RuleValue holds = RuleEvaluator(arguments).condition(*rule.when);
  refuse_target_code(holds, rule.when->at);
  return known_truth(holds) == true;
}

std::optional<RuleValue> evaluate_rule(const Rule& rule, const RuleArguments& arguments,
                                       std::vector<RuleValue> operands) {
  if (rule.takes_operands && rule.value.is(Written::Operator))
    return operator_on(rule.value, std::move(operands));
  RuleEvaluator evaluator(arguments);
  RuleValue value = evaluator.value(rule.value);
  if (rule.takes_operands) insert_operands(value, std::move(operands));
  std::vector<RuleValue> defaults;
  for (const Syntax& keyword : rule.defaults) defaults.push_back(evaluator.value(keyword));
  if (!defaults.empty()) drop_defaults(value, defaults);
  return is_undecided(value) ? std::nullopt : std::optional(std::move(value));
}

std::optional<RuleValue> rule_constant(const std::string& name) {
  if (name == "None") return literal_value(name);
  if (name == "True" || name == "False") return flag_value(name == "True");
  if (name == "inf") return number_value(real_scalar(std::numeric_limits<double>::infinity()));
  if (name == "nan") return number_value(real_scalar(std::numeric_limits<double>::quiet_NaN()));
  if (name == "pi") return number_value(real_scalar(std::numbers::pi));
  const std::optional<DType> type = parse_type(name);
  return type ? std::optional(type_value(*type)) : std::nullopt;
}

bool is_tensor_attribute(std::string_view name) {
  return name == "name" || name == "shape" || name == "rank" || name == "type" || name == "value" ||
         name == "elements";
}

}  // namespace hdfg
