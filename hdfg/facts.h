// Proofs about polynomials: that a subscript is inside its axis, or that two never meet.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hdfg/expr.h"

namespace hdfg {

/// What holds at one place in a graph: the ranges of the enclosing indices, and the conditions that led
/// there. A value: copy it to enter a scope. Proofs are sound but incomplete, so `false` means "not shown".
class Facts {
 public:
  /// Enters a range, which is therefore not empty. Bounds that read data say nothing.
  /// Forgets what was known of an outer index of the same name.
  void enter(const Range& range);
  /// Takes what it can from a `bool` expression that has this value: comparisons of polynomials, and their
  /// `and`, `or` and `not`.
  void assume(const Expr& condition, bool value = true);

  [[nodiscard]] bool proves_nonnegative(const Dim& dim) const;
  /// `0 <= subscript < size`. Also knows the ranges of narrow types, masks, remainders, `min` and `max`.
  [[nodiscard]] bool proves_within(const Expr& subscript, const Dim& size) const;
  /// The value of a `bool` expression, where it follows.
  [[nodiscard]] std::optional<bool> decide(const Expr& condition) const;
  /// Drops the `//`, `%`, `min` and `max` that the facts settle: `(i * W + j) // W` is `i` for `j < W`.
  [[nodiscard]] Dim simplify(const Dim& dim) const;

 private:
  struct Bounds {
    std::string index;
    std::optional<Dim> least;
    std::optional<Dim> greatest;
  };
  class Prover;

  [[nodiscard]] bool proves_bound(const Expr& value, const Dim& bound, bool from_above) const;

  std::vector<Bounds> indices_;
  std::vector<Dim> nonnegative_;
};

/// Calls `visitor` on each Read and Pick in `root`, with the facts that hold where it is evaluated.
void visit_accesses(const Expr& root, const Facts& facts,
                    const std::function<void(const Expr&, const Facts&)>& visitor);

}  // namespace hdfg
