// The expressions of one node, with names resolved, so that a loop can evaluate them again and again.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "hdfg/expr.h"

namespace hdfg::interpret {

/// Positions in Formula::terms() and Formula::indices().
using TermId = size_t;
using IndexId = size_t;

struct TermRange {
  IndexId index;
  TermId begin;
  TermId end;
};

/// One distinct node of an expression. Its fields are those of Expr::Node, but for these.
/// A Poly is `value` plus the sum of `coefficients` times `args`; with no `args`, it is the one free index.
/// A Reduce has the body and the filter as `args`.
struct Term {
  Op op;
  DType type;
  std::vector<TermId> args = {};
  Scalar value = {};
  std::vector<int64_t> coefficients = {};
  size_t slot = 0;
  Reduction reduction = Reduction::Sum;
  std::vector<TermRange> ranges = {};
  std::vector<IndexId> free_indices = {};
};

class Formula {
 public:
  /// `symbols` must outlive the calls of `add`.
  explicit Formula(const SymbolValues& symbols) : symbols_(&symbols) {}

  /// `expr` must outlive the calls of `add`.
  TermId add(const Expr& expr);
  TermRange add(const Range& range);

  [[nodiscard]] const std::vector<Term>& terms() const { return terms_; }
  [[nodiscard]] const std::vector<std::string>& indices() const { return indices_; }

 private:
  TermId add(const Dim& dim);
  TermId add(const Atom& atom);
  TermId add_reduction(const Expr& reduction);
  TermId push(Term term);
  IndexId index_named(const std::string& name);

  const SymbolValues* symbols_;
  std::vector<Term> terms_;
  std::vector<std::string> indices_;
  std::unordered_map<const Expr::Node*, TermId> added_;
};

/// The size that a dimension has in this run.
[[nodiscard]] int64_t size_of(const Dim& dim, const SymbolValues& symbols);
[[nodiscard]] std::vector<int64_t> sizes_of(const Shape& shape, const SymbolValues& symbols);

}  // namespace hdfg::interpret
