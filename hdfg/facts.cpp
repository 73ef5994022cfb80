#include "hdfg/facts.h"

#include <algorithm>
#include <unordered_set>

#include "hdfg/diagnostic.h"

namespace hdfg {
namespace {

using AtomKind = Atom::Kind;

/// `a op b` as a polynomial that is not negative. Not for `==` and `!=`.
Dim slack(Op op, const Dim& a, const Dim& b) {
  switch (op) {
    case Op::Less: return b - a - 1;
    case Op::LessEqual: return b - a;
    case Op::Greater: return a - b - 1;
    default: return a - b;
  }
}

Op negated(Op op) {
  switch (op) {
    case Op::Equal: return Op::NotEqual;
    case Op::NotEqual: return Op::Equal;
    case Op::Less: return Op::GreaterEqual;
    case Op::LessEqual: return Op::Greater;
    case Op::Greater: return Op::LessEqual;
    default: return Op::Less;
  }
}

/// The polynomial, if it is far enough from overflow that sums and differences of a few are exact.
std::optional<Dim> as_safe_dim(const Expr& expr) {
  constexpr int64_t kLimit = int64_t{1} << 56;
  const auto is_safe = [](int64_t value) { return value > -kLimit && value < kLimit; };
  std::optional<Dim> dim = as_dim(expr);
  if (dim && is_safe(dim->offset()) && std::ranges::all_of(dim->terms(), is_safe, &Monomial::coefficient))
    return dim;
  return std::nullopt;
}

/// Whether subtracting `fact` from `goal` cancels some of one of its terms.
bool helps(const Dim& fact, const Dim& goal) {
  return std::ranges::any_of(fact.terms(), [&](const Monomial& x) {
    return std::ranges::any_of(goal.terms(), [&](const Monomial& y) {
      return (x.coefficient > 0) == (y.coefficient > 0) &&
             std::includes(y.factors.begin(), y.factors.end(), x.factors.begin(), x.factors.end());
    });
  });
}

}  // namespace

/// Shows `goal >= 0` by replacing one atom after another, innermost first, with its worst bound, and by
/// subtracting multiples of what is assumed. Gives up after a fixed number of steps.
class Facts::Prover {
 public:
  explicit Prover(const Facts& facts) : facts_(facts) {}

  bool proves(const Dim& goal, int assumptions_left) {
    if (goal.is_constant()) return goal.offset() >= 0;
    if (--fuel_ < 0) return false;
    if (is_sum_of_symbols(goal)) return true;
    const std::optional<Atom> atom = innermost_atom(goal);
    if (atom && eliminates(goal, *atom, assumptions_left)) return true;
    if (assumptions_left == 0) return false;
    return std::any_of(facts_.nonnegative_.rbegin(), facts_.nonnegative_.rend(), [&](const Dim& fact) {
      return applies(fact, goal, atom) && uses(goal, fact, assumptions_left - 1);
    });
  }

 private:
  static bool is_sum_of_symbols(const Dim& dim) {
    const auto is_symbol = [](const Atom& atom) { return atom.kind == AtomKind::Symbol; };
    return dim.offset() >= 0 && std::ranges::all_of(dim.terms(), [&](const Monomial& term) {
             return term.coefficient > 0 && std::ranges::all_of(term.factors, is_symbol);
           });
  }

  /// A fact is tried just before its atom goes, so that each order of the same steps is searched once.
  static bool applies(const Dim& fact, const Dim& goal, const std::optional<Atom>& atom) {
    return (atom ? mentions(fact, *atom) : !has_indices(fact)) && helps(fact, goal);
  }

  /// Orders atoms so that none is eliminated before one whose bounds or operands mention it.
  [[nodiscard]] std::pair<size_t, size_t> rank(const Atom& atom) const {
    if (atom.kind == AtomKind::Symbol) return {0, 0};
    if (atom.kind == AtomKind::Index) {
      return {std::ranges::find(facts_.indices_, atom.name, &Bounds::index) - facts_.indices_.begin() + 1, 0};
    }
    std::pair<size_t, size_t> inner{0, 0};
    for (const Dim* operand : {&atom.left, &atom.right}) {
      for (const Monomial& term : operand->terms()) {
        for (const Atom& factor : term.factors) inner = std::max(inner, rank(factor));
      }
    }
    return {inner.first, inner.second + 1};
  }

