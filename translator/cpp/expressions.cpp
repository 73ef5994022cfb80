#include "translator/cpp/expressions.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "translator/cpp/text.h"
#include "translator/loops/access.h"

namespace hdfg::cpp {
namespace {

struct Operator {
  std::string_view symbol;
  int arity;
  Binding binding;
};

constexpr auto kOperators = std::to_array<Operator>({
    {"||", 2, Binding::Or},         {"&&", 2, Binding::And},        {"|", 2, Binding::BitOr},
    {"^", 2, Binding::BitXor},      {"&", 2, Binding::BitAnd},      {"==", 2, Binding::Comparison},
    {"!=", 2, Binding::Comparison}, {"<", 2, Binding::Comparison},  {"<=", 2, Binding::Comparison},
    {">", 2, Binding::Comparison},  {">=", 2, Binding::Comparison}, {"<<", 2, Binding::Shift},
    {">>", 2, Binding::Shift},      {"+", 2, Binding::Sum},         {"-", 2, Binding::Sum},
    {"*", 2, Binding::Product},     {"/", 2, Binding::Product},     {"%", 2, Binding::Product},
    {"-", 1, Binding::Unary},       {"!", 1, Binding::Unary},       {"~", 1, Binding::Unary},
});

const Operator* find_operator(std::string_view symbol, int arity) {
  const auto* found = std::ranges::find_if(
      kOperators, [&](const Operator& row) { return row.symbol == symbol && row.arity == arity; });
  return found == kOperators.end() ? nullptr : found;
}

std::string at_least(Binding binding, const Text& text) {
  return text.binding < binding ? "(" + text.text + ")" : text.text;
}

/// With the parentheses that C++ needs, and those whose absence compilers warn of.
std::string operand_of(Binding outer, const Text& operand, bool is_left) {
  const bool is_bitwise = (outer >= Binding::BitOr && outer <= Binding::BitAnd) || outer == Binding::Shift;
  const bool needs =
      operand.binding < outer || (operand.binding == outer && (!is_left || outer == Binding::Comparison));
  const bool is_unclear = (outer == Binding::Or && operand.binding == Binding::And) ||
                          (is_bitwise && operand.binding != outer && operand.binding < Binding::Unary) ||
                          (outer == Binding::Comparison && operand.text.starts_with('!'));
  return needs || is_unclear ? "(" + operand.text + ")" : operand.text;
}

Text signed_text(std::string text) {
  const Binding binding = text.starts_with('-') ? Binding::Unary : Binding::Primary;
  return {std::move(text), binding};
}

Text float_literal(double value, DType type) {
  if (std::isfinite(value))
    return signed_text(to_string(real_scalar(value, type)) + (type == DType::F32 ? "f" : ""));
  const std::string name = std::isnan(value) ? "rt::kNan" : value > 0 ? "rt::kInfinity" : "-rt::kInfinity";
  return signed_text(type == DType::F32 ? name : "double{" + name + "}");
}

uint64_t magnitude(int64_t value) {
  return value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
}

/// Whether sizes of up to 2^28 could overflow it.
bool may_overflow(const Dim& dim) {
  const auto is_large = [](int64_t coefficient, size_t degree) {
    return std::bit_width(magnitude(coefficient)) + 28 * degree > 60;
  };
  return is_large(dim.offset(), 0) || std::ranges::any_of(dim.terms(), [&](const Monomial& term) {
           return is_large(term.coefficient, term.factors.size());
         });
}

/// As one writes an offset: what is added before what is taken away, and long strides first.
std::vector<Monomial> in_reading_order(const Dim& dim) {
  std::vector<Monomial> terms(dim.terms().begin(), dim.terms().end());
  for (Monomial& term : terms) {
    std::stable_partition(term.factors.begin(), term.factors.end(),
                          [](const Atom& atom) { return !has_indices(Dim(atom)); });
  }
  if (dim.offset() != 0 || terms.empty()) terms.push_back({{}, dim.offset()});
  std::ranges::stable_sort(terms, std::greater<>(), [](const Monomial& term) {
    return std::tuple(term.coefficient > 0, term.factors.size(), magnitude(term.coefficient));
  });
  return terms;
}

}  // namespace

void check_operators(const TargetConfig& config) {
  for (const auto& [op, rules] : config.ops) {
    for (const OpRule& rule : rules) {
      if (rule.call.empty() && find_operator(rule.symbol, info(op).arity) == nullptr) {
        throw Error(rule.at, "C++ has no {} operator '{}'", info(op).arity == 1 ? "unary" : "binary",
                    rule.symbol);
      }
    }
  }
}

std::string ExprPrinter::type(DType type) {
  if (is_complex(type)) runtime_files.insert("complex.h");
  if (info(type).computed_in != type) runtime_files.insert("half.h");
  const auto found = config_.types.find(type);
  if (found == config_.types.end())
    throw Error(config_.at, "the config does not spell the type {}", name_of(type));
  return found->second.name;
}

Text ExprPrinter::literal(const Scalar& value, bool is_typed) {
  const DType own = value.type;
  if (own == DType::Bool) return {to_string(value)};
  if (own == DType::F32 || own == DType::F64) return float_literal(value.real, own);
  if (is_float(own)) return {fmt::format("{}({})", type(own), float_literal(value.real, DType::F32).text)};
  if (is_complex(own)) {
    return {fmt::format("{}{{{}, {}}}", is_typed ? type(own) : "",
                        float_literal(value.real, real_type(own)).text,
                        float_literal(value.imag, real_type(own)).text)};
  }
  if (info(own).bits >= 32 && info(own).is_signed && value == lowest(own))
    return {fmt::format("INT{}_MIN", info(own).bits)};
  const std::string digits = to_string(value) + (own == DType::U32 || own == DType::U64 ? "U" : "");
  return is_typed && info(own).bits != 32 ? Text{fmt::format("{}{{{}}}", type(own), digits)}
                                          : signed_text(digits);
}

std::string ExprPrinter::factor(const Atom& atom, bool wraps) {
  std::string text;
  if (atom.is_name()) {
    text = atom.kind == Atom::Kind::Index ? names_.index(atom.name) : names_.symbol(atom.name);
  } else {
    constexpr std::array kFunctions = {"floor_div", "mod", "min", "max"};
    const auto operand = [&](const Dim& dim) { return (wraps ? number(dim) : size(dim)).text; };
    text = fmt::format("rt::{}({}, {})",
                       kFunctions[static_cast<size_t>(atom.kind) - static_cast<size_t>(Atom::Kind::FloorDiv)],
                       operand(atom.left), operand(atom.right));
  }
  return text;
}

/// With `wraps` it is a number of the design, which wraps where it overflows.
Text ExprPrinter::polynomial(const Dim& dim, bool wraps) {
  if (dim.is_constant()) return literal(integer_scalar(dim.offset()), false);
  const bool is_unsigned = wraps && may_overflow(dim);
  Text sum{"", Binding::Primary};
  for (const Monomial& term : in_reading_order(dim)) {
    std::vector<std::string> factors;
    if (magnitude(term.coefficient) != 1 || term.factors.empty()) {
      factors.push_back(fmt::format("{}{}", magnitude(term.coefficient), is_unsigned ? "U" : ""));
    }
    for (const Atom& atom : term.factors)
      factors.push_back(is_unsigned ? "uint64_t(" + factor(atom, wraps) + ")" : factor(atom, wraps));
    const bool is_negative = term.coefficient < 0;
    if (sum.text.empty()) {
      sum.binding = factors.size() > 1 ? Binding::Product : is_negative ? Binding::Unary : Binding::Primary;
      sum.text = !is_negative ? "" : is_unsigned ? "0 - " : "-";
    } else {
      sum.binding = Binding::Sum;
      sum.text += is_negative ? " - " : " + ";
    }
    sum.text += joined(factors, " * ");
  }
  return is_unsigned ? Text{"int64_t(" + sum.text + ")"} : sum;
}

Text ExprPrinter::size(const Dim& dim) { return polynomial(dim, false); }

Text ExprPrinter::number(const Dim& dim) { return polynomial(dim, true); }

bool ExprPrinter::varies(const Expr& expr) const {
  if (vector_index.empty()) return false;
  if (expr->op == Op::Poly) return mentions_index(expr->poly, vector_index);
  return (expr->op == Op::Read && module_.buffer(expr->slot).is_vector) ||
         std::ranges::any_of(expr->args, [&](const Expr& arg) { return varies(arg); });
}

Text ExprPrinter::print(const Expr& expr) {
  if (is_complex(expr->type)) runtime_files.insert("complex.h");
  switch (expr->op) {
    case Op::Const: return literal(expr->value, is_complex(expr->type));
    case Op::Poly: return print_poly(expr);
    case Op::Read: return print_read(expr);
    case Op::Cast: return print_cast(expr);
    case Op::Select: return print_select(expr);
    default: break;
  }
  const OpRule* rule = config_.rule_for(expr->op, expr->args[0]->type);
  if (rule == nullptr)
    throw Error(config_.at, "the config has no rule for '{}' on {}", info(expr->op).name,
                name_of(expr->args[0]->type));
  return rule->call.empty() ? print_operator(expr, rule->symbol) : print_call(expr, *rule);
}

Text ExprPrinter::exact(const Expr& expr, bool is_vector) {
  Text text = expr->op == Op::Const ? literal(expr->value, true) : print(expr);
  return is_vector && !varies(expr) ? Text{"lanes.splat(" + text.text + ")"} : text;
}

std::string ExprPrinter::array(loops::BufferId buffer) {
  return (embedded.contains(buffer) ? "constants::" : "") + names_.buffer(buffer);
}

std::string ExprPrinter::element(const Expr& access) {
  if (module_.buffer(access->slot).storage == loops::Storage::Local) return names_.buffer(access->slot);
  const loops::Offset offset = offset_of(module_, access);
  std::vector<std::string> parts;
  for (const auto& [subscript, stride] : offset.from_data) {
    const Text position = print(subscript);
    if (stride != 1) {
      parts.push_back(at_least(Binding::Product, size(stride)) + " * " + at_least(Binding::Unary, position));
    } else {
      parts.push_back(access->args.size() == 1 ? position.text : at_least(Binding::Product, position));
    }
  }
  if (offset.fixed != 0 || parts.empty()) parts.push_back(size(offset.fixed).text);
  return fmt::format("{}[{}]", array(access->slot), joined(parts, " + "));
}

std::string ExprPrinter::lane_address(const Expr& access) {
  const Dim stride = *stride_along(module_, access, vector_index);
  return "&" + element(access) + (stride == 1 ? "" : ", " + size(stride).text);
}

std::string ExprPrinter::pointer(loops::BufferId buffer, const Dim& offset) {
  return offset == 0 ? array(buffer) : array(buffer) + " + " + at_least(Binding::Product, size(offset));
}

std::string ExprPrinter::operator_of(const Expr& expr) const {
  const OpRule* rule = info(expr->op).arity > 0 ? config_.rule_for(expr->op, expr->args[0]->type) : nullptr;
  return rule != nullptr ? rule->symbol : "";
}

Text ExprPrinter::print_poly(const Expr& expr) {
  if (!varies(expr)) return number(expr->poly);
  const Linear parts = *linear_in_index(expr->poly, vector_index);
  if (parts.slope == 1) return {"lanes.iota(" + number(expr->poly).text + ")"};
  const std::string steps = fmt::format(
      "{} * lanes.iota({})", at_least(Binding::Product, number(parts.slope)), names_.index(vector_index));
  if (parts.rest == 0) return {steps, Binding::Product};
  return {number(parts.rest).text + " + " + steps, Binding::Sum};
}

Text ExprPrinter::print_read(const Expr& expr) {
  if (is_away_from_tensors && module_.buffer(expr->slot).storage != loops::Storage::Local)
    return {fmt::format("{}.fetch(&{})", names_.index(loops::kPlatform), element(expr))};
  return {varies(expr) && !expr->args.empty() ? "lanes.load(" + lane_address(expr) + ")" : element(expr)};
}

Text ExprPrinter::print_cast(const Expr& expr) {
  const DType to = expr->type;
  DType from = expr->args[0]->type;
  Text operand = print(expr->args[0]);
  if (varies(expr)) return {fmt::format("rt::convert<{}>({})", type(to), operand.text)};
  const auto convert = [&](DType next, const std::string& function) {
    operand = {function + "(" + operand.text + ")"};
    from = next;
  };
  if (info(from).computed_in != from) convert(DType::F32, type(DType::F32));
  if (to == DType::Bool) {
    return {operand_of(Binding::Comparison, operand, true) + " != " + print(zero(from)).text,
            Binding::Comparison};
  }
  if (is_complex(from) && !is_complex(to)) convert(real_type(from), "rt::real");
  if (from != to) convert(to, is_float(from) && is_integer(to) ? "rt::saturate<" + type(to) + ">" : type(to));
  return operand;
}

Text ExprPrinter::print_select(const Expr& expr) {
  const Text condition = print(expr->args[0]);
  const Text then = exact(expr->args[1], varies(expr));
  const Text otherwise = exact(expr->args[2], varies(expr));
  if (varies(expr->args[0]))
    return {fmt::format("rt::select({}, {}, {})", condition.text, then.text, otherwise.text)};
  return {fmt::format("{} ? {} : {}", at_least(Binding::Or, condition), at_least(Binding::Or, then),
                      otherwise.text),
          Binding::Conditional};
}

Text ExprPrinter::print_operator(const Expr& expr, const std::string& symbol) {
  const Binding binding = find_operator(symbol, info(expr->op).arity)->binding;
  const Text left = print(expr->args[0]);
  if (expr->args.size() == 1) return {symbol + at_least(Binding::Primary, left), binding};
  const Text right = print(expr->args[1]);
  return {fmt::format("{} {} {}", operand_of(binding, left, true), symbol, operand_of(binding, right, false)),
          binding};
}

Text ExprPrinter::print_call(const Expr& expr, const OpRule& rule) {
  const bool is_vector = varies(expr);
  if (is_vector && expr->op >= Op::Exp && expr->op <= Op::Erf) runtime_files.insert("vector_math.h");
  std::vector<std::string> args;
  for (const RuleArgument& argument : rule.args) {
    args.push_back(argument.operand < 0
                       ? argument.literal
                       : exact(expr->args[static_cast<size_t>(argument.operand)], is_vector).text);
  }
  return {fmt::format("{}({})", rule.call, joined(args))};
}

}  // namespace hdfg::cpp
