#include "translator/arrays/access.h"

#include <algorithm>
#include <map>

namespace hdfg::arrays {

std::optional<Affine> as_affine(const Expr& subscript, const Space& space) {
  const std::optional<Dim> dim = as_dim(subscript);
  if (!dim) return std::nullopt;
  Affine affine{{}, *dim};
  for (const std::string& axis : space.axes_of(subscript)) {
    const std::optional<Linear> parts = linear_in_index(affine.rest, axis);
    if (!parts || has_indices(parts->slope)) return std::nullopt;
    affine.terms.push_back({axis, parts->slope});
    affine.rest = parts->rest;
  }
  for (size_t n = affine.terms.size(); n-- > 0 && affine.terms.size() > 1;) {
    if (space.count(affine.terms[n].axis) == 1)
      affine.terms.erase(affine.terms.begin() + static_cast<ptrdiff_t>(n));
  }
  return affine;
}

std::optional<Strip> as_strip(const Expr& subscript, const Space& space) {
  std::optional<Affine> affine = as_affine(subscript, space);
  if (!affine) return std::nullopt;
  std::vector<Affine::Term>& terms = affine->terms;
  if (terms.empty()) return Strip{{affine->rest}};
  const auto step_of = [](const Affine::Term& term) {
    return term.slope.is_constant() ? std::abs(term.slope.offset()) : INT64_MAX;
  };
  const std::optional<int64_t> step = std::ranges::min_element(terms, {}, step_of)->slope.constant();
  if (!step) return std::nullopt;
  Names axes;
  Dim count = 1;
  while (!terms.empty()) {
    const auto digit = std::ranges::find(terms, count * *step, &Affine::Term::slope);
    if (digit == terms.end()) return std::nullopt;
    axes.insert(axes.begin(), digit->axis);
    count = count * space.count(digit->axis);
    terms.erase(digit);
  }
  const Dim start = *step > 0 ? affine->rest : affine->rest + (count - 1) * *step;
  return Strip{{start, count, std::abs(*step)}, std::move(axes), *step < 0};
}

std::vector<std::optional<Strip>> strips_of(std::span<const Expr> subscripts, const Space& space) {
  std::vector<std::optional<Strip>> strips;
  std::map<std::string, int> uses;
  for (const Expr& subscript : subscripts) {
    strips.push_back(as_strip(subscript, space));
    for (const std::string& axis : space.axes_of(subscript)) ++uses[axis];
  }
  for (std::optional<Strip>& strip : strips) {
    if (strip && std::ranges::any_of(strip->axes, [&](const std::string& axis) { return uses[axis] > 1; }))
      strip.reset();
  }
  return strips;
}

bool is_fixed(const Expr& subscript, const Dim& size, const Space& space) {
  std::set<std::string> symbols;
  collect_symbols(subscript, symbols);
  const Names axes = space.axes_of(subscript);
  return size.is_constant() && as_dim(subscript) && symbols.empty() &&
         axes.size() == free_indices(subscript).size() && constant_sizes(space.shape(axes));
}

Names window_axes(std::span<const Expr> subscripts, const Names& candidates, const Space& space) {
  Names sliding;
  for (const Expr& subscript : subscripts) {
    const std::optional<Affine> affine = as_affine(subscript, space);
    if (!affine || affine->terms.size() < 2 || as_strip(subscript, space)) continue;
    for (const Affine::Term& term : affine->terms) sliding.push_back(term.axis);
  }
  return common(candidates, sliding);
}

}  // namespace hdfg::arrays
