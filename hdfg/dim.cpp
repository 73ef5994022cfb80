#include "hdfg/dim.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "hdfg/arithmetic.h"
#include "hdfg/diagnostic.h"
#include "hdfg/names.h"

namespace hdfg {
namespace {

using AtomKind = Atom::Kind;

constexpr size_t kMaxTerms = 4096;
constexpr size_t kMaxDegree = 64;

[[noreturn]] void overflow() { throw Error({}, "a size or subscript does not fit in 64 bits"); }

int64_t checked_add(int64_t a, int64_t b) {
  if (__builtin_add_overflow(a, b, &a)) overflow();
  return a;
}

int64_t checked_mul(int64_t a, int64_t b) {
  if (__builtin_mul_overflow(a, b, &a)) overflow();
  return a;
}

int64_t integer(Op op, int64_t a, int64_t b) { return evaluate_integer(op, DType::I64, a, b); }

/// Whether the form alone shows it: symbols are never negative.
bool is_nonnegative(const Dim& dim) {
  const auto nonnegative_atom = [](const Atom& atom) {
    switch (atom.kind) {
      case AtomKind::Index: return false;
      case AtomKind::Symbol: return true;
      case AtomKind::Mod: return is_nonnegative(atom.right);
      case AtomKind::Max: return is_nonnegative(atom.left) || is_nonnegative(atom.right);
      default: return is_nonnegative(atom.left) && is_nonnegative(atom.right);
    }
  };
  return dim.offset() >= 0 && std::ranges::all_of(dim.terms(), [&](const Monomial& term) {
           return term.coefficient > 0 && std::ranges::all_of(term.factors, nonnegative_atom);
         });
}

/// `dim == divisor * whole + rest`, where `whole` takes the terms that a positive divisor divides.
struct Division {
  Dim whole;
  Dim rest;
};

Division split(const Dim& dim, int64_t divisor) {
  std::vector<Monomial> whole;
  std::vector<Monomial> rest;
  for (const Monomial& term : dim.terms()) {
    if (term.coefficient % divisor == 0) {
      whole.push_back({term.factors, term.coefficient / divisor});
    } else {
      rest.push_back(term);
    }
  }
  return {Dim::sum(std::move(whole), integer(Op::FloorDiv, dim.offset(), divisor)),
          Dim::sum(std::move(rest), integer(Op::Mod, dim.offset(), divisor))};
}

/// A bound on the magnitude of their sum, given kMaxRunTimeSize. An index has none.
double reach_of(std::span<const Monomial> terms) {
  const auto of_dim = [](const Dim& dim) {
    return std::abs(static_cast<double>(dim.offset())) + reach_of(dim.terms());
  };
  const auto of_atom = [&](const Atom& atom) {
    if (atom.is_name())
      return atom.kind == AtomKind::Symbol ? double{kMaxRunTimeSize}
                                           : std::numeric_limits<double>::infinity();
    return std::max({of_dim(atom.left), of_dim(atom.right), 1.0});
  };
  double total = 0;
  for (const Monomial& term : terms) {
    double reach = std::abs(static_cast<double>(term.coefficient));
    for (const Atom& atom : term.factors) reach *= of_atom(atom);
    total += reach;
  }
  return total;
}

/// Whether the constant terms alone say which is greater, as where one is the 2^63 - 1 that stands for "no
/// end".
bool are_far_apart(const Dim& a, const Dim& b) {
  constexpr double kFar = 0x1p59;
  return std::abs(static_cast<double>(a.offset()) - static_cast<double>(b.offset())) >= kFar &&
         reach_of(a.terms()) + reach_of(b.terms()) < kFar;
}

Dim extreme(AtomKind kind, const Dim& a, const Dim& b) {
  const bool is_min = kind == AtomKind::Min;
  if (a.is_constant() && b.is_constant()) return integer(is_min ? Op::Min : Op::Max, a.offset(), b.offset());
  if (are_far_apart(a, b)) return (a.offset() > b.offset()) == is_min ? b : a;
  if (is_nonnegative(b - a)) return is_min ? a : b;
  if (is_nonnegative(a - b)) return is_min ? b : a;
  return a < b ? Dim(Atom{kind, {}, b, a}) : Dim(Atom{kind, {}, a, b});
}

bool any_atom(const Dim& dim, const auto& test) {
  for (const Monomial& term : dim.terms()) {
    for (const Atom& atom : term.factors) {
      if (test(atom) || any_atom(atom.left, test) || any_atom(atom.right, test)) return true;
    }
  }
  return false;
}

/// The term of the highest degree; among those, the last.
Dim leading_term(const Dim& dim) {
  const Monomial* leader = nullptr;
  for (const Monomial& term : dim.terms()) {
    if (leader == nullptr || term.factors.size() >= leader->factors.size()) leader = &term;
  }
  return leader != nullptr ? Dim::sum({*leader}, 0) : dim;
}

std::optional<Dim> long_division(Dim rest, const Dim& divisor) {
  const Dim leader = leading_term(divisor);
  Dim quotient = 0;
  while (rest != 0) {
    const std::optional<Dim> step = exact_div(leading_term(rest), leader);
    if (!step) return std::nullopt;
    quotient = quotient + *step;
    rest = rest - *step * divisor;
  }
  return quotient;
}

/// What `substitute` makes of an atom, unless that is the atom itself.
std::optional<Dim> replacement_of(const Atom& atom,
                                  const std::function<std::optional<Dim>(const Atom&)>& rule) {
  if (atom.is_name()) return rule(atom);
  const Atom rebuilt{atom.kind, {}, substitute(atom.left, rule), substitute(atom.right, rule)};
  if (std::optional<Dim> replacement = rule(rebuilt)) return replacement;
  if (rebuilt == atom) return std::nullopt;
  return combine(atom.kind, rebuilt.left, rebuilt.right);
}

using Spell = std::function<std::string(const Atom&)>;

std::string to_string(const Atom& atom, const Spell& spell) {
  if (atom.is_name()) return spell ? spell(atom) : quote_name(atom.name);
  const std::string left = to_string(atom.left, spell);
  const std::string right = to_string(atom.right, spell);
  if (atom.kind == AtomKind::Min || atom.kind == AtomKind::Max) {
    return fmt::format("{}({}, {})", atom.kind == AtomKind::Min ? "min" : "max", left, right);
  }
  const auto operand = [](const Dim& dim, const std::string& text) {
    const bool is_simple = dim.as_atom() != nullptr ? dim.as_atom()->is_name() : dim.is_constant();
    return is_simple ? text : "(" + text + ")";
  };
  return fmt::format("{} {} {}", operand(atom.left, left), atom.kind == AtomKind::Mod ? "%" : "//",
                     operand(atom.right, right));
}

std::string magnitude(int64_t value) {
  return std::to_string(value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value));
}

/// The term without its sign. `is_negated` says that a unary minus will stand before it.
std::string to_string(const Monomial& term, bool is_negated, const Spell& spell) {
  std::string text = term.coefficient == 1 || term.coefficient == -1 ? "" : magnitude(term.coefficient);
  const bool stands_alone = text.empty() && term.factors.size() == 1 && !is_negated;
  for (const Atom& atom : term.factors) {
    const bool divides = atom.kind == AtomKind::FloorDiv || atom.kind == AtomKind::Mod;
    if (!text.empty()) text += " * ";
    text += divides && !stands_alone ? "(" + to_string(atom, spell) + ")" : to_string(atom, spell);
  }
  return text;
}

}  // namespace

