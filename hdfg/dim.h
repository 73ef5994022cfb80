// Sizes and subscripts as canonical integer polynomials, so that equality is structural.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace hdfg {

struct Atom;
struct Monomial;

/// Sizes are simplified on the assumption that no symbol is larger.
inline constexpr int64_t kMaxRunTimeSize = int64_t{1} << 48;

/// A constant plus a sum of monomials. Immutable and cheap to copy; a constant allocates nothing.
/// Arithmetic that leaves 64 bits throws Error.
class Dim {
 public:
  Dim(int64_t value = 0) : offset_(value) {}  // NOLINT(google-explicit-constructor)
  explicit Dim(Atom atom);
  /// A run-time size of the top component. It is never negative, and means the same in every graph.
  static Dim symbol(std::string name);
  /// An index or a loop variable. An inner one hides an outer one of the same name, and never a symbol.
  static Dim index(std::string name);

  [[nodiscard]] bool is_constant() const { return !terms_; }
  [[nodiscard]] std::optional<int64_t> constant() const;
  /// The constant term, and the others in canonical order.
  [[nodiscard]] int64_t offset() const { return offset_; }
  [[nodiscard]] std::span<const Monomial> terms() const;
  /// The atom that this is and nothing more, or null.
  [[nodiscard]] const Atom* as_atom() const;

  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator*(const Dim& a, const Dim& b);
  friend Dim operator-(const Dim& a) { return a * -1; }
  friend Dim operator-(const Dim& a, const Dim& b) { return a + -b; }
  friend std::strong_ordering operator<=>(const Dim& a, const Dim& b);  ///< Structural, not numeric.
  friend bool operator==(const Dim& a, const Dim& b) { return (a <=> b) == 0; }

  /// Sorts and merges the terms.
  static Dim sum(std::vector<Monomial> terms, int64_t offset);

 private:
  int64_t offset_ = 0;
  std::shared_ptr<const std::vector<Monomial>> terms_;
};

/// What a polynomial cannot see into: a name, or an operation on two polynomials.
struct Atom {
  enum class Kind : uint8_t { Index, Symbol, FloorDiv, Mod, Min, Max };
  Kind kind;
  std::string name = {};
  Dim left = {};
  Dim right = {};

  [[nodiscard]] bool is_name() const { return kind <= Kind::Symbol; }
  friend std::strong_ordering operator<=>(const Atom&, const Atom&) = default;
};

struct Monomial {
  std::vector<Atom> factors;  ///< Sorted, and never empty; a power repeats its atom.
  int64_t coefficient;
  friend bool operator==(const Monomial&, const Monomial&) = default;
};

using Shape = std::vector<Dim>;
/// Values of symbols by name.
using SymbolValues = std::map<std::string, int64_t>;

/// These round down, and give 0 for a divisor of 0, as the language does.
[[nodiscard]] Dim floor_div(const Dim& a, const Dim& b);
[[nodiscard]] Dim mod(const Dim& a, const Dim& b);
[[nodiscard]] Dim min(const Dim& a, const Dim& b);
[[nodiscard]] Dim max(const Dim& a, const Dim& b);
/// Applies an atom's operation.
[[nodiscard]] Dim combine(Atom::Kind kind, const Dim& a, const Dim& b);
/// `a / b` where that is a polynomial with whole coefficients.
[[nodiscard]] std::optional<Dim> exact_div(const Dim& a, const Dim& b);
[[nodiscard]] Dim product(std::span<const Dim> factors);

/// Rebuilds `dim`, operands first, with each atom replaced by what `rule` gives for it, if anything.
[[nodiscard]] Dim substitute(const Dim& dim, const std::function<std::optional<Dim>(const Atom&)>& rule);
[[nodiscard]] Dim substitute_indices(const Dim& dim, const std::map<std::string, Dim>& indices);
[[nodiscard]] Dim substitute_symbols(const Dim& dim, const SymbolValues& symbols);

/// Adds the names of that kind (Index or Symbol), at any depth.
void collect_names(const Dim& dim, Atom::Kind kind, std::set<std::string>& names);
[[nodiscard]] bool mentions(const Dim& dim, const Atom& atom);
[[nodiscard]] bool mentions_index(const Dim& dim, const std::string& index);
[[nodiscard]] bool has_indices(const Dim& dim);

/// `dim == slope * atom + rest`, where neither part mentions the atom.
struct Linear {
  Dim slope;
  Dim rest;
};
[[nodiscard]] std::optional<Linear> linear_in(const Dim& dim, const Atom& atom);
[[nodiscard]] std::optional<Linear> linear_in_index(const Dim& dim, const std::string& index);

/// The sizes of a shape that has no symbols.
[[nodiscard]] std::optional<std::vector<int64_t>> constant_sizes(const Shape& shape);

/// In the design language: `2 * N + (H - 1) // 2`. `spell` writes each name; by default it is quoted as
/// needed.
[[nodiscard]] std::string to_string(const Dim& dim,
                                    const std::function<std::string(const Atom&)>& spell = {});
/// `[N, 3]`
[[nodiscard]] std::string to_string(const Shape& shape);

}  // namespace hdfg
