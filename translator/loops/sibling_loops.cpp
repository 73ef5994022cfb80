// The loops of a SiblingGroup.
#include <algorithm>
#include <numeric>

#include "translator/loops/access.h"
#include "translator/loops/group_loops.h"
#include "translator/loops/normalize.h"

namespace hdfg::loops {
namespace {

/// Shorter loops are better turned round, which each member decides alone.
constexpr double kShortestSiblingLoop = 8;
/// Fewer lines are shared among the workers in pieces.
constexpr double kFewestSiblingLines = 16;
constexpr int64_t kSiblingPiece = 1024;

/// Gives all members the first one's ranges, merged as far as memory allows, and takes those from them.
std::vector<Range> common_ranges(Builder& builder, std::vector<Member>& members) {
  std::vector<Range> ranges = members.front().nest.ranges;
  std::vector<size_t> all(ranges.size());
  std::iota(all.begin(), all.end(), 0);
  for (Member& member : members) take_out_ranges(member.nest, all, ranges);
  const std::vector<Expr*> exprs = exprs_of(members);
  drop_unit_ranges(ranges, exprs);
  for (Expr* expr : exprs) *expr = normalized(*expr, builder.facts());
  while (merge_last_two(builder.module, ranges, exprs, builder.facts())) {
  }
  return ranges;
}

/// One plan for the innermost loop, unless it would cost some members their vectors.
std::optional<LoopPlan> common_plan(Builder& builder, std::span<const Range> ranges,
                                    const std::vector<Member>& members) {
  for (const Range& range : ranges) builder.planner.note(range);
  if (builder.planner.nominal_extent(ranges.back()) < kShortestSiblingLoop) return std::nullopt;
  const Facts outer = Context{builder.facts()}.inside(ranges.first(ranges.size() - 1)).facts;
  std::optional<LoopPlan> common;
  for (const Member& member : members) {
    const LoopPlan plan =
        builder.planner.plan_store(ranges.back(), member.nest.target, member.nest.value, outer);
    if (!common) common = plan;
    if (plan.lanes.has_value() != common->lanes.has_value()) return std::nullopt;
    if (!plan.lanes) continue;
    if (byte_size(plan.lanes->widest) > byte_size(common->lanes->widest))
      common->lanes->widest = plan.lanes->widest;
    // The members fill each other's waits.
    common->lanes->parts = std::min(common->lanes->parts, plan.lanes->parts);
  }
  return common;
}

bool is_read_by(std::span<const Member> members, BufferId buffer) {
  bool found = false;
  for (const Member& member : members)
    visit(member.nest.value,
          [&](const Expr& expr) { found = found || (expr->op == Op::Read && expr->slot == buffer); });
  return found;
}

/// A variable with the value of one element. It keeps the element's subscripts, by which the builder sees
/// that it changes with the loop.
Expr held_element(Builder& builder, const Expr& element, const Expr& value, bool is_vector) {
  const Buffer whole = builder.module.buffer(element->slot);
  const std::string name = whole.name.substr(whole.name.rfind('/') + 1) + "_value";
  const BufferId local = builder.module.add({name, whole.type, whole.shape, Storage::Local, {}, is_vector});
  Expr variable = read(local, whole.type, element->args);
  builder.store(variable, value);
  return variable;
}

void add_sibling_stores(Builder& builder, std::span<const Member> members, bool is_vector) {
  std::map<BufferId, Expr> held;
  for (size_t n = 0; n < members.size(); ++n) {
    const Expr& target = members[n].nest.target;
    Expr value = rewrite(members[n].nest.value, [&](const Expr& expr) {
      return expr->op == Op::Read && held.contains(expr->slot) ? held.at(expr->slot) : expr;
    });
    if (is_read_by(members.subspan(n + 1), target->slot)) {
      value = held_element(builder, target, value, is_vector);
      held.insert_or_assign(target->slot, value);
    }
    if (!members[n].is_inner) builder.store(target, value);
  }
}

}  // namespace

void lower_group(Builder& builder, const SiblingGroup& /*group*/, std::vector<Member> members) {
  std::vector<Member> together = members;
  std::vector<Range> ranges = common_ranges(builder, together);
  const std::optional<LoopPlan> plan = common_plan(builder, ranges, together);
  if (!plan) {
    for (Member& member : members)
      lower_nest(builder, std::move(member.nest), member.failure_for, Sharing::Allowed);
    return;
  }
  builder.schedules_used.insert(Schedule::Siblings);
  const Expr cycles = work_of(builder, members).cycles();
  Range line = ranges.back();
  ranges.pop_back();
  double lines = 1;
  for (const Range& range : ranges) lines *= builder.planner.nominal_extent(range);
  const bool may_be_shared =
      cycles->op != Op::Const || cycles->value.real >= builder.machine.least_shared_cycles;
  if (lines < kFewestSiblingLines && may_be_shared) {
    const Blocks pieces = blocks_of(builder.module, line, kSiblingPiece);
    ranges.push_back(pieces.range);
    line = {line.index, poly(pieces.first), poly(pieces.end)};
    drop_unit_ranges(ranges, {});
  }
  builder.start_nest(kNone);
  const auto add_stores = [&] { add_sibling_stores(builder, together, plan->lanes.has_value()); };
  shared_loops(builder, ranges, cycles, [&] {
    if (plan->lanes) return builder.vector_loop({line, plan->lanes->widest, plan->lanes->parts}, add_stores);
    builder.loops({&line, 1}, add_stores);
  });
}

}  // namespace hdfg::loops
