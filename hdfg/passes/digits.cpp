#include "hdfg/passes/digits.h"

#include <algorithm>

namespace hdfg {
namespace {

Dim count_in(const Range& range) { return *extent_of(range); }

/// How far a step of `index` moves `dim`, if that is the same everywhere.
std::optional<Dim> step_of(const Dim& dim, const std::string& index) {
  const std::optional<Linear> parts = linear_in_index(dim, index);
  return parts && !has_indices(parts->slope) ? std::optional(parts->slope) : std::nullopt;
}

/// Takes from `left` the ranges that continue one another in `dim`, from the one whose step is `step`.
Digits take_digits(const Dim& dim, Dim step, std::vector<Range>& left) {
  Digits digits;
  while (true) {
    const auto next =
        std::ranges::find_if(left, [&](const Range& range) { return step_of(dim, range.index) == step; });
    if (next == left.end()) return digits;
    step = step * count_in(*next);
    digits.insert(digits.begin(), *next);
    left.erase(next);
  }
}

/// The part of `dim` that is a multiple of `base` term by term, divided by it.
Dim whole_bases_in(Dim dim, const Dim& base) {
  std::set<std::string> indices;
  collect_names(dim, Atom::Kind::Index, indices);
  Dim whole = 0;
  for (const std::string& index : indices) {
    const std::optional<Dim> step = step_of(dim, index);
    if (!step) continue;
    whole = whole + exact_div(*step, base).value_or(0) * Dim::index(index);
    dim = dim - *step * Dim::index(index);
  }
  if (dim.is_constant() && base.is_constant()) return whole + floor_div(dim, base);
  return whole + exact_div(dim, base).value_or(exact_div(dim - dim.offset(), base).value_or(0));
}

/// A split after which one of the indices in `rest` stays below `base`.
std::optional<RangeSplit> split_at_base(const Dim& rest, const Dim& base, const Context& context) {
  for (const Range& range : context.ranges) {
    const std::optional<Dim> step = step_of(rest, range.index);
    const std::optional<Dim> end = as_dim(range.end);
    if (!step || !end || as_dim(range.begin) != Dim(0)) continue;
    const std::optional<Dim> inner = exact_div(base, *step);
    const std::optional<Dim> outer = inner ? exact_div(*end, *inner) : std::nullopt;
    // Facts from inside the range would take it for granted that the range is not empty.
    if (outer && *inner != 1 && *outer != 1 && Facts().proves_nonnegative(*inner))
      return RangeSplit{range.index, *inner};
  }
  return std::nullopt;
}

/// The indices that reductions in `value` bind.
std::set<std::string> reduced_indices(const Expr& value) {
  std::set<std::string> indices;
  visit(value, [&](const Expr& expr) { indices.insert(expr->indices.begin(), expr->indices.end()); });
  return indices;
}

void substitute_in_equation(Equation& equation, const IndexValues& values) {
  for (Expr& subscript : equation.target) subscript = substitute_indices(subscript, values);
  equation.value = substitute_indices(equation.value, values);
}

bool are_one_number(const Expr& value, const Range& outer, const Range& inner) {
  const std::set<std::string> hidden = reduced_indices(value);
  bool holds = !hidden.contains(outer.index) && !hidden.contains(inner.index);
  visit(value, [&](const Expr& expr) {
    if (!holds || expr->op != Op::Poly) return;
    const std::optional<Dim> step = step_of(expr->poly, inner.index);
    holds = step && step_of(expr->poly, outer.index) == *step * count_in(inner);
  });
  return holds;
}

}  // namespace

std::optional<std::vector<Digits>> digits_of(const Equation& equation, const Shape& shape,
                                             const Facts& facts) {
  std::vector<Digits> axes;
  if (is_plain_definition(equation, shape)) {
    for (const Range& range : equation.ranges) axes.push_back({range});
    return axes;
  }
  if (equation.update || !is_rectangular(equation.ranges)) return std::nullopt;
  std::vector<Range> left;
  IndexValues single;
  for (const Range& range : equation.ranges) {
    if (as_dim(range.begin) != Dim(0) || !facts.proves_nonnegative(count_in(range))) return std::nullopt;
    if (count_in(range) == 1) {
      single.emplace(range.index, 0);
    } else {
      left.push_back(range);
    }
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const std::optional<Dim> subscript = as_dim(substitute_indices(equation.target[axis], single));
    if (!subscript) return std::nullopt;
    Dim number = 0;
    Dim count = 1;
    for (const Range& digit : axes.emplace_back(take_digits(*subscript, 1, left))) {
      number = number * count_in(digit) + Dim::index(digit.index);
      count = count * count_in(digit);
    }
    if (number != *subscript || count != shape[axis]) return std::nullopt;
  }
  return left.empty() ? std::optional(std::move(axes)) : std::nullopt;
}

std::variant<std::monostate, RangeSplit, IndexValues> digits_at(std::span<const Digits> axes,
                                                                std::span<const Expr> subscripts,
                                                                const Context& context) {
  IndexValues values;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    const Digits& digits = axes[axis];
    Dim number = *as_dim(subscripts[axis]);
    for (size_t place = digits.size(); place-- > 1;) {
      const Dim base = count_in(digits[place]);
      const Dim whole = whole_bases_in(number, base);
      const Dim rest = number - whole * base;
      if (!context.facts.proves_within(poly(rest), base)) {
        if (const std::optional<RangeSplit> split = split_at_base(rest, base, context)) return *split;
        return {};
      }
      values.emplace(digits[place].index, rest);
      number = whole;
    }
    if (!digits.empty()) values.emplace(digits.front().index, number);
  }
  return values;
}