Dim::Dim(Atom atom) {
  // An operand that is used twice at each level would make every later walk take exponential time.
  size_t atoms = 0;
  const auto is_one_too_many = [&](const Atom&) { return ++atoms > kMaxTerms; };
  if (any_atom(atom.left, is_one_too_many) || any_atom(atom.right, is_one_too_many)) {
    throw Error({}, "a size has grown to more than {} operations on symbols; fix them with --dim", kMaxTerms);
  }
  terms_ = std::make_shared<std::vector<Monomial>>(1, Monomial{{std::move(atom)}, 1});
}

Dim Dim::symbol(std::string name) { return Dim(Atom{AtomKind::Symbol, std::move(name)}); }

Dim Dim::index(std::string name) { return Dim(Atom{AtomKind::Index, std::move(name)}); }

std::optional<int64_t> Dim::constant() const {
  return is_constant() ? std::optional<int64_t>(offset_) : std::nullopt;
}

std::span<const Monomial> Dim::terms() const {
  return terms_ ? std::span<const Monomial>(*terms_) : std::span<const Monomial>();
}

const Atom* Dim::as_atom() const {
  if (offset_ != 0 || terms().size() != 1) return nullptr;
  const Monomial& term = terms().front();
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors.data() : nullptr;
}

Dim Dim::sum(std::vector<Monomial> terms, int64_t offset) {
  if (!std::ranges::is_sorted(terms, {}, &Monomial::factors))
    std::ranges::sort(terms, {}, &Monomial::factors);
  for (size_t n = 1; n < terms.size(); ++n) {
    if (terms[n - 1].factors != terms[n].factors) continue;
    terms[n].coefficient = checked_add(terms[n].coefficient, std::exchange(terms[n - 1].coefficient, 0));
  }
  std::erase_if(terms, [](const Monomial& term) { return term.coefficient == 0; });
  Dim result(offset);
  if (!terms.empty()) result.terms_ = std::make_shared<std::vector<Monomial>>(std::move(terms));
  return result;
}

