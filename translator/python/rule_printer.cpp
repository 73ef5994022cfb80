#include "translator/python/rule_printer.h"

#include <algorithm>

#include <cmath>

#include "translator/config/apply.h"

namespace hdfg::python {
namespace {

using Form = RuleValue::Form;

std::optional<int64_t> whole_number(const Scalar& value) {
  constexpr double kLimit = 1 << 24;  // Any float type that is computed in holds these exactly.
  const double real = is_integer(value.type) ? convert(value, DType::F64).real : value.real;
  if (value.imag != 0 || !(std::abs(real) <= kLimit) || real != std::trunc(real)) return std::nullopt;
  if (real == 0 && std::signbit(real)) return std::nullopt;
  return static_cast<int64_t>(real);
}

/// A config's own text is put in parentheses unless it is plainly one operand.
Code literal_code(const std::string& text) {
  if (text.starts_with('-')) return {text, Precedence::Conditional};
  const size_t space = text.find(' ');
  const bool is_primary =
      space == std::string::npos || (text.find_first_of("([") < space && text.ends_with(')'));
  return {text, is_primary ? Precedence::Primary : Precedence::Conditional};
}

std::optional<Hole> as_hole(const RuleValue& value, const Operands& operands) {
  if (value.is(Form::Text) && operands.texts_vary) return Hole{.literal = string_literal(value.text)};
  if (value.is(Form::Number) && value.number.type != DType::Bool) {
    const std::optional<int64_t> whole = whole_number(value.number);
    return Hole{.sizes = whole ? Shape{*whole} : Shape{},
                .literal = number_literal(value.number),
                .family = family_of(value.number.type)};
  }
  const auto is_size = [&](const RuleValue& item) {
    return item.is(Form::Size) &&
           (operands.names_symbols ? item.size.is_constant() : !has_indices(item.size));
  };
  if (is_size(value)) return Hole{.sizes = {value.size}};
  if (!value.is(Form::List) || value.args.empty() || !std::ranges::all_of(value.args, is_size))
    return std::nullopt;
  Hole list{.is_list = true};
  for (const RuleValue& item : value.args) list.sizes.push_back(item.size);
  return list;
}

}  // namespace

Code RulePrinter::print(const RuleValue& value, const Operands& operands, const std::string& hint) {
  if (std::optional<Hole> varying = as_hole(value, operands)) {
    varying->hint = hint;
    return hole(std::move(*varying));
  }
  const auto part = [&](size_t n) {
    return print(value.args[n], operands, value.is(Form::List) ? hint : "");
  };
  switch (value.form) {
    case Form::Tensor:
      ensure(value.input >= 0, "a rule passes no result");
      return operands.tensor(static_cast<size_t>(value.input));
    case Form::Number: return number_literal(value.number);
    case Form::Size:
      return operands.names_symbols && !value.size.is_constant() ? string_literal(to_string(value.size))
                                                                 : size(value.size, hint);
    case Form::Text: return string_literal(value.text);
    case Form::Literal: return literal_code(value.text);
    case Form::Type: return type(value.type);
    case Form::List: {
      std::vector<Code> items;
      for (size_t n = 0; n < value.args.size(); ++n) items.push_back(part(n));
      return tuple(items);
    }
    case Form::Operator: return operation(value, operands);
    case Form::Call: return application(value, operands);
    case Form::Keyword: return {value.text + "=" + print(value.args[0], operands, value.text).text};
    case Form::Attribute: return {operand(part(0)) + "." + value.text};
    case Form::Subscript: {
      const std::vector<Code> items = arguments(value, false, operands);
      if (items.empty()) return part(0);
      return {fmt::format("{}[{}]", operand(part(0)), listed(items))};
    }
    case Form::Slice: return slice(part(0), part(1), part(2));
  }
  throw InternalError("a rule's value has a form");
}

Code RulePrinter::size(const Dim& size, const std::string& hint) {
  if (!has_indices(size)) return hole({.sizes = {size}, .hint = hint});
  return size_code(size, [&](const Atom& atom) -> Code {
    if (atom.kind == Atom::Kind::Index) return {loops.at(atom.name).name};
    if (!has_indices(Dim(atom))) return hole({.sizes = {Dim(atom)}});
    return size_operation(atom, is_python_int(Dim(atom)), context_.dialect,
                          [&](const Dim& part) { return this->size(part); });
  });
}

Code RulePrinter::number(const Scalar& value, const std::string& hint) {
  return print(number_value(value), {}, hint);
}

Code RulePrinter::type(DType type) const {
  const auto found = context_.config.types.find(type);
  if (found == context_.config.types.end()) {
    throw Error(context_.config.at, "a rule uses the type {}, which is not among the config's types",
                name_of(type));
  }
  return literal_code(found->second.name);
}

Code RulePrinter::hole(Hole hole) {
  if (draft_ != nullptr) return draft_->add(std::move(hole));
  if (hole.literal) return *hole.literal;
  std::vector<Code> items;
  for (const Dim& item : hole.sizes) items.push_back(number_literal(integer_scalar(item.offset())));
  return hole.is_list ? tuple(items) : items.front();
}

bool RulePrinter::is_python_int(const Dim& size) const {
  std::set<std::string> indices;
  std::set<std::string> symbols;
  collect_names(size, Atom::Kind::Index, indices);
  collect_names(size, Atom::Kind::Symbol, symbols);
  return (symbols.empty() || !context_.dialect.size) &&
         std::ranges::all_of(indices,
                             [&](const std::string& index) { return loops.at(index).is_python_int; });
}

std::vector<Code> RulePrinter::arguments(const RuleValue& parent, bool takes_numbers,
                                         const Operands& operands) {
  const size_t first = parent.is(Form::Operator) ? 0 : 1;
  const auto bare = [&](const RuleValue& value) {
    return takes_numbers && operands.number && value.is(Form::Tensor) && value.input >= 0
               ? operands.number(static_cast<size_t>(value.input))
               : std::nullopt;
  };
  std::vector<Code> items;
  for (size_t n = first; n < parent.args.size() && !parent.args[n].is(Form::Keyword); ++n) {
    const RuleValue& argument = parent.args[n];
    // A bare number takes its type from a tensor beside it, or from the one whose method this is. Of two
    // numbers, the first stays a tensor.
    bool has_partner = parent.is(Form::Call) && parent.args[0].is(Form::Attribute);
    for (size_t other = first; other < parent.args.size(); ++other) {
      const RuleValue& partner = parent.args[other];
      has_partner = has_partner || (other != n && partner.is(Form::Tensor) && partner.type == argument.type &&
                                    (other < n || !bare(partner)));
    }
    const std::optional<Code> plain = has_partner ? bare(argument) : std::nullopt;
    items.push_back(plain ? *plain : print(argument, operands));
  }
  return items;
}

Code RulePrinter::operation(const RuleValue& value, const Operands& operands) {
  const OpInfo& op = info(value.op);
  const bool is_operator = !op.symbol.empty() && op.precedence > Precedence::Not;
  const std::vector<Code> parts =
      arguments(value, is_operator && context_.dialect.takes_numbers.contains("operators"), operands);
  if (value.op == Op::Select) {
    return {fmt::format("{} if {} else {}", operand(parts[1], Precedence::Or),
                        operand(parts[0], Precedence::Or), parts[2].text),
            Precedence::Conditional};
  }
  if (value.op == Op::Const) return binary(parts.front(), value.text, Precedence::Product, parts.back());
  if (op.symbol.empty()) return call(op.name, parts);
  if (value.op == Op::Not) return {"not " + operand(parts[0], Precedence::Not), Precedence::Not};
  if (parts.size() == 1)
    return {std::string(op.symbol) + operand(parts[0], Precedence::Power), op.precedence};
  return infix(value.op, parts[0], parts[1], value.args[0].known && !value.args[1].known);
}

Code RulePrinter::application(const RuleValue& value, const Operands& operands) {
  const RuleValue& function = value.args[0];
  const std::string name = function.is(Form::Attribute) ? "." + function.text : function.text;
  if (name == kDevice && value.args.size() == 1 && context_.dialect.device)
    return operands.device ? operands.device() : Code{"None"};
  std::vector<Code> items = arguments(value, context_.dialect.takes_numbers.contains(name), operands);
  if (items.empty() && value.args.size() > 1) items.push_back(print(value.args[1], operands));
  if (!items.empty()) items.back().text += keywords(value, items.size() + 1, operands);
  return call(operand(print(function, operands)), items);
}

std::string RulePrinter::keywords(const RuleValue& call, size_t first, const Operands& operands) {
  std::string text;
  const auto add = [&](const RuleValue& keyword, bool is_default) {
    const bool may_vary = draft_ != nullptr && keyword.is(Form::Keyword);
    if (std::optional<Hole> varying = may_vary ? as_hole(keyword.args[0], operands) : std::nullopt) {
      varying->hint = keyword.text;
      varying->is_keyword = true;
      varying->is_default = is_default;
      text += hole(std::move(*varying)).text;
    } else if (!is_default) {
      text += ", " + print(keyword, operands).text;
    }
  };
  auto omitted = call.omitted.begin();
  for (size_t n = first; n <= call.args.size(); ++n) {
    const auto comes_next = [&] {
      return omitted->input <= static_cast<int>(n) + (omitted - call.omitted.begin());
    };
    for (; omitted != call.omitted.end() && comes_next(); ++omitted) add(*omitted, true);
    if (n < call.args.size()) add(call.args[n], false);
  }
  return text;
}

Code infix(Op op, const Code& left, const Code& right, bool only_left_is_constant) {
  if (!is_comparison(op) || !only_left_is_constant)
    return binary(left, info(op).symbol, info(op).precedence, right);
  std::string symbol(info(op).symbol);
  if (op >= Op::Less) symbol[0] = symbol[0] == '<' ? '>' : '<';
  return binary(right, symbol, Precedence::Comparison, left);
}

Code size_operation(const Atom& atom, bool on_python_ints, const Dialect& dialect,
                    const std::function<Code(const Dim&)>& print) {
  if (atom.kind == Atom::Kind::Min || atom.kind == Atom::Kind::Max) {
    const std::string& function = atom.kind == Atom::Kind::Min ? dialect.min : dialect.max;
    return on_python_ints || function.empty() ? Code{}
                                              : call(function, {print(atom.left), print(atom.right)});
  }
  if (!on_python_ints || atom.right.is_constant()) return {};
  // The language gives 0 where Python would raise.
  const Code divisor = print(atom.right);
  const Code quotient =
      binary(print(atom.left), atom.kind == Atom::Kind::Mod ? "%" : "//", Precedence::Product, divisor);
  return {fmt::format("{} if {} else 0", quotient.text, operand(divisor, Precedence::Or)),
          Precedence::Conditional};
}

std::optional<RuleValue> variable_rule(const Context& context, Kind kind, const std::string& name,
                                       const arrays::Value& value) {
  const auto last_part = [](const std::string& path) { return path.substr(path.rfind('/') + 1); };
  const size_t slash = kind == Kind::Input ? std::string::npos : name.rfind('/');
  const std::string scope = slash == std::string::npos ? "" : name.substr(0, slash);
  const RuleValue tensor{.form = Form::Tensor,
                         .text = name.substr(slash + 1),
                         .input = 0,
                         .type = value.type,
                         .shape = value.shape};
  std::optional<AppliedRule> rule =
      apply_rule(context.config, fmt::format("variable.{}", name_of(kind)), value.type,
                 {{"x", tensor},
                  {"scope", text_value(scope)},
                  {"relative_scope", text_value(last_part(scope))},
                  {"graph", text_value(context.name)}});
  return rule ? std::optional(std::move(rule->value)) : std::nullopt;
}

}  // namespace hdfg::python
