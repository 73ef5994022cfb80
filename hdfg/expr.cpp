#include "hdfg/expr.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

#include "hdfg/arithmetic.h"
#include "hdfg/diagnostic.h"

namespace hdfg {
namespace {

bool is_constant(const Expr& expr) { return expr->op == Op::Const; }

bool has_type(const std::vector<Expr>& exprs, DType type) {
  return std::ranges::all_of(exprs, [&](const Expr& expr) { return expr->type == type; });
}

/// Polynomials refuse to overflow where expressions wrap, so only those far from overflow are combined.
std::optional<Dim> as_modest_dim(const Expr& expr) {
  constexpr int64_t kLimit = int64_t{1} << 28;
  constexpr size_t kFewTerms = 32;
  constexpr size_t kFewFactors = 8;
  std::optional<Dim> dim = as_dim(expr);
  const auto is_small = [](int64_t value) { return value > -kLimit && value < kLimit; };
  const auto is_modest = [&](const Monomial& term) {
    return is_small(term.coefficient) && term.factors.size() <= kFewFactors;
  };
  if (dim && is_small(dim->offset()) && dim->terms().size() <= kFewTerms &&
      std::ranges::all_of(dim->terms(), is_modest)) {
    return dim;
  }
  return std::nullopt;
}

std::optional<Expr> fold_polynomials(Op op, const std::vector<Expr>& operands) {
  constexpr int64_t kLongestShift = 28;
  const std::optional<Dim> a = as_modest_dim(operands.front());
  const std::optional<Dim> b = a ? as_modest_dim(operands.back()) : std::nullopt;
  if (!a || !b) return std::nullopt;
  const bool is_short = b->is_constant() && b->offset() >= 0 && b->offset() <= kLongestShift;
  switch (op) {
    case Op::Add: return poly(*a + *b);
    case Op::Sub: return poly(*a - *b);
    case Op::Mul: return poly(*a * *b);
    case Op::Neg: return poly(-*a);
    case Op::FloorDiv: return poly(floor_div(*a, *b));
    case Op::Mod: return poly(mod(*a, *b));
    case Op::Min: return poly(min(*a, *b));
    case Op::Max: return poly(max(*a, *b));
    default: break;
  }
  if (op == Op::ShiftLeft && is_short) return poly(*a * (int64_t{1} << b->offset()));
  if (op == Op::ShiftRight && is_short) return poly(floor_div(*a, int64_t{1} << b->offset()));
  if (op == Op::Pow && *b == 2) return poly(*a * *a);
  if (is_comparison(op) && (*a - *b).is_constant()) {
    return boolean(evaluate_integer(op, DType::I64, (*a - *b).offset(), 0) != 0);
  }
  return std::nullopt;
}

/// `and` and `or` with a constant side. One that reads nothing can go from either side, as it cannot fail.
std::optional<Expr> fold_logic(Op op, const std::vector<Expr>& operands) {
  const bool decisive = op == Op::Or;
  if (const std::optional<bool> left = as_bool(operands[0])) return operands[*left == decisive ? 0 : 1];
  const std::optional<bool> right = as_bool(operands[1]);
  if (right && *right != decisive) return operands[0];
  if (right && !contains(operands[0], Op::Read)) return operands[1];
  return std::nullopt;
}

bool holds_exactly(DType wide, DType narrow) {
  if (narrow == DType::Bool) return true;
  return family_of(wide) == family_of(narrow) && meet(wide, narrow) == wide;
}

std::string fresh_index(const std::string& index, const std::set<std::string>& taken) {
  for (int count = 2;; ++count) {
    std::string candidate = index + std::to_string(count);
    if (!taken.contains(candidate)) return candidate;
  }
}

/// Applies a substitution outside reductions once for each shared node.
class IndexSubstitution {
 public:
  explicit IndexSubstitution(const std::map<std::string, Dim>& indices) : indices_(indices) {}