Dim operator+(const Dim& a, const Dim& b) {
  const int64_t offset = checked_add(a.offset_, b.offset_);
  if (a.is_constant() || b.is_constant()) {
    Dim result = a.is_constant() ? b : a;
    result.offset_ = offset;
    return result;
  }
  std::vector<Monomial> terms;
  terms.reserve(a.terms_->size() + b.terms_->size());
  std::ranges::merge(*a.terms_, *b.terms_, std::back_inserter(terms), {}, &Monomial::factors,
                     &Monomial::factors);
  return Dim::sum(std::move(terms), offset);
}

Dim operator*(const Dim& a, const Dim& b) {
  if (a.is_constant() && a.offset_ == 1) return b;
  if (b.is_constant() && b.offset_ == 1) return a;
  if (a.is_constant() && b.is_constant()) return checked_mul(a.offset_, b.offset_);
  std::vector<Monomial> terms;
  for (const Monomial& x : a.terms()) {
    if (b.offset_ != 0) terms.push_back({x.factors, checked_mul(x.coefficient, b.offset_)});
    for (const Monomial& y : b.terms()) {
      if (terms.size() > kMaxTerms || x.factors.size() + y.factors.size() > kMaxDegree) {
        throw Error({}, "a size or subscript has more than {} terms or {} factors", kMaxTerms, kMaxDegree);
      }
      terms.push_back({{}, checked_mul(x.coefficient, y.coefficient)});
      std::merge(x.factors.begin(), x.factors.end(), y.factors.begin(), y.factors.end(),
                 std::back_inserter(terms.back().factors));
    }
  }
  for (const Monomial& y : b.terms()) {
    if (a.offset_ != 0) terms.push_back({y.factors, checked_mul(y.coefficient, a.offset_)});
  }
  return Dim::sum(std::move(terms), checked_mul(a.offset_, b.offset_));
}

std::strong_ordering operator<=>(const Dim& a, const Dim& b) {
  if (a.terms_ != b.terms_) {
    if (const auto order = a.terms().size() <=> b.terms().size(); order != 0) return order;
    for (size_t n = 0; n < a.terms().size(); ++n) {
      if (const auto order = a.terms()[n].factors <=> b.terms()[n].factors; order != 0) return order;
      if (const auto order = a.terms()[n].coefficient <=> b.terms()[n].coefficient; order != 0) return order;
    }
  }
  return a.offset_ <=> b.offset_;
}

