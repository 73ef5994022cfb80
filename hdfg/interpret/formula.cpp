#include "hdfg/interpret/formula.h"

#include <algorithm>
#include <set>

#include "hdfg/arithmetic.h"
#include "hdfg/diagnostic.h"

namespace hdfg::interpret {
namespace {

/// With the longest range innermost, what depends only on the others (a convolution's border) is seldom
/// computed.
void put_longest_last(std::vector<TermRange>& ranges, const std::vector<Term>& terms) {
  const auto is_fixed = [&](const TermRange& range) {
    return terms[range.begin].op == Op::Const && terms[range.end].op == Op::Const;
  };
  if (!std::ranges::all_of(ranges, is_fixed)) return;
  std::ranges::stable_sort(ranges, {}, [&](const TermRange& range) {
    return static_cast<double>(terms[range.end].value.integer) -
           static_cast<double>(terms[range.begin].value.integer);
  });
}

}  // namespace

TermId Formula::add(const Expr& expr) {
  if (const auto found = added_.find(expr.id()); found != added_.end()) return found->second;
  TermId id = 0;
  if (expr->op == Op::Poly) {
    id = add(substitute_symbols(expr->poly, *symbols_));
  } else if (expr->op == Op::Reduce) {
    id = add_reduction(expr);
  } else {
    Term term{
        .op = expr->op, .type = expr->type, .value = expr->value, .slot = static_cast<size_t>(expr->slot)};
    for (const Expr& arg : expr->args) term.args.push_back(add(arg));
    id = push(std::move(term));
  }
  added_.emplace(expr.id(), id);
  return id;
}

TermRange Formula::add(const Range& range) {
  return {index_named(range.index), add(range.begin), add(range.end)};
}

TermId Formula::add(const Dim& dim) {
  if (const Atom* atom = dim.as_atom()) return add(*atom);
  Term sum{.op = dim.is_constant() ? Op::Const : Op::Poly,
           .type = DType::I64,
           .value = integer_scalar(dim.offset())};
  for (const Monomial& monomial : dim.terms()) {
    TermId product = add(monomial.factors.front());
    for (size_t n = 1; n < monomial.factors.size(); ++n) {
      product = push({.op = Op::Mul, .type = DType::I64, .args = {product, add(monomial.factors[n])}});
    }
    sum.args.push_back(product);
    sum.coefficients.push_back(monomial.coefficient);
  }
  return push(std::move(sum));
}

TermId Formula::add(const Atom& atom) {
  if (atom.kind == Atom::Kind::Symbol)
    throw Error({}, "the size '{}' is not known; give it with --dim", atom.name);
  if (atom.kind == Atom::Kind::Index) {
    return push({.op = Op::Poly, .type = DType::I64, .free_indices = {index_named(atom.name)}});
  }
  return push({.op = op_of(atom.kind), .type = DType::I64, .args = {add(atom.left), add(atom.right)}});
}

TermId Formula::add_reduction(const Expr& reduction) {
  Term term{.op = Op::Reduce,
            .type = reduction->type,
            .args = {add(body_of(reduction)), add(filter_of(reduction))},
            .reduction = reduction->reduction};
  for (const Range& range : ranges_of(reduction)) term.ranges.push_back(add(range));
  put_longest_last(term.ranges, terms_);
  return push(std::move(term));
}

TermId Formula::push(Term term) {
  std::set<IndexId> free(term.free_indices.begin(), term.free_indices.end());
  const auto include = [&](TermId id) {
    free.insert(terms_[id].free_indices.begin(), terms_[id].free_indices.end());
  };
  for (const TermId arg : term.args) include(arg);
  for (size_t n = term.ranges.size(); n-- > 0;) {
    free.erase(term.ranges[n].index);
    include(term.ranges[n].begin);
    include(term.ranges[n].end);
  }
  term.free_indices.assign(free.begin(), free.end());
  terms_.push_back(std::move(term));
  return terms_.size() - 1;
}

IndexId Formula::index_named(const std::string& name) {
  const auto position = static_cast<IndexId>(std::ranges::find(indices_, name) - indices_.begin());
  if (position == indices_.size()) indices_.push_back(name);
  return position;
}

int64_t size_of(const Dim& dim, const SymbolValues& symbols) {
  if (dim.is_constant()) return dim.offset();
  const Dim size = substitute_symbols(dim, symbols);
  if (!size.is_constant()) throw Error({}, "the size '{}' is not known; give it with --dim", to_string(size));
  return size.offset();
}

std::vector<int64_t> sizes_of(const Shape& shape, const SymbolValues& symbols) {
  std::vector<int64_t> sizes;
  sizes.reserve(shape.size());
  for (const Dim& dim : shape) sizes.push_back(size_of(dim, symbols));
  return sizes;
}

}  // namespace hdfg::interpret