  Expr operator()(const Expr& expr) {
    if (expr->op == Op::Poly) {
      const Dim changed = substitute_indices(expr->poly, indices_);
      return changed == expr->poly ? expr : poly(changed);
    }
    if (expr->args.empty()) return expr;
    if (const auto found = done_.find(expr.id()); found != done_.end()) return found->second;
    return done_.emplace(expr.id(), expr->op == Op::Reduce ? in_reduction(expr) : in_arguments(expr))
        .first->second;
  }

 private:
  Expr in_arguments(const Expr& expr) {
    std::vector<Expr> args;
    args.reserve(expr->args.size());
    for (const Expr& arg : expr->args) args.push_back((*this)(arg));
    return with_args(expr, std::move(args));
  }

  Expr in_reduction(const Expr& expr) {
    std::map<std::string, Dim> inner;
    std::set<std::string> incoming;
    std::set<std::string> taken = free_indices(expr);
    for (const std::string& index : taken) {
      const auto found = indices_.find(index);
      if (found == indices_.end()) continue;
      inner.insert(*found);
      collect_names(found->second, Atom::Kind::Index, incoming);
    }
    if (inner.empty()) return expr;
    taken.insert(incoming.begin(), incoming.end());
    taken.insert(expr->indices.begin(), expr->indices.end());
    std::vector<Range> ranges = ranges_of(expr);
    for (Range& range : ranges) {
      range.begin = substitute_indices(range.begin, inner);
      range.end = substitute_indices(range.end, inner);
      inner.erase(range.index);
      if (!incoming.contains(range.index)) continue;
      const std::string renamed = fresh_index(range.index, taken);
      taken.insert(renamed);
      inner.emplace(range.index, Dim::index(renamed));
      range.index = renamed;
    }
    IndexSubstitution within(inner);
    return reduce(expr->reduction, ranges, within(filter_of(expr)), within(body_of(expr)));
  }