void split_range(Equation& equation, const RangeSplit& split) {
  std::set<std::string> taken = reduced_indices(equation.value);
  taken.merge(free_indices(equation.value));
  for (const Expr& subscript : equation.target) taken.merge(free_indices(subscript));
  for (const Range& range : equation.ranges) {
    taken.insert(range.index);
    taken.merge(free_indices(range.begin));
    taken.merge(free_indices(range.end));
  }
  std::string rest = split.index + "_in";
  for (int count = 2; taken.contains(rest); ++count) rest = split.index + "_in" + std::to_string(count);

  const auto outer = std::ranges::find(equation.ranges, split.index, &Range::index);
  outer->end = poly(*exact_div(count_in(*outer), split.inner));
  equation.ranges.insert(outer + 1, {rest, poly(0), poly(split.inner)});
  substitute_in_equation(equation, {{split.index, split.inner * Dim::index(split.index) + Dim::index(rest)}});
}

void merge_digits(Equation& equation, const Shape& shape, const Facts& facts) {
  std::optional<std::vector<Digits>> axes = digits_of(equation, shape, facts);
  if (!axes) return;
  for (Digits& digits : *axes) {
    for (size_t place = 1; place < digits.size(); ++place) {
      const Range& outer = digits[place - 1];
      Range& inner = digits[place];
      if (!are_one_number(equation.value, outer, inner)) continue;
      substitute_in_equation(equation, {{outer.index, 0}, {inner.index, Dim::index(outer.index)}});
      std::erase(equation.ranges, inner);
      inner = {outer.index, poly(0), poly(count_in(outer) * count_in(inner))};
      *std::ranges::find(equation.ranges, outer.index, &Range::index) = inner;
    }
  }
}

std::optional<Dim> position_of(std::span<const Expr> subscripts, const Shape& shape) {
  Dim position = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const std::optional<Dim> subscript = as_dim(subscripts[axis]);
    if (!subscript) return std::nullopt;
    position = position * shape[axis] + *subscript;
  }
  return position;
}

bool has_one_stride(const Dim& position, std::span<const Range> ranges) {
  if (!is_rectangular(ranges)) return false;
  std::vector<Range> moving(ranges.begin(), ranges.end());
  std::erase_if(moving, [](const Range& range) { return count_in(range) == 1; });
  return moving.empty() || std::ranges::any_of(moving, [&](const Range& fastest) {
           const std::optional<Dim> step = step_of(position, fastest.index);
           std::vector<Range> left = moving;
           return step && take_digits(position, *step, left).size() == moving.size();
         });
}

}  // namespace hdfg