  [[nodiscard]] std::optional<Atom> innermost_atom(const Dim& goal) const {
    std::optional<Atom> best;
    for (const Monomial& term : goal.terms()) {
      for (const Atom& atom : term.factors) {
        if (atom.kind != AtomKind::Symbol && (!best || rank(atom) > rank(*best))) best = atom;
      }
    }
    return best;
  }

  bool uses(const Dim& goal, const Dim& fact, int left) {
    if (proves(goal - fact, left)) return true;
    // Scale the two so that a shared atom cancels.
    for (const Monomial& term : fact.terms()) {
      const std::optional<Linear> in_goal = linear_in(goal, term.factors.front());
      if (term.factors.size() != 1 || !in_goal || in_goal->slope == 0 || in_goal->slope == term.coefficient)
        continue;
      const int64_t sign = term.coefficient > 0 ? 1 : -1;
      const Dim multiple = in_goal->slope * sign;
      if (proves(multiple, left) && proves_scaled(goal, Dim(term.coefficient) * sign, -multiple * fact, left))
        return true;
    }
    return false;
  }

  /// For whole numbers and a positive scale, `scale * goal > -scale` is enough. `change` is not positive.
  bool proves_scaled(const Dim& goal, const Dim& scale, const Dim& change, int left) {
    return proves(goal * scale + change + scale - 1, left);
  }

  bool eliminates(const Dim& goal, const Atom& atom, int left) {
    const std::optional<Linear> parts = linear_in(goal, atom);
    if (!parts) return false;
    const bool rises = proves(parts->slope, left);
    if (!rises && !proves(-parts->slope, left)) return false;
    const auto holds_at = [&](const Dim& bound) { return proves(parts->slope * bound + parts->rest, left); };
    switch (atom.kind) {
      case AtomKind::Index: {
        const auto bounds = std::ranges::find(facts_.indices_, atom.name, &Bounds::index);
        if (bounds == facts_.indices_.end()) return false;
        const std::optional<Dim>& worst = rises ? bounds->least : bounds->greatest;
        return worst && holds_at(*worst);
      }
      case AtomKind::FloorDiv: return eliminates_quotient(goal, atom, *parts, rises, left);
      case AtomKind::Mod:
        if (rises) return holds_at(0) && proves(atom.right, left);
        return (holds_at(atom.right - 1) && proves(atom.right - 1, left)) ||
               (holds_at(atom.left) && proves(atom.left, left) && proves(atom.right, left));
      default:
        if (rises == (atom.kind == AtomKind::Min)) return holds_at(atom.left) && holds_at(atom.right);
        return holds_at(atom.left) || holds_at(atom.right);
    }
  }

  bool eliminates_quotient(const Dim& goal, const Atom& atom, const Linear& parts, bool rises, int left) {
    const Dim& divisor = atom.right;
    if (rises && proves(parts.rest, left) && proves(atom.left, left) && proves(divisor, left)) return true;
    if (!proves(divisor - 1, left)) return false;
    // The quotient of an index is at its worst where the index is. Below, the rounding would be lost.
    if (const Atom* index = atom.left.as_atom(); index != nullptr && index->kind == AtomKind::Index) {
      const auto bounds = std::ranges::find(facts_.indices_, index->name, &Bounds::index);
      const bool is_fixed = bounds != facts_.indices_.end() && !rises && bounds->greatest &&
                            bounds->greatest->is_constant() && divisor.is_constant();
      if (is_fixed && proves(parts.slope * floor_div(*bounds->greatest, divisor) + parts.rest, left))
        return true;
    }
    // The worst that `divisor * atom` can be.
    const Dim worst = rises ? atom.left - divisor + 1 : atom.left;
    if (const std::optional<Dim> slope = exact_div(parts.slope, divisor))
      return proves(*slope * worst + parts.rest, left);
    return proves_scaled(goal, divisor, parts.slope * (worst - divisor * Dim(atom)), left);
  }

