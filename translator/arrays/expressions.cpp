// Elementwise expressions: polynomials, operations and choices.
#include <algorithm>

#include "hdfg/arithmetic.h"
#include "translator/arrays/guards.h"
#include "translator/arrays/lowerer.h"

namespace hdfg::arrays {
namespace {

/// Whether the second operand is shown to be one that the bare primitive takes.
bool needs_no_guard(Op op, const std::vector<Expr>& operands, const Space& space) {
  const Expr& second = operands.back();
  const bool is_narrowed = second->op == Op::Cast && second->args[0]->type == DType::I64;
  const Expr& whole = is_narrowed ? second->args[0] : second;
  const bool has_guard =
      op == Op::FloorDiv || op == Op::Mod || op == Op::Pow || op == Op::ShiftLeft || op == Op::ShiftRight;
  if (!has_guard || whole->type != DType::I64 || !is_integer(second->type)) return false;
  // It is computed even where an axis that neither operand has is empty.
  Facts facts = space.outside();
  for (const std::string& axis : joined(space.axes_of(operands.front()), space.axes_of(second)))
    facts.enter({axis, {}, poly(space.count(axis))});
  if (op == Op::ShiftLeft || op == Op::ShiftRight)
    return facts.proves_within(whole, hdfg::info(second->type).bits);
  const std::optional<Dim> dim = as_dim(second);
  return dim && facts.proves_nonnegative(op == Op::Pow ? *dim : *dim - 1);
}

const Node* made_by(const Builder& builder, ValueId id, Op op) {
  const Node* node = builder.definition(id);
  return node != nullptr && node->as<Operation>()->op == op ? node : nullptr;
}

/// The axis along which `reduced` is that reduction of `x`, if it is, in line with `x` again.
std::optional<int64_t> reduced_along(const Builder& builder, ValueId reduced, Primitive kind, ValueId x) {
  const Node* node = builder.definition(reduced);
  const Operation* added = node != nullptr ? node->is(Primitive::Unsqueeze) : nullptr;
  if (added != nullptr) node = builder.definition(node->inputs[0]);
  const Operation* reduction = node != nullptr ? node->is(kind) : nullptr;
  if (reduction == nullptr || node->inputs[0] != x || reduction->axes.size() != 1) return std::nullopt;
  const Axes dropped = reduction->keeps_axes || reduction->axes[0] == 0 ? Axes() : reduction->axes;
  return (added != nullptr ? added->axes : Axes()) == dropped ? std::optional(reduction->axes[0])
                                                              : std::nullopt;
}

/// `e / sum(e)` with `e = exp(x - max(x))`, as one primitive.
std::optional<ValueId> as_softmax(Builder& builder, ValueId dividend, ValueId divisor) {
  const Node* power = made_by(builder, dividend, Op::Exp);
  const Node* lowered = power != nullptr ? made_by(builder, power->inputs[0], Op::Sub) : nullptr;
  if (lowered == nullptr) return std::nullopt;
  const ValueId x = lowered->inputs[0];
  const std::optional<int64_t> axis = reduced_along(builder, divisor, Primitive::Sum, dividend);
  if (!axis || axis != reduced_along(builder, lowered->inputs[1], Primitive::Max, x)) return std::nullopt;
  return builder.add({.primitive = Primitive::Softmax, .axes = {*axis}}, {x},
                     {builder.type(x), builder.shape(x)});
}

/// A condition that holds for just the indices of one axis below `place`, or for just the others.
struct Border {
  std::string axis;
  Dim place;
  bool holds_below;
};

std::optional<Border> as_border(const Expr& condition, const Space& space) {
  if (!is_comparison(condition->op) || !as_dim(condition->args[0]) || !as_dim(condition->args[1]))
    return std::nullopt;
  const std::optional<Affine> gap = as_affine(hdfg::apply(Op::Sub, condition->args), space);
  if (!gap || gap->terms.size() != 1 || has_indices(gap->rest)) return std::nullopt;
  const auto& [axis, slope] = gap->terms[0];
  if (slope != 1 && slope != -1) return std::nullopt;
  const Dim root = -slope * gap->rest;
  const Op op = condition->op;
  if (op == Op::Equal || op == Op::NotEqual) {
    if (root == 0) return Border{axis, 1, op == Op::Equal};
    if (root == space.count(axis) - 1) return Border{axis, root, op == Op::NotEqual};
    return std::nullopt;
  }
  const bool holds_below = (op == Op::Less || op == Op::LessEqual) == (slope == 1);
  const bool holds_at_root = op == Op::LessEqual || op == Op::GreaterEqual;
  return Border{axis, holds_below == holds_at_root ? root + 1 : root, holds_below};
}

}  // namespace

Array Lowerer::lower(const Expr& expr, const Space& space) {
  if (const Array* known = space.recall(expr)) return *known;
  Array array = lower_anew(expr, space);
  space.remember(expr, array);
  return array;
}

Array Lowerer::lower_anew(const Expr& expr, const Space& space) {
  switch (expr->op) {
    case Op::Const: return {builder_.scalar(expr->value)};
    case Op::Poly: return polynomial(expr->poly, space);
    case Op::Read: return element(expr, space);
    case Op::Pick: return picked(expr, space);
    case Op::Select: return choice(expr, space);
    case Op::Reduce: return reduction(expr, space);
    case Op::Cast: {
      const Array operand = lower(expr->args[0], space);
      return {cast_guarded(builder_, expr->type, operand.id), operand.axes};
    }
    case Op::And:
    case Op::Or: {
      const Expr& first = expr->args[0];
      const Array left = lower(first, space);
      const Space undecided = given(expr->op == Op::And ? first : hdfg::apply(Op::Not, {first}), space);
      return apply(expr->op, {left, lower(expr->args[1], undecided)}, space);
    }
    default: return operation(expr->op, expr->args, space);
  }
}

Space Lowerer::given(const Expr& condition, const Space& space) {
  return space.with_mask(condition, lower(condition, space));
}

Space Lowerer::given(std::span<const Expr> conditions, Space space) {
  for (const Expr& condition : conditions) space = given(condition, space);
  return space;
}

Array Lowerer::polynomial(const Dim& dim, const Space& space) {
  std::optional<Array> total;
  Dim rest = dim.offset();
  std::vector<Monomial> terms(dim.terms().begin(), dim.terms().end());
  std::stable_partition(terms.begin(), terms.end(),
                        [](const Monomial& term) { return term.coefficient > 0; });
  for (const Monomial& term : terms) {
    const bool is_subtracted = total && term.coefficient < 0;
    Dim scale = is_subtracted ? -Dim(term.coefficient) : term.coefficient;
    std::optional<Array> varying;
    for (const Atom& atom : term.factors) {
      if (space.axes_of(Dim(atom)).empty()) {
        scale = scale * Dim(atom);
        continue;
      }
      const Array factor = atom.is_name()
                               ? Array{builder_.arange(space.count(atom.name)), {atom.name}}
                               : operation(op_of(atom.kind), {poly(atom.left), poly(atom.right)}, space);
      varying = varying ? apply(Op::Mul, {*varying, factor}, space) : factor;
    }
    if (!varying) {
      rest = rest + Dim::sum({term}, 0);
    } else if (!total && scale == -1) {
      total = apply(Op::Neg, {*varying}, space);
    } else {
      if (scale != 1) varying = apply(Op::Mul, {{builder_.size(scale)}, *varying}, space);
      total = total ? apply(is_subtracted ? Op::Sub : Op::Add, {*total, *varying}, space) : *varying;
    }
  }
  if (!total) return {builder_.size(rest)};
  if (rest == 0) return *total;
  const bool is_negative = rest.is_constant() && rest.offset() < 0 && rest.offset() != INT64_MIN;
  return apply(is_negative ? Op::Sub : Op::Add, {*total, {builder_.size(is_negative ? -rest : rest)}}, space);
}

Array Lowerer::operation(Op op, const std::vector<Expr>& operands, const Space& space) {
  std::vector<Array> arrays;
  arrays.reserve(operands.size());
  for (const Expr& operand : operands) arrays.push_back(lower(operand, space));
  for (size_t n = 0; op == Op::Add && n < 2; ++n) {
    // A bias that is left out. The sign of a sum that is zero already depends on the order of its terms.
    if (operands[n]->op == Op::Reduce && operands[n]->reduction == Reduction::Sum &&
        builder_.uniform(arrays[1 - n].id) == Scalar{operands[n]->type})
      return arrays[n];
  }
  return combine(arrays, space, [&](const Values& ids) {
    const std::optional<ValueId> softmax =
        op == Op::Div ? as_softmax(builder_, ids[0], ids[1]) : std::nullopt;
    if (softmax && is_spelt(*softmax)) return *softmax;
    return needs_no_guard(op, operands, space) ? builder_.apply(op, ids) : apply_guarded(builder_, op, ids);
  });
}

/// `a[i] if i < N else b[i - N]` as a concatenation.
std::optional<Array> Lowerer::pieces(const Expr& choice, const Space& space) {
  const std::optional<Border> border = as_border(choice->args[0], space);
  if (!border) return std::nullopt;
  const Dim rest = space.count(border->axis) - border->place;
  if (!space.outside().proves_nonnegative(border->place) || !space.outside().proves_nonnegative(rest) ||
      std::ranges::any_of(space.masks(), [&](const Array& mask) { return holds(mask.axes, border->axis); })) {
    return std::nullopt;
  }
  const Names axes = space.axes_of(choice);
  const int64_t along = position_of(axes, border->axis);
  Values parts;
  for (const bool is_below : {true, false}) {
    const Axis axis = new_axis(border->axis, is_below ? border->place : rest);
    const Space part = space.with_axes({axis});
    const Expr value =
        substitute_indices(choice->args[is_below == border->holds_below ? 1 : 2],
                           {{border->axis, Dim::index(axis.name) + (is_below ? 0 : border->place)}});
    Names own = axes;
    own[static_cast<size_t>(along)] = axis.name;
    if (axis.count != 0) parts.push_back(arranged(lower(value, part), own, part));
  }
  if (parts.empty()) return std::nullopt;
  return Array{builder_.concat(parts, along), axes};
}

Array Lowerer::choice(const Expr& expr, const Space& space) {
  const Expr& condition = expr->args[0];
  if (!reads_inside(expr->args[1], space.everywhere()) || !reads_inside(expr->args[2], space.everywhere())) {
    if (const Expr padded = with_padding(expr, space); padded->op == Op::Read) return lower(padded, space);
    if (std::optional<Array> joined = pieces(expr, space)) return *joined;
  }
  const Array mask = lower(condition, space);
  const Array then = lower(expr->args[1], space.with_mask(condition, mask));
  return where(mask, then, lower(expr->args[2], given(hdfg::apply(Op::Not, {condition}), space)), space);
}

Array Lowerer::picked(const Expr& expr, const Space& space) {
  const Expr& place = expr->args[0];
  const std::span<const Expr> choices = std::span(expr->args).subspan(1);
  const auto is_chosen = [&](size_t n) {
    return hdfg::apply(Op::Equal, {place, poly(static_cast<int64_t>(n))});
  };
  const auto read_from = [&](ValueId table, const Names& axes) {
    std::vector<Expr> subscripts = {place};
    for (const std::string& axis : axes) subscripts.push_back(index_expr(axis));
    return lower(read(add_slot(table, {}), expr->type, std::move(subscripts)), space);
  };
  if (std::ranges::all_of(choices, [](const Expr& item) { return item->op == Op::Const; })) {
    Tensor table(expr->type, {std::ssize(choices)});
    for (size_t n = 0; n < choices.size(); ++n) table.set(static_cast<int64_t>(n), choices[n]->value);
    return read_from(builder_.constant(table), {});
  }
  std::vector<Array> items;
  Names axes;
  for (size_t n = 0; n < choices.size(); ++n) {
    const bool is_safe = reads_inside(choices[n], space.everywhere());
    items.push_back(lower(choices[n], is_safe ? space : given(is_chosen(n), space)));
    axes = space.ordered(joined(axes, items.back().axes));
  }
  Values rows;
  for (const Array& item : items) rows.push_back(arranged(item, axes, space));
  return read_from(builder_.stack(rows, 0), axes);
}

}  // namespace hdfg::arrays