  const std::map<std::string, Dim>& indices_;
  std::unordered_map<const Expr::Node*, Expr> done_;
};

/// Visits each distinct node, parents first, and enters those for which `visitor` gives true.
void walk(const Expr& root, const auto& visitor) {
  std::unordered_set<const Expr::Node*> seen;
  const auto step = [&](const auto& self, const Expr& expr) -> void {
    if (expr.id() != root.id() && !seen.insert(expr.id()).second) return;
    if (!visitor(expr)) return;
    for (const Expr& arg : expr->args) self(self, arg);
  };
  step(step, root);
}

}  // namespace

Expr::Expr() {
  static const Expr zero_index(Node{.op = Op::Const, .type = DType::I64});
  node_ = zero_index.node_;
}

Expr::Expr(Node node) {
  node.depth = 1;
  for (const Expr& arg : node.args) node.depth = std::max(node.depth, arg->depth + 1);
  node_ = std::make_shared<const Node>(std::move(node));
}

bool operator==(const Expr& a, const Expr& b) {
  return a.id() == b.id() || (a->op == b->op && a->type == b->type && a->depth == b->depth &&
                              a->slot == b->slot && a->value == b->value && a->poly == b->poly &&
                              a->reduction == b->reduction && a->indices == b->indices && a->args == b->args);
}

Expr constant(const Scalar& value) { return Expr({.op = Op::Const, .type = value.type, .value = value}); }

Expr boolean(bool value) { return constant({DType::Bool, value ? 1 : 0}); }

Expr zero(DType type) { return constant({type}); }

Expr poly(const Dim& dim) {
  if (dim.is_constant()) return dim.offset() == 0 ? Expr() : constant({DType::I64, dim.offset()});
  return Expr({.op = Op::Poly, .type = DType::I64, .poly = dim});
}

Expr index_expr(std::string index) { return poly(Dim::index(std::move(index))); }

Expr read(int slot, DType type, std::vector<Expr> subscripts) {
  ensure(has_type(subscripts, DType::I64), "subscripts are i64");
  return Expr({.op = Op::Read, .type = type, .args = std::move(subscripts), .slot = slot});
}

Expr pick(Expr position, std::vector<Expr> items) {
  ensure(position->type == DType::I64 && !items.empty() && has_type(items, items.front()->type),
         "a pick has an i64 position and items of one type");
  if (is_constant(position) && static_cast<uint64_t>(position->value.integer) < items.size()) {
    return items[static_cast<size_t>(position->value.integer)];
  }
  const DType type = items.front()->type;
  items.insert(items.begin(), std::move(position));
  return Expr({.op = Op::Pick, .type = type, .args = std::move(items)});
}

Expr cast(DType type, const Expr& operand) {
  if (operand->type == type) return operand;
  if (is_constant(operand)) return constant(convert(operand->value, type));
  if (operand->op == Op::Cast && holds_exactly(operand->type, operand->args[0]->type)) {
    return cast(type, operand->args[0]);
  }
  // A choice among constants converts the constants, and so stays in the narrower type.
  const bool is_choice =
      operand->op == Op::Pick || (operand->op == Op::Select && info(type).computed_in == type);
  if (is_choice && std::all_of(operand->args.begin() + 1, operand->args.end(),
                               [](const Expr& item) { return is_constant(item) || item->op == Op::Pick; })) {
    std::vector<Expr> args = operand->args;
    for (size_t n = 1; n < args.size(); ++n) args[n] = cast(type, args[n]);
    return with_args(operand, std::move(args));
  }
  return Expr({.op = Op::Cast, .type = type, .args = {operand}});
}

Expr select(Expr condition, Expr then, Expr otherwise) {
  ensure(condition->type == DType::Bool && then->type == otherwise->type,
         "a select has a bool condition and branches of one type");
  if (const std::optional<bool> known = as_bool(condition)) return *known ? then : otherwise;
  const DType type = then->type;
  return Expr({.op = Op::Select,
               .type = type,
               .args = {std::move(condition), std::move(then), std::move(otherwise)}});
}

Expr apply(Op op, std::vector<Expr> operands) {
  ensure(!operands.empty() && std::ssize(operands) == info(op).arity,
         "an operation has its number of operands");
  const DType type = operands.front()->type;
  ensure(has_type(operands, type) && info(op).takes(family_of(type)) && info(type).computed_in == type,
         "an operation's operands have one type that it takes");
  if (std::ranges::all_of(operands, is_constant)) {
    const std::array<Scalar, 2> values = {operands.front()->value, operands.back()->value};
    return constant(evaluate(op, values));
  }
  std::optional<Expr> folded;
  if (type == DType::I64) folded = fold_polynomials(op, operands);
  if (op == Op::And || op == Op::Or) folded = fold_logic(op, operands);
  if (op == Op::Not && operands[0]->op == Op::Not) folded = operands[0]->args[0];
  return folded ? *folded : Expr({.op = op, .type = result_type(op, type), .args = std::move(operands)});
}

Expr reduce(Reduction reduction, const std::vector<Range>& ranges, Expr filter, Expr body) {
  const DType type = body->type;
  ensure(!ranges.empty() && (ranges.size() == 1 || !gives_index(reduction)) && filter->type == DType::Bool,
         "a reduction has its ranges and a bool filter");
  ensure(info(info(reduction).step).takes(family_of(type)) && info(type).computed_in == type &&
             (reduction != Reduction::Mean || !is_discrete(type)),
         "a reduction's terms have a type that it takes");
  Expr::Node node{.op = Op::Reduce,
                  .type = gives_index(reduction) ? DType::I64 : type,
                  .args = {std::move(body), std::move(filter)},
                  .reduction = reduction};
  for (const Range& range : ranges) {
    ensure(range.begin->type == DType::I64 && range.end->type == DType::I64, "bounds are i64");
    node.indices.push_back(range.index);
    node.args.push_back(range.begin);
    node.args.push_back(range.end);
  }
  return Expr(std::move(node));
}

std::vector<Range> ranges_of(const Expr& reduction) {
  std::vector<Range> ranges;
  for (size_t n = 0; n < reduction->indices.size(); ++n) {
    ranges.push_back({reduction->indices[n], reduction->args[2 + 2 * n], reduction->args[3 + 2 * n]});
  }
  return ranges;
}

std::optional<Dim> as_dim(const Expr& expr) {
  if (expr->op == Op::Poly) return expr->poly;
  if (is_constant(expr) && expr->type == DType::I64) return Dim(expr->value.integer);
  return std::nullopt;
}

std::optional<bool> as_bool(const Expr& expr) {
  if (is_constant(expr) && expr->type == DType::Bool) return expr->value.integer != 0;
  return std::nullopt;
}

const std::string* as_index(const Expr& expr) {
  const Atom* atom = expr->op == Op::Poly ? expr->poly.as_atom() : nullptr;
  return atom != nullptr && atom->kind == Atom::Kind::Index ? &atom->name : nullptr;
}

Expr with_args(const Expr& expr, std::vector<Expr> args) {
  if (std::ranges::equal(args, expr->args, {}, &Expr::id, &Expr::id)) return expr;
  switch (expr->op) {
    case Op::Read: return read(expr->slot, expr->type, std::move(args));
    case Op::Pick: return pick(args[0], {args.begin() + 1, args.end()});
    case Op::Cast: return cast(expr->type, args[0]);
    case Op::Select: return select(args[0], args[1], args[2]);
    case Op::Reduce: {
      Expr::Node node = *expr;
      node.args = std::move(args);
      return Expr(std::move(node));
    }
    default: return apply(expr->op, std::move(args));
  }
}

Expr rewrite(const Expr& root, const std::function<Expr(const Expr&)>& rule) {
  std::unordered_map<const Expr::Node*, Expr> done;
  const auto step = [&](const auto& self, const Expr& expr) -> Expr {
    if (const auto found = done.find(expr.id()); found != done.end()) return found->second;
    std::vector<Expr> args;
    args.reserve(expr->args.size());
    for (const Expr& arg : expr->args) args.push_back(self(self, arg));
    const Expr rebuilt = with_args(expr, args);
    // What folded into one of its own arguments has been through the rule already.
    const bool is_new = std::ranges::find(args, rebuilt.id(), &Expr::id) == args.end();
    return done.emplace(expr.id(), is_new ? rule(rebuilt) : rebuilt).first->second;
  };
  return step(step, root);
}

void visit(const Expr& root, const std::function<void(const Expr&)>& visitor) {
  walk(root, [&](const Expr& expr) {
    visitor(expr);
    return true;
  });
}

bool contains(const Expr& root, Op op) {
  bool found = false;
  walk(root, [&](const Expr& expr) {
    found = found || expr->op == op;
    return !found;
  });
  return found;
}

Expr substitute_indices(const Expr& root, const std::map<std::string, Dim>& indices) {
  return indices.empty() ? root : IndexSubstitution(indices)(root);
}

Expr substitute_symbols(const Expr& root, const SymbolValues& symbols) {
  return rewrite(root, [&](const Expr& expr) {
    if (expr->op != Op::Poly) return expr;
    const Dim changed = substitute_symbols(expr->poly, symbols);
    return changed == expr->poly ? expr : poly(changed);
  });
}

std::set<std::string> free_indices(const Expr& root) {
  std::set<std::string> indices;
  walk(root, [&](const Expr& expr) {
    if (expr->op == Op::Poly) collect_names(expr->poly, Atom::Kind::Index, indices);
    if (expr->op != Op::Reduce) return true;
    std::set<std::string> inner = free_indices(body_of(expr));
    inner.merge(free_indices(filter_of(expr)));
    for (size_t n = expr->indices.size(); n-- > 0;) {
      inner.erase(expr->indices[n]);
      inner.merge(free_indices(expr->args[2 + 2 * n]));
      inner.merge(free_indices(expr->args[3 + 2 * n]));
    }
    indices.merge(inner);
    return false;
  });
  return indices;
}

void collect_symbols(const Expr& root, std::set<std::string>& symbols) {
  visit(root, [&](const Expr& expr) { collect_names(expr->poly, Atom::Kind::Symbol, symbols); });
}

}  // namespace hdfg