  const Facts& facts_;
  int fuel_ = 400;
};

void Facts::enter(const Range& range) {
  const auto is_stale = [&](const Dim& dim) { return mentions_index(dim, range.index); };
  std::erase_if(indices_, [&](const Bounds& bounds) { return bounds.index == range.index; });
  std::erase_if(nonnegative_, is_stale);
  Bounds entered{range.index, as_safe_dim(range.begin), as_safe_dim(range.end)};
  // A range that is entered does not end at its beginning, so `max(n, begin)` is `n`.
  const Atom* end = entered.greatest ? entered.greatest->as_atom() : nullptr;
  if (end != nullptr && end->kind == AtomKind::Max && entered.least == end->right)
    entered.greatest = Dim(end->left);
  if (entered.greatest) entered.greatest = *entered.greatest - 1;
  indices_.push_back(std::move(entered));
  for (Bounds& bounds : indices_) {
    if (bounds.least && is_stale(*bounds.least)) bounds.least.reset();
    if (bounds.greatest && is_stale(*bounds.greatest)) bounds.greatest.reset();
  }
  const Bounds& bounds = indices_.back();
  if (!bounds.least || !bounds.greatest) return;
  const Dim span = *bounds.greatest - *bounds.least;
  if (!span.is_constant()) nonnegative_.push_back(span);
}

void Facts::assume(const Expr& condition, bool value) {
  if (condition->op == Op::Not) return assume(condition->args[0], !value);
  if (condition->op == (value ? Op::And : Op::Or) || condition->op == (value ? Op::BitAnd : Op::BitOr)) {
    assume(condition->args[0], value);
    assume(condition->args[1], value);
  }
  if (!is_comparison(condition->op)) return;
  const std::optional<Dim> a = as_safe_dim(condition->args[0]);
  const std::optional<Dim> b = as_safe_dim(condition->args[1]);
  if (!a || !b) return;
  const Op op = value ? condition->op : negated(condition->op);
  if (op != Op::Equal && op != Op::NotEqual) return nonnegative_.push_back(slack(op, *a, *b));
  for (const Dim& difference : {*a - *b, *b - *a}) {
    if (op == Op::Equal) {
      nonnegative_.push_back(difference);
    } else if (proves_nonnegative(difference)) {
      nonnegative_.push_back(difference - 1);
    }
  }
}

bool Facts::proves_nonnegative(const Dim& dim) const {
  constexpr int kMostAssumptions = 4;
  try {
    return Prover(*this).proves(dim, 0) || Prover(*this).proves(dim, 1) ||
           Prover(*this).proves(dim, kMostAssumptions);
  } catch (const Error&) {
    return false;  // A step of the proof overflowed.
  }
}

bool Facts::proves_bound(const Expr& value, const Dim& bound, bool from_above) const {
  const auto holds_for = [&](const Dim& dim) {
    return proves_nonnegative(from_above ? bound - dim : dim - bound);
  };
  const auto holds_for_arg = [&](size_t n) { return proves_bound(value->args[n], bound, from_above); };
  if (const std::optional<Dim> dim = as_safe_dim(value)) return holds_for(*dim);
  const std::optional<Dim> right = value->args.size() == 2 ? as_safe_dim(value->args[1]) : std::nullopt;
  switch (value->op) {
    case Op::Cast: {
      const DType from = value->args[0]->type;
      return is_discrete(from) && info(from).bits < 64 &&
             holds_for((from_above ? highest(from) : lowest(from)).integer);
    }
    case Op::BitAnd: return right && proves_nonnegative(*right) && holds_for(from_above ? *right : Dim(0));
    case Op::Mod:
      return right && proves_nonnegative(*right - 1) && holds_for(from_above ? *right - 1 : Dim(0));
    case Op::Min:
      return from_above ? holds_for_arg(0) || holds_for_arg(1) : holds_for_arg(0) && holds_for_arg(1);
    case Op::Max:
      return from_above ? holds_for_arg(0) && holds_for_arg(1) : holds_for_arg(0) || holds_for_arg(1);
    case Op::Select:
    case Op::Pick:
      for (size_t n = 1; n < value->args.size(); ++n) {
        Facts branch = *this;
        if (value->op == Op::Select) branch.assume(value->args[0], n == 1);
        if (!branch.proves_bound(value->args[n], bound, from_above)) return false;
      }
      return true;
    default: return false;
  }
}

bool Facts::proves_within(const Expr& subscript, const Dim& size) const {
  // Nearly every subscript is an index that runs along its whole axis.
  if (const std::string* index = as_index(subscript)) {
    const auto bounds = std::ranges::find(indices_, *index, &Bounds::index);
    if (bounds != indices_.end() && bounds->least == Dim(0) && bounds->greatest == size - 1) return true;
  }
  return proves_bound(subscript, 0, false) && proves_bound(subscript, size - 1, true);
}

std::optional<bool> Facts::decide(const Expr& condition) const {
  const Op op = condition->op;
  if (op == Op::Not) {
    const std::optional<bool> inner = decide(condition->args[0]);
    return inner ? std::optional<bool>(!*inner) : std::nullopt;
  }
  if (op == Op::And || op == Op::Or) {
    const bool decisive = op == Op::Or;
    const std::optional<bool> left = decide(condition->args[0]);
    if (left == decisive) return decisive;
    const std::optional<bool> right = decide(condition->args[1]);
    return left || right == decisive ? right : std::nullopt;
  }
  if (!is_comparison(op)) return as_bool(condition);
  const std::optional<Dim> a = as_safe_dim(condition->args[0]);
  const std::optional<Dim> b = as_safe_dim(condition->args[1]);
  if (!a || !b) return std::nullopt;
  const auto follows = [&](Op order) { return proves_nonnegative(slack(order, *a, *b)); };
  if (op == Op::Equal || op == Op::NotEqual) {
    if (follows(Op::Less) || follows(Op::Greater)) return op == Op::NotEqual;
    if (follows(Op::LessEqual) && follows(Op::GreaterEqual)) return op == Op::Equal;
    return std::nullopt;
  }
  if (follows(op)) return true;
  return follows(negated(op)) ? std::optional<bool>(false) : std::nullopt;
}

Dim Facts::simplify(const Dim& dim) const {
  return substitute(dim, [&](const Atom& atom) -> std::optional<Dim> {
    if (atom.is_name()) return std::nullopt;
    if (atom.kind == AtomKind::Min || atom.kind == AtomKind::Max) {
      const bool is_min = atom.kind == AtomKind::Min;
      if (proves_nonnegative(atom.right - atom.left)) return is_min ? atom.left : atom.right;
      if (proves_nonnegative(atom.left - atom.right)) return is_min ? atom.right : atom.left;
      return std::nullopt;
    }
    Dim whole = 0;
    for (const Monomial& term : atom.left.terms()) {
      whole = whole + exact_div(Dim::sum({term}, 0), atom.right).value_or(0);
    }
    const Dim near = whole + (atom.right.is_constant() ? floor_div(atom.left.offset(), atom.right) : 0);
    for (const Dim& quotient : {near, near + 1, near - 1}) {
      const Dim rest = atom.left - quotient * atom.right;
      if (proves_within(poly(rest), atom.right)) return atom.kind == AtomKind::Mod ? rest : quotient;
    }
    return std::nullopt;
  });
}

void visit_accesses(const Expr& root, const Facts& facts,
                    const std::function<void(const Expr&, const Facts&)>& visitor) {
  std::unordered_set<const Expr::Node*> seen;
  const auto under = [&](const Expr& expr, const Expr& condition, bool value) {
    Facts inner = facts;
    inner.assume(condition, value);
    visit_accesses(expr, inner, visitor);
  };
  const auto step = [&](const auto& self, const Expr& expr) -> void {
    if (!seen.insert(expr.id()).second) return;
    const std::vector<Expr>& args = expr->args;
    if (expr->op == Op::Read || expr->op == Op::Pick) visitor(expr, facts);
    if (expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or) {
      self(self, args[0]);
      under(args[1], args[0], expr->op != Op::Or);
      if (expr->op == Op::Select) under(args[2], args[0], false);
    } else if (expr->op == Op::Reduce) {
      Facts inner = facts;
      for (const Range& range : ranges_of(expr)) {
        visit_accesses(range.begin, inner, visitor);
        visit_accesses(range.end, inner, visitor);
        inner.enter(range);
      }
      visit_accesses(filter_of(expr), inner, visitor);
      inner.assume(filter_of(expr));
      visit_accesses(body_of(expr), inner, visitor);
    } else {
      for (const Expr& arg : args) self(self, arg);
    }
  };
  step(step, root);
}

}  // namespace hdfg