Dim floor_div(const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant()) return integer(Op::FloorDiv, a.offset(), b.offset());
  if (a == 0 || b == 0) return 0;
  if (!b.is_constant()) return Dim(Atom{AtomKind::FloorDiv, {}, a, b});
  if (b.offset() < 0) return floor_div(-a, -b);
  const Division parts = split(a, b.offset());
  if (parts.rest.is_constant()) return parts.whole;
  int64_t common = b.offset();
  for (const Monomial& term : parts.rest.terms()) common = std::gcd(common, term.coefficient % b.offset());
  if (common > 1) return parts.whole + floor_div(split(parts.rest, common).whole, b.offset() / common);
  // (x // m + c) // n is (x + c * m) // (m * n), so that repeated halving has one form.
  const Dim bare = parts.rest - parts.rest.offset();
  const Atom* inner = bare.as_atom();
  if (inner != nullptr && inner->kind == AtomKind::FloorDiv && inner->right.is_constant()) {
    return parts.whole + floor_div(inner->left + inner->right * parts.rest.offset(), inner->right * b);
  }
  return parts.whole + Dim(Atom{AtomKind::FloorDiv, {}, parts.rest, b});
}

Dim mod(const Dim& a, const Dim& b) {
  if (a.is_constant() && b.is_constant()) return integer(Op::Mod, a.offset(), b.offset());
  if (b == 0 || exact_div(a, b)) return 0;
  if (!b.is_constant()) return Dim(Atom{AtomKind::Mod, {}, a, b});
  if (b.offset() < 0) return -mod(-a, -b);
  const Dim rest = split(a, b.offset()).rest;
  return rest.is_constant() ? rest : Dim(Atom{AtomKind::Mod, {}, rest, b});
}

Dim min(const Dim& a, const Dim& b) { return extreme(AtomKind::Min, a, b); }

Dim max(const Dim& a, const Dim& b) { return extreme(AtomKind::Max, a, b); }

Dim combine(AtomKind kind, const Dim& a, const Dim& b) {
  if (kind == AtomKind::FloorDiv) return floor_div(a, b);
  return kind == AtomKind::Mod ? mod(a, b) : extreme(kind, a, b);
}

std::optional<Dim> exact_div(const Dim& a, const Dim& b) {
  if (b == 0) return std::nullopt;
  if (a == b) return 1;
  if (b == -1) return -a;
  if (b.terms().size() + (b.offset() != 0 ? 1 : 0) != 1) return long_division(a, b);
  const Monomial divisor = b.is_constant() ? Monomial{{}, b.offset()} : b.terms().front();
  if (a.offset() != 0 && (!b.is_constant() || a.offset() % b.offset() != 0)) return std::nullopt;
  Dim quotient = b.is_constant() ? a.offset() / b.offset() : 0;
  for (const Monomial& term : a.terms()) {
    if (integer(Op::Mod, term.coefficient, divisor.coefficient) != 0 ||
        !std::includes(term.factors.begin(), term.factors.end(), divisor.factors.begin(),
                       divisor.factors.end())) {
      return std::nullopt;
    }
    Monomial left{{}, integer(Op::FloorDiv, term.coefficient, divisor.coefficient)};
    std::set_difference(term.factors.begin(), term.factors.end(), divisor.factors.begin(),
                        divisor.factors.end(), std::back_inserter(left.factors));
    quotient = quotient + (left.factors.empty() ? Dim(left.coefficient) : Dim::sum({left}, 0));
  }
  return quotient;
}

Dim product(std::span<const Dim> factors) {
  return std::accumulate(factors.begin(), factors.end(), Dim(1), std::multiplies<>());
}

Dim substitute(const Dim& dim, const std::function<std::optional<Dim>(const Atom&)>& rule) {
  // Most terms stay as they are, and those cost no arithmetic.
  std::vector<const Monomial*> kept;
  Dim changed = 0;
  for (const Monomial& term : dim.terms()) {
    std::optional<Dim> value;
    for (auto atom = term.factors.begin(); atom != term.factors.end(); ++atom) {
      const std::optional<Dim> replacement = replacement_of(*atom, rule);
      if (replacement && !value) {
        value = atom == term.factors.begin()
                    ? Dim(term.coefficient)
                    : Dim::sum({{{term.factors.begin(), atom}, term.coefficient}}, 0);
      }
      if (value) value = *value * (replacement ? *replacement : Dim(*atom));
    }
    if (value) changed = changed + *value;
    if (!value) kept.push_back(&term);
  }
  if (kept.size() == dim.terms().size()) return dim;
  std::vector<Monomial> terms;
  terms.reserve(kept.size());
  for (const Monomial* term : kept) terms.push_back(*term);
  return Dim::sum(std::move(terms), dim.offset()) + changed;
}

