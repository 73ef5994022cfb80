#include "translator/loops/guards.h"

#include <algorithm>

#include "hdfg/passes/analysis.h"
#include "translator/loops/normalize.h"

namespace hdfg::loops {
namespace {

/// Arithmetic on it cannot overflow.
bool is_modest(const Dim& dim) {
  constexpr int64_t kLimit = int64_t{1} << 32;
  const auto is_small = [](int64_t number) { return number > -kLimit && number < kLimit; };
  return is_small(dim.offset()) && std::ranges::all_of(dim.terms(), is_small, &Monomial::coefficient);
}

/// The part of rectangular ranges in which no slack is negative, if that is a box.
std::optional<std::vector<Range>> box_within(const std::vector<Range>& ranges, const std::vector<Dim>& slacks,
                                             const Facts& facts) {
  std::vector<Range> box = ranges;
  for (const Dim& slack : slacks) {
    const auto is_used = [&](const Range& range) { return mentions_index(slack, range.index); };
    if (std::ranges::count_if(box, is_used) != 1) return std::nullopt;
    Range& range = *std::ranges::find_if(box, is_used);
    const std::optional<Linear> parts = linear_in_index(slack, range.index);
    if (!parts || (parts->slope != Dim(1) && parts->slope != Dim(-1))) return std::nullopt;
    const bool rises = parts->slope == Dim(1);
    const Dim cut = rises ? -parts->rest : parts->rest + 1;
    (rises ? range.begin : range.end) =
        poly(facts.simplify(min(max(cut, *as_dim(range.begin)), *as_dim(range.end))));
  }
  return box;
}

}  // namespace

std::optional<Dim> slack_of(const Expr& comparison) {
  const Op op = comparison->op;
  if (!is_comparison(op) || op == Op::Equal || op == Op::NotEqual) return std::nullopt;
  const std::optional<Dim> a = as_dim(comparison->args[0]);
  const std::optional<Dim> b = as_dim(comparison->args[1]);
  if (!a || !b || !is_modest(*a) || !is_modest(*b)) return std::nullopt;
  return (op <= Op::LessEqual ? *b - *a : *a - *b) - (op == Op::Less || op == Op::Greater ? 1 : 0);
}

std::optional<std::vector<Dim>> slacks_of(const Expr& condition) {
  if (const std::optional<Dim> slack = slack_of(condition)) return std::vector{*slack};
  if (condition->op != Op::And) return std::nullopt;
  std::optional<std::vector<Dim>> first = slacks_of(condition->args[0]);
  const std::optional<std::vector<Dim>> second = slacks_of(condition->args[1]);
  if (!first || !second) return std::nullopt;
  first->insert(first->end(), second->begin(), second->end());
  return first;
}

bool lower_inside_and_borders(Builder& builder, const Nest& nest, Sharing sharing) {
  const Expr& value = nest.value;
  if (!builder.machine.schedules || value->op != Op::Select || !is_rectangular(nest.ranges) ||
      !contains(value->args[1], Op::Reduce) || value->args[2]->op != Op::Const) {
    return false;
  }
  const std::optional<std::vector<Dim>> slacks = slacks_of(value->args[0]);
  const auto inside = slacks ? box_within(nest.ranges, *slacks, builder.facts()) : std::nullopt;
  if (!inside) return false;
  Nest part{nest.ranges, nest.target, value->args[2]};
  const auto add_part = [&] {
    if (!has_empty_range(part.ranges)) schedule(builder, part, sharing);
  };
  for (size_t n = 0; n < inside->size(); ++n) {
    const Range& whole = nest.ranges[n];
    const Range& middle = (*inside)[n];
    part.ranges[n] = {whole.index, whole.begin, middle.begin};
    add_part();
    part.ranges[n] = {whole.index, middle.end, whole.end};
    add_part();
    part.ranges[n] = middle;
  }
  part.value = value->args[1];
  add_part();
  return true;
}

}  // namespace hdfg::loops
