#include "translator/loops/borders.h"

#include <algorithm>

#include "hdfg/passes/analysis.h"
#include "translator/loops/access.h"
#include "translator/loops/guards.h"
#include "translator/loops/normalize.h"

namespace hdfg::loops {
namespace {

/// Each split copies the loop's body.
constexpr int kMostSplits = 6;
constexpr double kShortestSplit = 8;

/// A comparison that is `low_value` while the index is below `lowest_cut`, and the opposite from
/// `highest_cut` on. The two differ where it also uses the indices of a reduction, as a padded window does.
struct Guard {
  Expr comparison;
  bool low_value;
  Dim lowest_cut;
  Dim highest_cut;

  [[nodiscard]] bool is_sharp() const { return lowest_cut == highest_cut; }
};

std::optional<Guard> as_guard(const Expr& expr, const std::string& index, std::span<const Range> inner) {
  // It holds where `slack >= 0`, and fails where `-1 - slack >= 0`; one of the two rises with the index.
  const std::optional<Dim> slack = slack_of(expr);
  const std::optional<Linear> parts = slack ? linear_in_index(*slack, index) : std::nullopt;
  const int64_t slope = parts ? parts->slope.constant().value_or(0) : 0;
  if (slope == 0) return std::nullopt;
  const Dim rest = slope > 0 ? parts->rest : -1 - parts->rest;
  const std::optional<Dim> least = extreme_of(rest, inner, Extreme::Least, {});
  const std::optional<Dim> greatest = extreme_of(rest, inner, Extreme::Greatest, {});
  if (!least || !greatest || mentions_index(*least, index) || mentions_index(*greatest, index))
    return std::nullopt;
  const auto cut = [&](const Dim& at) { return floor_div(std::abs(slope) - 1 - at, std::abs(slope)); };
  return Guard{expr, slope < 0, cut(*greatest), cut(*least)};
}

std::vector<Guard> guards_of(const Builder& builder, const Range& range, const Expr& value) {
  std::vector<Guard> guards;
  if (!extent_of(range) || builder.planner.nominal_extent(range) < kShortestSplit) return guards;
  visit_in_context(value, {}, [&](const Expr& expr, const Context& there) {
    if (std::optional<Guard> guard = as_guard(expr, range.index, there.ranges))
      guards.push_back(std::move(*guard));
  });
  return guards;
}

/// Whether the middle of the range is below the guard's cut.
bool is_low_inside(const Builder& builder, const Range& range, const Guard& guard) {
  return builder.planner.nominal(*as_dim(range.begin) + *as_dim(range.end) - guard.lowest_cut -
                                 guard.highest_cut) < 0;
}

/// Replaces each comparison that is one of the guards, by the value that comes with it.
Expr settled(const Expr& value, const std::vector<std::pair<Guard, bool>>& guards, const std::string& index) {
  return rewrite_in_context(value, {}, [&](const Expr& expr, const Context& there) {
    const std::optional<Guard> here = as_guard(expr, index, there.ranges);
    for (const auto& [guard, is_low] : guards) {
      if (here && here->lowest_cut == guard.lowest_cut && here->highest_cut == guard.highest_cut) {
        return boolean(here->low_value == is_low);
      }
    }
    return expr;
  });
}

class Splitter {
 public:
  Splitter(Builder& builder, const Expr& target) : builder_(builder), target_(target) {}

  void add(const Range& range, const Expr& value) {
    if (has_empty_range({&range, 1})) return;
    const std::vector<Guard> guards = guards_of(builder_, range, value);
    if (guards.empty() || splits_ >= kMostSplits) return add_whole(range, value);
    ++splits_;
    if (const auto sharp = std::ranges::find_if(guards, &Guard::is_sharp); sharp != guards.end()) {
      const Expr cut = clamped(sharp->lowest_cut, range);
      add({range.index, range.begin, cut}, settled(value, {{*sharp, true}}, range.index));
      return add({range.index, cut, range.end}, settled(value, {{*sharp, false}}, range.index));
    }
    Dim begin = *as_dim(range.begin);
    Dim end = *as_dim(range.end);
    std::vector<std::pair<Guard, bool>> inside;
    for (const Guard& guard : guards) {
      inside.emplace_back(guard, is_low_inside(builder_, range, guard));
      if (inside.back().second) end = min(end, guard.lowest_cut);
      if (!inside.back().second) begin = max(begin, guard.highest_cut);
    }
    const Expr left = clamped(begin, range);
    const Expr right = clamped(end, {range.index, left, range.end});
    add_whole({range.index, range.begin, left}, value);
    add_whole({range.index, left, right}, settled(value, inside, range.index));
    add_whole({range.index, right, range.end}, value);
  }

 private:
  [[nodiscard]] Expr clamped(const Dim& cut, const Range& range) const {
    return poly(builder_.facts().simplify(min(max(cut, *as_dim(range.begin)), *as_dim(range.end))));
  }

  void add_whole(const Range& range, const Expr& value) {
    if (has_empty_range({&range, 1})) return;
    const auto store = [&] { builder_.store(target_, value); };
    const LoopPlan plan = builder_.planner.plan_store(range, target_, value, builder_.facts());
    if (plan.lanes) return builder_.vector_loop(*plan.lanes, store);
    builder_.loops({&range, 1}, store);
  }

  Builder& builder_;
  const Expr& target_;
  int splits_ = 0;
};

}  // namespace

Expr in_interior(Builder& builder, const Range& range, const Expr& value) {
  std::vector<std::pair<Guard, bool>> inside;
  for (const Guard& guard : guards_of(builder, range, value))
    inside.emplace_back(guard, is_low_inside(builder, range, guard));
  return inside.empty() ? value : settled(value, inside, range.index);
}

void add_innermost_loops(Builder& builder, const Range& range, const Expr& target, const Expr& value) {
  Splitter(builder, target).add(range, value);
}

}  // namespace hdfg::loops