namespace {

template <class Values>
Dim substitute_names(const Dim& dim, AtomKind kind, const Values& values) {
  const auto is_named = [&](const Atom& atom) { return atom.kind == kind && values.contains(atom.name); };
  if (!any_atom(dim, is_named)) return dim;
  return substitute(dim, [&](const Atom& atom) {
    return is_named(atom) ? std::optional<Dim>(values.at(atom.name)) : std::nullopt;
  });
}

}  // namespace

Dim substitute_indices(const Dim& dim, const std::map<std::string, Dim>& indices) {
  return substitute_names(dim, AtomKind::Index, indices);
}

Dim substitute_symbols(const Dim& dim, const SymbolValues& symbols) {
  return substitute_names(dim, AtomKind::Symbol, symbols);
}

void collect_names(const Dim& dim, AtomKind kind, std::set<std::string>& names) {
  any_atom(dim, [&](const Atom& atom) {
    if (atom.kind == kind) names.insert(atom.name);
    return false;
  });
}

bool mentions(const Dim& dim, const Atom& atom) {
  return any_atom(dim, [&](const Atom& other) { return other == atom; });
}

bool mentions_index(const Dim& dim, const std::string& index) {
  return any_atom(dim, [&](const Atom& atom) { return atom.kind == AtomKind::Index && atom.name == index; });
}

bool has_indices(const Dim& dim) {
  return any_atom(dim, [](const Atom& atom) { return atom.kind == AtomKind::Index; });
}

std::optional<Linear> linear_in(const Dim& dim, const Atom& atom) {
  std::vector<Monomial> slope;
  std::vector<Monomial> rest;
  int64_t constant_slope = 0;
  for (Monomial term : dim.terms()) {
    const auto found = std::ranges::find(term.factors, atom);
    if (found == term.factors.end()) {
      rest.push_back(std::move(term));
    } else if (term.factors.size() == 1) {
      constant_slope = term.coefficient;
    } else {
      term.factors.erase(found);
      slope.push_back(std::move(term));
    }
  }
  Linear parts{Dim::sum(std::move(slope), constant_slope), Dim::sum(std::move(rest), dim.offset())};
  if (mentions(parts.slope, atom) || mentions(parts.rest, atom)) return std::nullopt;
  return parts;
}

std::optional<Linear> linear_in_index(const Dim& dim, const std::string& index) {
  return linear_in(dim, Atom{AtomKind::Index, index});
}

std::optional<std::vector<int64_t>> constant_sizes(const Shape& shape) {
  std::vector<int64_t> sizes;
  for (const Dim& size : shape) {
    if (!size.is_constant()) return std::nullopt;
    sizes.push_back(size.offset());
  }
  return sizes;
}

std::string to_string(const Dim& dim, const Spell& spell) {
  if (dim.is_constant()) return std::to_string(dim.offset());
  std::string text;
  for (const Monomial& term : dim.terms()) {
    if (term.coefficient > 0) text += (text.empty() ? "" : " + ") + to_string(term, false, spell);
  }
  const bool offset_leads = text.empty() && dim.offset() > 0;
  if (offset_leads) text = magnitude(dim.offset());
  for (const Monomial& term : dim.terms()) {
    if (term.coefficient < 0) text += (text.empty() ? "-" : " - ") + to_string(term, text.empty(), spell);
  }
  if (dim.offset() != 0 && !offset_leads)
    text += (dim.offset() > 0 ? " + " : " - ") + magnitude(dim.offset());
  return text;
}

std::string to_string(const Shape& shape) {
  std::string text;
  for (const Dim& size : shape) text += (text.empty() ? "" : ", ") + to_string(size);
  return "[" + text + "]";
}

}  // namespace hdfg
