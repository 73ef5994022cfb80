#include "hdfg/print/expression.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

namespace hdfg::print {
namespace {

/// Shared operands are written again at each use, so text can be far larger than the expression.
constexpr size_t kMostOperationsShown = 400;
constexpr size_t kMostOperationsWritten = 2'000'000;

Precedence tighter(Precedence precedence) {
  return static_cast<Precedence>(static_cast<int>(precedence) + 1);
}

bool is_widest(DType type) { return type == DType::I64 || type == DType::F64 || type == DType::C128; }

/// `/` and the float functions, which make a fraction of integers, and an `f32` of typed ones.
bool makes_fraction(Op op) { return op == Op::Div || op == Op::Complex || (op >= Op::Sqrt && op <= Op::Erf); }

/// `a <= i and i < b` on polynomials, which reads better as `a <= i < b`.
bool is_chain(const Expr& expr) {
  const auto ascends = [](const Expr& side) {
    return (side->op == Op::Less || side->op == Op::LessEqual) && as_dim(side->args[0]) &&
           as_dim(side->args[1]);
  };
  return expr->op == Op::And && std::ranges::all_of(expr->args, ascends) &&
         expr->args[0]->args[1] == expr->args[1]->args[0];
}

/// Whether computing in `i64` and wrapping afterwards can give another value.
bool differs_when_widened(const Expr& expr) {
  if (expr->args.empty() || expr->op == Op::Read || expr->op == Op::Pick) return false;
  const DType operand = expr->args[0]->type;
  if (expr->op == Op::Reduce) {
    const bool orders = info(expr->reduction).step == Op::Max || info(expr->reduction).step == Op::Min;
    return orders && is_integer(operand) && operand != DType::I64;
  }
  if (operand != DType::U64) return false;
  constexpr std::array kBlindToSign = {Op::Add,      Op::Sub,      Op::Mul,    Op::Neg,       Op::BitOr,
                                       Op::BitXor,   Op::BitAnd,   Op::BitNot, Op::ShiftLeft, Op::Equal,
                                       Op::NotEqual, Op::Popcount, Op::Clz};
  return expr->op == Op::Cast ? !is_discrete(expr->type)
                              : std::ranges::find(kBlindToSign, expr->op) == kBlindToSign.end();
}

std::string nested_list(const Tensor& tensor, size_t axis, int64_t& offset, Notation& notation) {
  if (axis == tensor.rank()) return closed_text(constant(tensor.at(offset++)), notation);
  std::vector<std::string> items;
  for (int64_t n = 0; n < tensor.shape()[axis]; ++n)
    items.push_back(nested_list(tensor, axis + 1, offset, notation));
  return "[" + comma_list(items) + "]";
}

}  // namespace

std::string ExpressionWriter::Phrase::within(Precedence context) const {
  return precedence < context ? "(" + text + ")" : text;
}

ExpressionWriter::Phrase ExpressionWriter::typed(Phrase phrase, DType type) {
  if (phrase.has_type(type)) return phrase;
  return {fmt::format("{}({})", name_of(type), phrase.text), Precedence::Primary, type};
}

std::string ExpressionWriter::value(const Expr& expr) {
  // An assignment converts within a family and upward. A cast of a reduction says that its narrow type is
  // meant.
  if (expr->op != Op::Cast || expr->args[0]->op == Op::Reduce) return phrase(expr).text;
  const Expr& operand = expr->args[0];
  if (family_of(operand->type) > family_of(expr->type) || operand->type == DType::Bool)
    return phrase(expr).text;
  const Phrase inner = phrase(operand);
  if (!inner.is_untyped) return typed(inner, operand->type).text;
  if (inner.type != operand->type) return typed(inner, operand->type).text;
  return is_integer(expr->type) && operand->op != Op::Poly ? typed(inner, expr->type).text : inner.text;
}

std::string ExpressionWriter::update(const Expr& expr, DType target) {
  if (target == DType::Bool) return phrase(cast(DType::Bool, expr)).text;
  return target == expr->type ? phrase(expr).text : typed(phrase(expr), expr->type).text;
}

std::string ExpressionWriter::element(ValueId tensor, const std::vector<Expr>& subscripts) {
  size_t count = subscripts.size();
  if (count >= whole_indices_.size() &&
      std::equal(whole_indices_.rbegin(), whole_indices_.rend(), subscripts.rbegin())) {
    count -= whole_indices_.size();
  }
  std::vector<std::string> items;
  for (size_t axis = 0; axis < count; ++axis) items.push_back(in_subscript(subscripts[axis]).text);
  return names_(tensor) + (items.empty() ? "" : "[" + comma_list(items) + "]");
}

std::string ExpressionWriter::bound(const Expr& expr) { return in_subscript(expr).within(Precedence::BitOr); }

std::string ExpressionWriter::bind(const Range& range) {
  const std::string begin = as_dim(range.begin) == Dim(0) ? "" : bound(range.begin) + " <= ";
  const std::string end = bound(range.end);
  return begin + notation_.bind(range.index) + " < " + end;
}

bool ExpressionWriter::is_obvious(const Range& range, const std::vector<Expr>& roots,
                                  Shape target_sizes) const {
  if (notation_.is_exact || as_dim(range.begin) != Dim(0)) return false;
  Shape sizes = std::move(target_sizes);
  for (const Expr& root : roots) {
    visit(root, [&](const Expr& expr) {
      for (size_t axis = 0; expr->op == Op::Read && axis < expr->args.size(); ++axis) {
        const std::string* index = as_index(expr->args[axis]);
        if (index == nullptr || *index != range.index) continue;
        sizes.push_back(graph_.value(node_.inputs[static_cast<size_t>(expr->slot)]).shape[axis]);
      }
    });
  }
  return !sizes.empty() &&
         std::ranges::all_of(sizes, [&](const Dim& size) { return as_dim(range.end) == size; });
}

ExpressionWriter::Phrase ExpressionWriter::in_subscript(const Expr& expr) {
  const bool before = std::exchange(is_in_subscript_, true);
  Phrase result = phrase(expr);
  is_in_subscript_ = before;
  return result;
}

ExpressionWriter::Phrase ExpressionWriter::phrase(const Expr& expr) {
  ++written_;
  if (!notation_.is_exact && written_ > kMostOperationsShown) return {"...", Precedence::Primary, expr->type};
  if (written_ > kMostOperationsWritten) {
    throw Error(node_.at,
                "this statement is more than {} operations long as text; store the graph as .hdfg instead",
                kMostOperationsWritten);
  }
  return is_in_subscript_ && notation_.is_exact ? with_own_width(expr) : dispatch(expr);
}

/// In a subscript the language widens every integer to `i64`, so narrower ones are cast back at each step.
ExpressionWriter::Phrase ExpressionWriter::with_own_width(const Expr& expr) {
  if (differs_when_widened(expr)) {
    throw Error(node_.at,
                "a design cannot say this subscript, as it would compute it in i64; store the graph as .hdfg "
                "instead");
  }
  is_in_subscript_ = expr->op != Op::Popcount && expr->op != Op::Clz;  // These read their operand's own bits.
  Phrase result = dispatch(expr);
  is_in_subscript_ = true;
  if (!is_integer(expr->type) || expr->type == DType::I64 || expr->op == Op::Read) return result;
  if (expr->op == Op::Cast || expr->op == Op::Const) return typed(std::move(result), expr->type);
  return {fmt::format("{}({})", name_of(expr->type), result.text), Precedence::Primary, expr->type};
}

ExpressionWriter::Phrase ExpressionWriter::dispatch(const Expr& expr) {
  switch (expr->op) {
    case Op::Const: return literal(expr->value);
    case Op::Poly: return polynomial(expr->poly);
    case Op::Read:
      return {element(node_.inputs[static_cast<size_t>(expr->slot)], expr->args), Precedence::Primary,
              expr->type};
    case Op::Cast: return conversion(expr);
    case Op::Pick:
    case Op::Select: return choice(expr);
    case Op::Reduce: return reduction(expr);
    default: return operation(expr);
  }
}

ExpressionWriter::Phrase ExpressionWriter::literal(const Scalar& value) const {
  const auto number = [](std::string text, DType type) {
    const Precedence precedence = text.starts_with('-') ? Precedence::Unary : Precedence::Primary;
    return Phrase{std::move(text), precedence, type, true};
  };
  if (value.type == DType::Bool) return {to_string(value), Precedence::Primary, DType::Bool};
  if (is_integer(value.type)) return number(to_string(value), DType::I64);
  if (is_complex(value.type)) {
    const DType part = real_type(value.type);
    const auto is_plain = [](double x) { return std::isfinite(x) && (x != 0 || !std::signbit(x)); };
    if (!is_plain(value.real) || !is_plain(value.imag)) {
      return {fmt::format("complex({}, {})", typed(literal({part, 0, value.real}), part).text,
                          typed(literal({part, 0, value.imag}), part).text),
              Precedence::Primary, value.type};
    }
    if (value.real == 0 && value.imag >= 0)
      return number(to_string(Scalar{part, 0, value.imag}) + "j", DType::C128);
    return {to_string(value), Precedence::Sum, DType::C128, true};
  }
  if (!std::isfinite(value.real) && notation_.is_visible(std::isnan(value.real) ? "nan" : "inf")) {
    return {std::isnan(value.real) ? "0.0 / 0.0"
            : value.real > 0       ? "1.0 / 0.0"
                                   : "-1.0 / 0.0",
            Precedence::Product, DType::F64, true};
  }
  constexpr double kLargestWhole = 1e6;
  const bool is_whole = std::abs(value.real) <= kLargestWhole && value.real == std::floor(value.real) &&
                        (value.real != 0 || !std::signbit(value.real));
  if (is_whole && value.type != DType::F64)
    return number(std::to_string(static_cast<int>(value.real)), DType::I64);
  return number(to_string(value), DType::F64);
}

ExpressionWriter::Phrase ExpressionWriter::polynomial(const Dim& dim) const {
  Precedence precedence = Precedence::Sum;
  if (dim.offset() == 0 && dim.terms().size() == 1) {
    const Atom* atom = dim.as_atom();
    const bool is_primary =
        atom != nullptr && atom->kind != Atom::Kind::FloorDiv && atom->kind != Atom::Kind::Mod;
    precedence = is_primary ? Precedence::Primary : Precedence::Product;
  }
  return {notation_.text(dim), precedence, DType::I64, true};
}

ExpressionWriter::Phrase ExpressionWriter::conversion(const Expr& expr) {
  const Expr& operand = expr->args[0];
  Phrase inner = phrase(operand);
  if (inner.is_untyped && inner.type == operand->type) {
    // A literal inside might not fit an integer type, which only a cast forgives.
    const bool converts = family_of(expr->type) >= family_of(inner.type) &&
                          (!is_integer(expr->type) || operand->op == Op::Poly);
    return converts ? inner : typed(std::move(inner), expr->type);
  }
  inner = typed(std::move(inner), operand->type);
  const bool widens = inner.type != DType::Bool && meet(inner.type, expr->type) == expr->type;
  return widens ? inner : typed(std::move(inner), expr->type);
}

ExpressionWriter::Phrase ExpressionWriter::choice(const Expr& expr) {
  const Phrase chooser = expr->op == Op::Pick ? in_subscript(expr->args[0]) : phrase(expr->args[0]);
  std::vector<Phrase> items;
  for (size_t n = 1; n < expr->args.size(); ++n) {
    items.push_back(phrase(expr->args[n]));
    if (items.back().text == "..." && expr->op == Op::Pick) break;
  }
  for (Phrase& item : items) {
    // The items of a list meet from the left, where two narrower ones may have no common type.
    if (expr->op == Op::Pick && !item.is_untyped) item = typed(item, expr->type);
  }
  Phrase result{"", Precedence::Primary, expr->type};
  if (std::ranges::all_of(items, &Phrase::is_untyped) && expr->type != DType::U64) {
    result.type = std::ranges::max_element(items, {}, &Phrase::type)->type;
    result.is_untyped = true;
  } else if (std::ranges::none_of(items, [&](const Phrase& item) { return item.has_type(expr->type); })) {
    items[0] = typed(items[0], expr->type);
  }
  // Half floats are computed in `f32`, so what meets one is not rounded unless it is cast.
  if (info(expr->type).computed_in != expr->type) {
    for (Phrase& item : items) item = typed(item, expr->type);
    result = {"", Precedence::Primary, expr->type};
  }
  if (expr->op == Op::Select) {
    result.text = fmt::format("{} if {} else {}", items[0].within(Precedence::Or),
                              chooser.within(Precedence::Or), items[1].text);
    result.precedence = Precedence::Conditional;
    return result;
  }
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (Phrase& item : items) texts.push_back(std::move(item.text));
  result.text = fmt::format("[{}][{}]", comma_list(texts), chooser.text);
  return result;
}

/// Adds the casts without which the operands would meet in another type. Says whether they stay untyped.
bool ExpressionWriter::settle_operands(const Expr& expr, std::vector<Phrase>& operands) const {
  const Op op = expr->op;
  const DType type = expr->args[0]->type;
  for (size_t n = 0; n < operands.size(); ++n) {
    Phrase& operand = operands[n];
    const bool compares_exactly =
        is_comparison(op) && operand.is_untyped && operand.type != type && expr->args[n]->op != Op::Const;
    const bool passes_through_f32 =
        makes_fraction(op) && !operand.is_untyped && is_integer(operand.type) && type != DType::F32;
    if (compares_exactly || passes_through_f32) operand = typed(operand, type);
  }
  const auto any = [&](const auto& holds) { return std::ranges::any_of(operands, holds); };
  if (any([&](const Phrase& operand) { return operand.has_type(type); })) return false;
  const bool has_own_type = any([&](const Phrase& operand) { return operand.type == type; });
  if (std::ranges::all_of(operands, &Phrase::is_untyped)) {
    const bool needs_type =
        op == Op::Popcount || op == Op::Clz || op == Op::Complex || (op == Op::Pow && type == DType::I64);
    if (is_widest(type) && !needs_type && (has_own_type || (type == DType::F64 && makes_fraction(op))))
      return true;
  } else if (type == DType::I64 && (is_in_subscript_ || (has_own_type && is_comparison(op)))) {
    return false;  // A subscript is computed in `i64`, and a comparison with an untyped integer is exact.
  }
  const auto first_tensor = std::ranges::find(operands, false, &Phrase::is_untyped);
  Phrase& chosen = first_tensor != operands.end() ? *first_tensor : operands.front();
  chosen = typed(chosen, type);
  return false;
}

ExpressionWriter::Phrase ExpressionWriter::operation(const Expr& expr) {
  if (is_chain(expr)) {
    const Expr& upper = expr->args[1];
    return {
        fmt::format("{} {} {}", phrase(expr->args[0]).text, info(upper->op).symbol, bound(upper->args[1])),
        Precedence::Comparison, DType::Bool};
  }
  std::vector<Phrase> operands;
  for (const Expr& arg : expr->args) operands.push_back(phrase(arg));
  const bool is_untyped = settle_operands(expr, operands) && expr->type != DType::Bool;
  const OpInfo& op = info(expr->op);
  Phrase result{"", op.precedence, expr->type, is_untyped};
  if (op.symbol.empty()) {
    result.text =
        fmt::format("{}({}{})", op.name, operands[0].text, op.arity == 2 ? ", " + operands[1].text : "");
  } else if (op.arity == 1) {
    result.text =
        fmt::format("{}{}{}", op.symbol, op.op == Op::Not ? " " : "", operands[0].within(op.precedence));
  } else {
    const bool is_power = op.op == Op::Pow;
    const Precedence left = is_power || is_comparison(op.op) ? tighter(op.precedence) : op.precedence;
    const bool is_associative = op.op == Op::And || op.op == Op::Or;
    const Precedence right = is_power         ? Precedence::Unary
                             : is_associative ? op.precedence
                                              : tighter(op.precedence);
    result.text = fmt::format("{} {} {}", operands[0].within(left), op.symbol, operands[1].within(right));
  }
  return result;
}

ExpressionWriter::Phrase ExpressionWriter::reduction(const Expr& expr) {
  std::vector<std::string> ranges;
  for (const Range& range : ranges_of(expr)) {
    ranges.push_back(is_obvious(range, {body_of(expr), filter_of(expr)}) ? notation_.bind(range.index)
                                                                         : bind(range));
  }
  const bool keeps_all = as_bool(filter_of(expr)).value_or(false);
  const std::string filter = keeps_all ? "" : " if " + phrase(filter_of(expr)).within(Precedence::Or);
  const Phrase body = typed(phrase(body_of(expr)), body_of(expr)->type);
  notation_.unbind(ranges.size());
  return {fmt::format("{}[{}{}]({})", info(expr->reduction).name, comma_list(ranges), filter, body.text),
          Precedence::Primary, expr->type};
}

bool is_uniform(const Tensor& tensor) {
  const std::span<const std::byte> bytes = tensor.bytes();
  const size_t width = byte_size(tensor.type());
  return bytes.empty() || std::memcmp(bytes.data(), bytes.data() + width, bytes.size() - width) == 0;
}

std::string tensor_text(const Tensor& tensor, Notation& notation) {
  if (is_uniform(tensor))
    return closed_text(tensor.size() == 0 ? zero(tensor.type()) : constant(tensor.at(0)), notation);
  int64_t offset = 0;
  return nested_list(tensor, 0, offset, notation);
}

std::string closed_text(const Expr& expr, Notation& notation) {
  return ExpressionWriter({}, {.op = Constant{}}, {}, notation).value(expr);
}

}  // namespace hdfg::print
