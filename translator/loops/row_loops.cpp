// The loops of a RowGroup.
#include "translator/loops/group_loops.h"
#include "translator/loops/normalize.h"

namespace hdfg::loops {
namespace {

/// Divides a row by its sum as a product with the inverse. That rounds once more, which would matter with an
/// exact divisor; but a float sum depends on the order of its terms already.
void invert_sums(const Machine& machine, std::vector<Member>& members) {
  std::set<BufferId> sums;
  for (const Member& member : members) {
    const Expr& value = member.nest.value;
    if (value->op == Op::Reduce && value->reduction == Reduction::Sum && is_float(value->type) &&
        machine.has_vectors(Op::Mul, value->type) && machine.has_vectors(Op::Div, value->type)) {
      sums.insert(member.nest.target->slot);
    }
  }
  const auto by_inverse = [&](const Expr& expr) {
    if (expr->op != Op::Div || expr->args[1]->op != Op::Read || !sums.contains(expr->args[1]->slot))
      return expr;
    const Expr inverse = apply(Op::Div, {constant(real_scalar(1, expr->type)), expr->args[1]});
    // The inverse of a subnormal sum overflows.
    return select(apply(Op::IsInf, {inverse}), expr, apply(Op::Mul, {expr->args[0], inverse}));
  };
  for (Member& member : members) member.nest.value = rewrite(member.nest.value, by_inverse);
}

/// Leaves each inner buffer one row, or the rows of one block.
void shrink_to_rows(Module& module, const RowGroup& group, const AxisPart& block,
                    std::vector<Member>& members) {
  std::set<BufferId> done;
  for (size_t n = 0; n < members.size(); ++n) {
    const BufferId buffer = members[n].nest.target->slot;
    if (!members[n].is_inner || !done.insert(buffer).second) continue;
    std::vector<std::optional<AxisPart>> parts(module.buffer(buffer).shape.size());
    for (const size_t axis : group.row_ranges[n]) parts[axis] = AxisPart{0};
    parts[group.row_ranges[n].back()] = block;
    shrink(module, buffer, parts, members);
  }
}

}  // namespace

void lower_group(Builder& builder, const RowGroup& group, std::vector<Member> members) {
  builder.schedules_used.insert(group.has_products ? Schedule::Attention : Schedule::Rows);
  invert_sums(builder.machine, members);
  const Expr cycles = work_of(builder, members).cycles();
  std::vector<Range> shared;
  for (const size_t position : group.row_ranges.front())
    shared.push_back(members.front().nest.ranges[position]);
  for (size_t n = 0; n < members.size(); ++n) take_out_ranges(members[n].nest, group.row_ranges[n], shared);

  AxisPart block{0};
  if (group.block > 1) {
    const Range rows = shared.back();
    const Blocks blocks = blocks_of(builder.module, rows, group.block);
    for (Member& member : members)
      member.nest.ranges.insert(member.nest.ranges.begin(),
                                {rows.index, poly(blocks.first), poly(blocks.end)});
    shared.back() = blocks.range;
    block = {blocks.first, std::min(group.block, as_dim(rows.end)->constant().value_or(group.block))};
  }
  shrink_to_rows(builder.module, group, block, members);
  drop_unit_ranges(shared, {});
  shared_loops(builder, shared, cycles, [&] {
    std::set<BufferId> provided;
    for (const Member& member : members) {
      const BufferId buffer = member.nest.target->slot;
      if (member.is_inner && provided.insert(buffer).second) builder.provide(buffer);
      lower_nest(builder, member.nest, member.failure_for, Sharing::Taken);
    }
  });
}

}  // namespace hdfg::loops
