#include "translator/loops/row_loops.h"

#include <algorithm>

#include "hdfg/passes/analysis.h"
#include "translator/loops/normalize.h"

namespace hdfg::loops {
namespace {

/// Each step waits for the row's last reduction. Other rows fill that wait, which matters only in short ones.
constexpr int64_t kRowsTogether = 4;
constexpr double kShortRowCycles = 1024;
/// Blocks of rows must still be enough to share.
constexpr double kFewestBlocks = 16;

void rewrite_members(std::vector<RowMember>& members, const std::function<Expr(const Expr&)>& rule) {
  for (RowMember& member : members) {
    member.nest.target = rewrite(member.nest.target, rule);
    member.nest.value = rewrite(member.nest.value, rule);
  }
}

/// Divides a row by its sum as a product with the inverse. That rounds once more, which would matter with an
/// exact divisor; but a float sum depends on the order of its terms already.
void invert_sums(const Machine& machine, std::vector<RowMember>& members) {
  std::set<BufferId> sums;
  for (const RowMember& member : members) {
    const Expr& value = member.nest.value;
    if (value->op == Op::Reduce && value->reduction == Reduction::Sum && is_float(value->type) &&
        machine.has_vectors(Op::Mul, value->type) && machine.has_vectors(Op::Div, value->type)) {
      sums.insert(member.nest.target->slot);
    }
  }
  rewrite_members(members, [&](const Expr& expr) {
    if (expr->op != Op::Div || expr->args[1]->op != Op::Read || !sums.contains(expr->args[1]->slot))
      return expr;
    const Expr inverse = apply(Op::Div, {constant(real_scalar(1, expr->type)), expr->args[1]});
    // The inverse of a subnormal sum overflows.
    return select(apply(Op::IsInf, {inverse}), expr, apply(Op::Mul, {expr->args[0], inverse}));
  });
}

/// Makes the last shared range one of blocks, and gives each member the rows of a block.
void take_rows_together(Module& module, std::vector<Range>& shared, std::vector<RowMember>& members) {
  const Range rows = shared.back();
  const Dim count = *as_dim(rows.end);
  shared.back() = {module.fresh_index("block"), poly(0),
                   poly(floor_div(count + kRowsTogether - 1, kRowsTogether))};
  const Dim first = Dim::index(shared.back().index) * kRowsTogether;
  const Dim end = mod(count, kRowsTogether) == 0 ? first + kRowsTogether : min(first + kRowsTogether, count);
  std::set<BufferId> inner;
  for (RowMember& member : members) {
    member.nest.ranges.insert(member.nest.ranges.begin(), {rows.index, poly(first), poly(end)});
    if (!member.is_inner) continue;
    inner.insert(member.nest.target->slot);
    Shape& shape = module.buffer(member.nest.target->slot).shape;
    shape.insert(shape.begin(), kRowsTogether);
  }
  rewrite_members(members, [&](const Expr& expr) {
    if (expr->op != Op::Read || !inner.contains(expr->slot)) return expr;
    std::vector<Expr> subscripts = expr->args;
    subscripts.insert(subscripts.begin(), poly(Dim::index(rows.index) - first));
    return read(expr->slot, expr->type, std::move(subscripts));
  });
}

}  // namespace

void lower_rows(Builder& builder, std::vector<Range> shared, std::vector<RowMember> members) {
  invert_sums(builder.machine, members);
  Work work;
  std::vector<Expr*> exprs;
  for (RowMember& member : members) {
    work.add(work_of(builder, member.nest));
    member.nest.ranges.erase(member.nest.ranges.begin(), member.nest.ranges.begin() + std::ssize(shared));
    exprs.insert(exprs.end(), {&member.nest.target, &member.nest.value});
  }
  drop_unit_ranges(shared, exprs);
  double rows = 1;
  for (const Range& range : shared) rows *= builder.planner.nominal_extent(range);
  if (work.nominal / rows <= kShortRowCycles && rows >= kFewestBlocks * kRowsTogether) {
    take_rows_together(builder.module, shared, members);
  }
  shared_loops(builder, shared, work.cycles(), [&] {
    for (const RowMember& member : members) {
      if (member.is_inner) builder.provide(member.nest.target->slot);
      lower_nest(builder, member.nest, member.failure_for, Sharing::Taken);
    }
  });
}

}  // namespace hdfg::loops
