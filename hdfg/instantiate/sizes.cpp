#include "hdfg/instantiate/sizes.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "hdfg/diagnostic.h"

namespace hdfg::instantiation {
namespace {

bool holds_sizes(DType type) { return type == DType::I32 || type == DType::I64; }

/// As opposed to a hash, say, which is cast to `i32` in order to wrap.
bool is_size(const Dim& dim) {
  constexpr int64_t kSmall = int64_t{1} << 16;
  const auto is_modest = [](int64_t factor) { return factor > -kSmall && factor < kSmall; };
  return !has_indices(dim) && std::ranges::all_of(dim.terms(), is_modest, &Monomial::coefficient);
}

/// 1 where a condition on sizes holds, else 0.
std::optional<Dim> indicator(const Expr& condition) {
  const auto part = is_comparison(condition->op) ? as_size : indicator;
  if (condition->op != Op::Not && condition->op != Op::And && condition->op != Op::Or &&
      !is_comparison(condition->op))
    return std::nullopt;
  const std::optional<Dim> a = part(condition->args.front());
  const std::optional<Dim> b = a && condition->args.size() == 2 ? part(condition->args.back()) : a;
  if (!a || !b || (is_comparison(condition->op) && !holds_sizes(condition->args[0]->type)))
    return std::nullopt;
  const auto is_positive = [](const Dim& dim) { return min(max(dim, 0), 1); };
  switch (condition->op) {
    case Op::Not: return 1 - *a;
    case Op::And: return min(*a, *b);
    case Op::Or: return max(*a, *b);
    case Op::Less: return is_positive(*b - *a);
    case Op::LessEqual: return is_positive(*b - *a + 1);
    case Op::Greater: return is_positive(*a - *b);
    case Op::GreaterEqual: return is_positive(*a - *b + 1);
    case Op::NotEqual: return min(max(*a - *b, *b - *a), 1);
    default: return 1 - min(max(*a - *b, *b - *a), 1);
  }
}

std::optional<Dim> chosen_size(const Expr& choice) {
  const std::optional<Dim> holds = indicator(choice->args[0]);
  const std::optional<Dim> then = holds ? as_size(choice->args[1]) : std::nullopt;
  const std::optional<Dim> otherwise = then ? as_size(choice->args[2]) : std::nullopt;
  return otherwise ? std::optional<Dim>(*otherwise + *holds * (*then - *otherwise)) : std::nullopt;
}

/// A float that is a polynomial over a positive whole number.
struct Ratio {
  Dim above;
  int64_t below = 1;
};

/// The finest steps in which arithmetic on sizes is taken to stay exact.
constexpr int64_t kMaxDenominator = 256;

std::optional<Ratio> constant_ratio(double value) {
  constexpr double kExactInF32 = 1 << 24;
  for (int64_t below = 1; below <= kMaxDenominator; below *= 2) {
    const double above = value * static_cast<double>(below);
    if (above == std::floor(above) && std::abs(above) <= kExactInF32)
      return Ratio{static_cast<int64_t>(above), below};
  }
  return std::nullopt;
}

std::optional<Ratio> combine_ratios(Op op, const Ratio& a, const Ratio& b) {
  const int64_t below = std::max(a.below, b.below);  // Both are powers of two.
  const Dim left = a.above * (below / a.below);
  const Dim right = b.above * (below / b.below);
  switch (op) {
    case Op::Neg: return Ratio{-left, below};
    case Op::Add: return Ratio{left + right, below};
    case Op::Sub: return Ratio{left - right, below};
    case Op::Min: return Ratio{min(left, right), below};
    case Op::Max: return Ratio{max(left, right), below};
    case Op::Mul: return Ratio{a.above * b.above, a.below * b.below};
    case Op::Div:
      if (!b.above.is_constant() || b.above == 0) return std::nullopt;
      return Ratio{a.above * (b.above.offset() > 0 ? b.below : -b.below),
                   a.below * std::abs(b.above.offset())};
    default: return std::nullopt;
  }
}

/// A float that one rounding separates from its ratio, so that its whole part is the ratio's.
std::optional<Ratio> as_ratio(const Expr& expr);

/// A float that is its ratio, with no rounding.
std::optional<Ratio> as_exact_ratio(const Expr& expr) {
  std::optional<Ratio> ratio = as_ratio(expr);
  const bool is_exact =
      ratio && ratio->below <= kMaxDenominator && std::has_single_bit(static_cast<uint64_t>(ratio->below));
  return is_exact ? ratio : std::nullopt;
}

std::optional<Ratio> as_ratio(const Expr& expr) {
  if (holds_sizes(expr->type)) {
    const std::optional<Dim> size = as_size(expr);
    return size && is_size(*size) ? std::optional(Ratio{*size}) : std::nullopt;
  }
  if (expr->type != DType::F32 && expr->type != DType::F64) return std::nullopt;
  if (expr->op == Op::Const) return constant_ratio(expr->value.real);
  if (expr->args.empty() || expr->args.size() > 2 || expr->op == Op::Read || expr->op == Op::Pick)
    return std::nullopt;
  if (expr->op == Op::Floor || expr->op == Op::Ceil) {
    const std::optional<Ratio> a = as_ratio(expr->args[0]);
    if (!a) return std::nullopt;
    return Ratio{floor_div(a->above + (expr->op == Op::Ceil ? a->below - 1 : 0), a->below)};
  }
  std::optional<Ratio> a = as_exact_ratio(expr->args.front());
  if (!a || expr->op == Op::Cast) return a;
  const std::optional<Ratio> b = expr->args.size() == 2 ? as_exact_ratio(expr->args.back()) : a;
  return b ? combine_ratios(expr->op, *a, *b) : std::nullopt;
}

std::optional<Dim> truncated_size(const Expr& number) {
  const std::optional<Ratio> ratio = as_ratio(number);
  if (!ratio || !is_size(ratio->above)) return std::nullopt;
  if (ratio->below == 1 || Facts().proves_nonnegative(ratio->above))
    return floor_div(ratio->above, ratio->below);
  return floor_div(max(ratio->above, 0), ratio->below) - floor_div(max(-ratio->above, 0), ratio->below);
}

/// One step of `settle_sizes`, on an expression whose operands have had theirs.
Expr settle_size(const Expr& expr, const Facts& facts) {
  // An open choice says more as it is written than as a polynomial.
  if (holds_sizes(expr->type) && expr->op != Op::Const && expr->op != Op::Select) {
    const std::optional<Dim> size = as_size(expr);
    return size ? cast(expr->type, poly(facts.simplify(*size))) : expr;
  }
  const bool is_test = expr->op == Op::Cast && expr->type == DType::Bool;
  if (!is_test && !is_comparison(expr->op)) return expr;
  const std::optional<Ratio> a = as_exact_ratio(expr->args.front());
  const std::optional<Ratio> b = is_test ? Ratio{0} : as_exact_ratio(expr->args.back());
  if (!a || !b) return expr;
  const Expr plain =
      apply(is_test ? Op::NotEqual : expr->op, {poly(a->above * b->below), poly(b->above * a->below)});
  const std::optional<bool> holds = facts.decide(plain);
  return holds ? boolean(*holds) : plain;
}

size_t count_names(const Dim& dim) {
  size_t count = 0;
  for (const Monomial& term : dim.terms()) {
    for (const Atom& atom : term.factors)
      count += atom.is_name() ? 1 : count_names(atom.left) + count_names(atom.right);
  }
  return count;
}

}  // namespace

std::optional<Dim> as_size(const Expr& expr) {
  if (std::optional<Dim> dim = as_dim(expr)) return dim;
  if (expr->op == Op::Const && is_discrete(expr->type)) return expr->value.integer;
  if (!holds_sizes(expr->type) || expr->args.empty() || expr->op == Op::Read) return std::nullopt;
  if (expr->op == Op::Select) return chosen_size(expr);
  if (expr->op == Op::Cast && expr->args[0]->type == DType::Bool) return indicator(expr->args[0]);
  if (expr->op == Op::Cast && is_float(expr->args[0]->type)) return truncated_size(expr->args[0]);
  std::optional<Dim> a = as_size(expr->args.front());
  const std::optional<Dim> b = a && expr->args.size() == 2 ? as_size(expr->args.back()) : a;
  if (!a || !b) return std::nullopt;
  if (expr->type == DType::I32 && expr->op == Op::Mul && !is_size(*a * *b)) return std::nullopt;
  switch (expr->op) {
    case Op::Cast: return expr->type == DType::I64 || is_size(*a) ? a : std::nullopt;
    case Op::Neg: return -*a;
    case Op::Abs: return max(*a, -*a);
    case Op::Sign: return min(max(*a, -1), 1);
    case Op::Add: return *a + *b;
    case Op::Sub: return *a - *b;
    case Op::Mul: return *a * *b;
    case Op::FloorDiv: return floor_div(*a, *b);
    case Op::Mod: return mod(*a, *b);
    case Op::Min: return min(*a, *b);
    case Op::Max: return max(*a, *b);
    default: return std::nullopt;
  }
}

Expr settle_sizes(const Expr& expr, const Facts& facts) {
  return rewrite(expr, [&](const Expr& part) {
    try {
      return settle_size(part, facts);
    } catch (const Error&) {
      return part;  // It wraps, where a polynomial overflows.
    }
  });
}

Dim cancel_remainders(const Dim& size) try {
  const Dim other = substitute(size, [](const Atom& atom) -> std::optional<Dim> {
    if (atom.kind != Atom::Kind::Mod || !atom.right.is_constant()) return std::nullopt;
    return atom.left - atom.right * floor_div(atom.left, atom.right);
  });
  return count_names(other) < count_names(size) ? other : size;
} catch (const Error&) {
  return size;  // The other form is past a limit.
}

Dim cancelled_div(Dim a, Dim b) {
  if (const std::optional<Dim> quotient = exact_div(a, b)) return *quotient;
  const std::vector<Atom> factors = b.is_constant() ? std::vector<Atom>() : b.terms().front().factors;
  for (const Atom& factor : factors) {
    const std::optional<Dim> above = exact_div(a, Dim(factor));
    const std::optional<Dim> below = exact_div(b, Dim(factor));
    if (!above || !below) continue;
    a = *above;
    b = *below;
  }
  return floor_div(a, b);
}

}  // namespace hdfg::instantiation
