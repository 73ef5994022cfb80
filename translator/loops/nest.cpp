#include "translator/loops/nest.h"

#include <array>

#include "hdfg/passes/analysis.h"
#include "translator/loops/access.h"
#include "translator/loops/borders.h"
#include "translator/loops/contraction.h"
#include "translator/loops/guards.h"
#include "translator/loops/narrow_products.h"
#include "translator/loops/normalize.h"
#include "translator/loops/sparse_products.h"
#include "translator/loops/windows.h"
#include "translator/loops/winograd.h"

namespace hdfg::loops {
namespace {

/// This many passes spread evenly enough over the workers, and fewer than the second do not.
constexpr int64_t kManyPasses = 64;
constexpr int64_t kFewPasses = 4;
/// A slice of a vector loop is whole vectors at any width, and whole passes of several if the loop is long.
constexpr int64_t kShortGrain = 16;
constexpr int64_t kLongGrain = 128;

struct Order {
  Nest nest;
  double cycles;  ///< For each combination.
  bool is_vector = false;
};

/// The nest with its best index innermost.
Order best_order(Builder& builder, const Nest& nest) {
  for (const Range& range : nest.ranges) builder.planner.note(range);
  if (nest.ranges.empty()) return {nest, 1 + builder.planner.scalar_cycles(nest.value, builder.facts())};
  std::optional<Order> best;
  for (size_t position = nest.ranges.size(); position-- > 0;) {
    if (best && !can_be_innermost(nest.ranges, position)) continue;
    Nest order{with_innermost(nest.ranges, position), nest.target, nest.value};
    const Facts outer =
        Context{builder.facts()}.inside(std::span(order.ranges).first(order.ranges.size() - 1)).facts;
    const Expr interior = in_interior(builder, order.ranges.back(), nest.value);
    const LoopPlan plan = builder.planner.plan_store(order.ranges.back(), nest.target, interior, outer);
    // The design's own order follows memory, which the estimate does not see.
    constexpr double kClearGain = 0.75;
    if (!best || (plan.lanes && plan.cycles < kClearGain * best->cycles))
      best = {std::move(order), plan.cycles, plan.lanes.has_value()};
  }
  return *best;
}

bool may_pay(const Builder& builder, const Expr& cycles) {
  return cycles->op != Op::Const || cycles->value.real >= builder.machine.least_shared_cycles;
}

/// Calls `fill` with the part of [0, count) that one worker takes.
void share(Builder& builder, const Expr& cycles, const Dim& count, int64_t grain,
           const std::function<void(const Dim& first, const Dim& last)>& fill) {
  Module& module = builder.module;
  Parallel loop{cycles,
                count,
                grain,
                module.fresh_index("first"),
                module.fresh_index("last"),
                module.fresh_index("worker"),
                {}};
  loop.body = builder.repeated([&] {
    builder.enter({loop.first, poly(0), poly(count + 1)});
    builder.enter({loop.last, poly(0), poly(count + 1)});
    builder.planner.note(loop.first, 0);
    builder.planner.note(loop.last, count);
    builder.set_worker(loop.worker);
    fill(Dim::index(loop.first), Dim::index(loop.last));
  });
  builder.add({std::move(loop)});
}

bool has_few_passes(std::span<const Range> ranges) {
  const std::optional<int64_t> count =
      is_rectangular(ranges) ? count_of(ranges, {}).constant() : std::nullopt;
  return count && *count < kFewPasses;
}

void add_loops(Builder& builder, const Order& order, Sharing sharing) {
  const Nest& nest = order.nest;
  const std::span<const Range> outer = std::span(nest.ranges).first(nest.ranges.size() - 1);
  const auto add_innermost = [&](const Range& range) {
    add_innermost_loops(builder, range, nest.target, nest.value);
  };
  const Range& last = nest.ranges.back();
  const Expr cycles = builder.planner.work_of(nest.ranges, nest.value, order.cycles).cycles();
  if (sharing == Sharing::Taken || !may_pay(builder, cycles))
    return builder.loops(outer, [&] { add_innermost(last); });
  if (!has_few_passes(outer) || !is_rectangular(nest.ranges)) {
    return shared_loops(builder, outer, cycles, [&] { add_innermost(last); });
  }
  const bool is_short = builder.planner.nominal_extent(last) < kFewPasses * kLongGrain;
  const int64_t grain = !order.is_vector ? 1 : is_short ? kShortGrain : kLongGrain;
  share(builder, cycles, *extent_of(last), grain, [&](const Dim& first, const Dim& end) {
    const Dim begin = *as_dim(last.begin);
    builder.loops(outer, [&] { add_innermost({last.index, poly(begin + first), poly(begin + end)}); });
  });
}

/// How many leading ranges must run in order, because their combinations may reach one element.
size_t count_ordered(const Nest& nest, const Facts& facts) {
  const std::span<const Range> ranges = nest.ranges;
  size_t count = 0;
  while (!is_injective(nest.target->args, ranges.subspan(count),
                       Context{facts}.inside(ranges.first(count)).facts))
    ++count;
  return count;
}

}  // namespace

void lower_nest(Builder& builder, Nest nest, const FailureFor& failure_for, Sharing sharing) {
  const std::array exprs{&nest.target, &nest.value};
  drop_unit_ranges(nest.ranges, exprs);
  if (has_empty_range(nest.ranges)) return;
  const size_t ordered =
      builder.machine.schedules ? count_ordered(nest, builder.facts()) : nest.ranges.size();
  const Facts inner = Context{builder.facts()}.inside(nest.ranges).facts;
  for (Expr* expr : exprs) *expr = with_checks(builder.module, *expr, inner, failure_for);
  for (Statement& test : hoist_checks(nest.ranges, exprs, builder.facts())) builder.add(std::move(test));
  for (Expr* expr : exprs) *expr = normalized(*expr, builder.facts());

  builder.start_nest(ordered > 0 ? nest.target->slot : kNone);
  const std::span<const Range> ranges = nest.ranges;
  builder.loops(ranges.first(ordered), [&] {
    const Nest rest{
        {ranges.begin() + static_cast<ptrdiff_t>(ordered), ranges.end()}, nest.target, nest.value};
    schedule(builder, rest, sharing);
  });
}

void schedule(Builder& builder, const Nest& nest, Sharing sharing) {
  if (nest.ranges.empty()) return builder.store(nest.target, nest.value);
  if (Nest split = nest; builder.machine.schedules &&
                         split_divided_range(builder.module, split.ranges,
                                             std::array{&split.target, &split.value}, builder.facts())) {
    return schedule(builder, split, sharing);
  }
  if (lower_inside_and_borders(builder, nest, sharing) || lower_windows(builder, nest, sharing) ||
      lower_sparse_product(builder, nest, sharing) || lower_winograd(builder, nest, sharing) ||
      lower_narrow_product(builder, nest, sharing) || lower_contraction(builder, nest, sharing))
    return;
  Order best = best_order(builder, nest);
  Nest merged = nest;
  while (merge_last_two(builder.module, merged.ranges, std::array{&merged.target, &merged.value},
                        builder.facts())) {
  }
  if (merged.ranges.size() < nest.ranges.size()) {
    Order longer = best_order(builder, merged);
    constexpr double kSlightLoss = 1.1;
    if (longer.cycles <= kSlightLoss * best.cycles) best = std::move(longer);
  }
  add_loops(builder, best, sharing);
}

Work work_of(Builder& builder, const Nest& nest) {
  const Nest plain{nest.ranges, normalized(nest.target, builder.facts()),
                   normalized(nest.value, builder.facts())};
  return builder.planner.work_of(plain.ranges, plain.value, best_order(builder, plain).cycles);
}

void shared_loops(Builder& builder, std::span<const Range> ranges, const Expr& cycles,
                  const Builder::Fill& fill) {
  if (ranges.empty() || !may_pay(builder, cycles)) return builder.loops(ranges, fill);
  size_t taken = 1;
  const auto is_enough = [&] {
    return count_of(ranges.first(taken), {}).constant().value_or(0) >= kManyPasses;
  };
  while (taken < ranges.size() && is_rectangular(ranges.first(taken + 1)) && !is_enough()) ++taken;
  share(builder, cycles, count_of(ranges.first(taken), builder.facts()), 1,
        [&](const Dim& first, const Dim& last) {
          const Dim begin = taken == 1 ? *as_dim(ranges[0].begin) : Dim(0);
          const Range slice{taken == 1 ? ranges[0].index : builder.module.fresh_index("item"),
                            poly(begin + first), poly(begin + last)};
          builder.loops({&slice, 1}, [&] {
            if (taken == 1) builder.enter(ranges[0]);
            if (taken > 1) bind_indices(builder, ranges.first(taken), Dim::index(slice.index));
            builder.loops(ranges.subspan(taken), fill);
          });
        });
}

void bind_indices(Builder& builder, std::span<const Range> ranges, const Dim& position) {
  for (size_t n = 0; n < ranges.size(); ++n) {
    const Dim turns = floor_div(position, count_of(ranges.subspan(n + 1), builder.facts()));
    builder.add({Bind{ranges[n].index,
                      *as_dim(ranges[n].begin) + (n == 0 ? turns : mod(turns, *extent_of(ranges[n])))}});
    builder.enter(ranges[n]);
  }
}

}  // namespace hdfg::loops
