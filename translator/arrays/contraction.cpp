// Sums of products as matrix products, two factors at a time.
#include <algorithm>
#include <tuple>

#include "translator/arrays/lowerer.h"

namespace hdfg::arrays {
namespace {

/// Multiplies each factor into one that has all of its axes, until two are left. Those with the fewest go
/// first.
void merge_factors(std::vector<Expr>& factors, const Names& summed, const Space& space) {
  const auto rank = [&](const Expr& factor) { return space.axes_of(factor).size(); };
  std::stable_sort(factors.begin(), factors.end(),
                   [&](const Expr& a, const Expr& b) { return rank(a) < rank(b); });
  for (size_t n = 0; factors.size() > 2 && n < factors.size();) {
    const auto small = factors.begin() + static_cast<ptrdiff_t>(n);
    const auto host = std::find_if(small + 1, factors.end(), [&](const Expr& other) {
      return covers(space.axes_of(other), space.axes_of(*small));
    });
    // An axis that only these two have is summed by a product of their own.
    const auto is_theirs = [&](const std::string& axis) {
      return std::ranges::count_if(
                 factors, [&](const Expr& factor) { return holds(space.axes_of(factor), axis); }) == 2;
    };
    if (host == factors.end() || std::ranges::any_of(common(space.axes_of(*small), summed), is_theirs)) {
      ++n;
    } else {
      *host = hdfg::apply(Op::Mul, {*small, *host});
      factors.erase(small);
    }
  }
}

/// One letter for each axis: that of its index, where it is free.
std::string einsum_subscripts(const Names& x, const Names& y, const Names& result) {
  const Names all = joined(x, y);
  std::string letters;
  for (const std::string& axis : all) {
    const bool is_letter = (axis[0] >= 'a' && axis[0] <= 'z') || (axis[0] >= 'A' && axis[0] <= 'Z');
    const std::string wanted =
        (is_letter ? axis.substr(0, 1) : "") + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    letters += wanted.at(wanted.find_first_not_of(letters));
  }
  const auto spelt = [&](const Names& axes) {
    std::string text;
    for (const std::string& axis : axes) text += letters[static_cast<size_t>(position_of(all, axis))];
    return text;
  };
  return spelt(x) + "," + spelt(y) + "->" + spelt(result);
}

/// An operand of a matrix product: leading axes, then the summed one and at most one more, in either order.
struct Matrix {
  Names leading;
  Names own;
};

std::optional<Matrix> as_matrix(const Names& axes, const std::string& summed, const Names& others) {
  const auto split = axes.end() - std::min<ptrdiff_t>(2, std::ssize(axes));
  const Matrix matrix{{axes.begin(), split}, without({split, axes.end()}, {summed})};
  if (holds(matrix.leading, summed) || !common(matrix.own, others).empty()) return std::nullopt;
  return matrix;
}

}  // namespace

std::vector<Expr> factors_of(const Expr& product, const Space& space) {
  if (product->op != Op::Mul && product->op != Op::Div && product->op != Op::Neg) return {product};
  std::vector<Expr> factors = factors_of(product->args[0], space);
  if (product->op == Op::Mul) {
    for (const Expr& more : factors_of(product->args[1], space)) factors.push_back(more);
    return factors;
  }
  const auto host = std::ranges::find_if(factors, [&](const Expr& factor) {
    return product->op == Op::Neg || covers(space.axes_of(factor), space.axes_of(product->args[1]));
  });
  if (host == factors.end()) {
    factors.push_back(hdfg::apply(Op::Div, {constant(integer_scalar(1, product->type)), product->args[1]}));
    return factors;
  }
  std::vector<Expr> operands = product->args;
  operands[0] = *host;
  *host = with_args(product, std::move(operands));
  return factors;
}

std::optional<Array> Lowerer::matrix_product(const Array& x, const Array& y, const std::string& summed) {
  const std::optional<Matrix> left = as_matrix(x.axes, summed, y.axes);
  const std::optional<Matrix> right = as_matrix(y.axes, summed, x.axes);
  if (!left || !right) return std::nullopt;
  const bool is_left_longer = left->leading.size() > right->leading.size();
  const Names& longer = (is_left_longer ? left : right)->leading;
  const Names& shorter = (is_left_longer ? right : left)->leading;
  if (!std::equal(shorter.rbegin(), shorter.rend(), longer.rbegin())) return std::nullopt;
  const ValueId rows = aligned(x, joined(joined(left->leading, left->own), {summed}));
  const ValueId columns = aligned(y, joined(joined(right->leading, {summed}), right->own));
  return Array{builder_.matmul(rows, columns), joined(joined(longer, left->own), right->own)};
}

Array Lowerer::contract(Array x, Array y, const Names& summed, const Space& space) {
  x = reduce_array(Reduction::Sum, x, without(common(x.axes, summed), y.axes), space);
  y = reduce_array(Reduction::Sum, y, without(common(y.axes, summed), x.axes), space);
  const Names shared = common(x.axes, summed);
  if (shared.empty()) return apply(Op::Mul, {x, y}, space);
  const Names result = space.ordered(without(joined(x.axes, y.axes), summed));
  if (shared.size() == 1) {
    // A matrix goes on the side where it needs no transposing.
    if (x.axes.size() == 1 && y.axes.back() == shared[0] && y.axes.size() > 1) std::swap(x, y);
    if (y.axes.size() == 1 && x.axes.size() > 1 && x.axes.back() != shared[0]) std::swap(x, y);
    const std::optional<Array> forward = matrix_product(x, y, shared[0]);
    if (forward && forward->axes == result) return *forward;
    const std::optional<Array> backward = matrix_product(y, x, shared[0]);
    if (backward && backward->axes == result) return *backward;
  }
  return {builder_.einsum(einsum_subscripts(x.axes, y.axes, result), x.id, y.id), result};
}

/// Takes first the pair that leaves the fewest axes.
Array Lowerer::contract_all(std::vector<Array> factors, const Names& summed, const Space& space) {
  Names unused = summed;
  for (const Array& factor : factors) unused = without(unused, factor.axes);
  while (factors.size() > 1) {
    std::optional<std::tuple<size_t, size_t, size_t, Names>> best;
    for (size_t second = 1; second < factors.size(); ++second) {
      for (size_t first = 0; first < second; ++first) {
        const Names both = joined(factors[first].axes, factors[second].axes);
        Names done = common(both, summed);
        for (size_t other = 0; other < factors.size(); ++other) {
          if (other != first && other != second) done = without(done, factors[other].axes);
        }
        const auto pair = std::tuple(both.size() - done.size(), first, second, done);
        if (!best || pair < *best) best = pair;
      }
    }
    const auto& [left, first, second, done] = *best;
    factors[first] = contract(factors[first], factors[second], done, space);
    factors.erase(factors.begin() + static_cast<ptrdiff_t>(second));
  }
  return reduce_array(Reduction::Sum, factors[0], unused, space);
}

std::optional<Array> Lowerer::contraction(const Nest& nest, const Space& space) {
  const Space inside = space.with_axes(nest.axes);
  const Names summed = names_of(nest.axes);
  const Names used = axes_used(nest, inside);
  const auto is_summed = [&](const Expr& expr) { return !common(inside.axes_of(expr), summed).empty(); };
  std::vector<Expr> factors = factors_of(nest.value, inside);
  if (std::ranges::count_if(factors, is_summed) < 2) return std::nullopt;
  if (factors.size() > 2) merge_factors(factors, summed, inside);
  for (const Expr& factor : factors) {
    if (covers(inside.axes_of(factor), used) && is_inflated(factor, used, inside)) return std::nullopt;
  }
  // A mask zeroes each factor that has its axes. In any other, what it skips still meets that zero.
  bool may_leak = false;
  for (const Expr& condition : nest.conditions) {
    const auto masked = std::ranges::count_if(factors, [&](const Expr& factor) {
      return covers(inside.axes_of(factor), inside.axes_of(condition));
    });
    if (!is_summed(condition)) continue;
    if (masked == 0) return std::nullopt;
    may_leak = may_leak || (masked < std::ssize(factors) && !is_integer(nest.value->type));
  }
  const auto spans_all = [&](const Expr& factor) { return covers(inside.axes_of(factor), used); };
  if (may_leak && (is_small(used, inside) || std::ranges::any_of(factors, spans_all))) return std::nullopt;

  const Space kept = given(nest.conditions, inside);
  const std::span<const Array> masks = std::span(kept.masks()).last(nest.conditions.size());
  const Array nothing{builder_.integer(0, nest.value->type)};
  std::vector<Array> arrays;
  for (const Expr& factor : factors) {
    std::vector<Array> own;
    for (size_t n = 0; n < masks.size(); ++n) {
      const Expr& condition = nest.conditions[n];
      if (is_summed(condition) && covers(inside.axes_of(factor), inside.axes_of(condition)))
        own.push_back(masks[n]);
    }
    const Array value = lower(factor, kept);
    arrays.push_back(where(all_of(own, kept), value, nothing, kept));
  }
  Array result = contract_all(std::move(arrays), summed, kept);
  for (size_t n = 0; n < masks.size(); ++n) {
    if (!is_summed(nest.conditions[n])) result = where(masks[n], result, nothing, kept);
  }
  if (!may_leak) return result;

  // Zero times an infinity or a NaN is a NaN, so a result that has none is right.
  const Names axes = without(used, summed);
  const ValueId quick = arranged(result, axes, space);
  const ValueId has_nan =
      reduce_array(Reduction::Any, apply(Op::IsNan, {result}, space), result.axes, space).id;
  const auto term_by_term = [&] {
    return Values{reduce_in_turn(Reduction::Sum, nest, shortest(nest.axes, used), false, space).id};
  };
  return Array{builder_.branch(has_nan, term_by_term, [&] { return Values{quick}; })[0], axes};
}

}  // namespace hdfg::arrays
