#include "translator/loops/members.h"

#include <algorithm>

namespace hdfg::loops {

std::vector<Expr*> exprs_of(std::vector<Member>& members) {
  std::vector<Expr*> exprs;
  for (Member& member : members) exprs.insert(exprs.end(), {&member.nest.target, &member.nest.value});
  return exprs;
}

Work work_of(Builder& builder, const std::vector<Member>& members) {
  Work work;
  for (const Member& member : members) work.add(work_of(builder, member.nest));
  return work;
}

void take_out_ranges(Nest& nest, std::span<const size_t> positions, std::span<const Range> shared) {
  std::map<std::string, Dim> indices;
  for (size_t n = 0; n < positions.size(); ++n)
    indices.emplace(nest.ranges[positions[n]].index, Dim::index(shared[n].index));
  std::erase_if(nest.ranges, [&](const Range& range) { return indices.contains(range.index); });
  nest.target = substitute_indices(nest.target, indices);
  nest.value = substitute_indices(nest.value, indices);
}

Blocks blocks_of(Module& module, const Range& whole, int64_t size) {
  const Dim count = *as_dim(whole.end);
  const Range range{module.fresh_index(fmt::format("{}_block", stem_of(whole.index))), poly(0),
                    poly(floor_div(count + size - 1, size))};
  if (range.end == poly(1)) return {range, 0, count};
  const Dim first = Dim::index(range.index) * size;
  return {range, first, mod(count, size) == 0 ? first + size : min(first + size, count)};
}

void shrink(Module& module, BufferId buffer, std::span<const std::optional<AxisPart>> parts,
            std::vector<Member>& members) {
  Shape shape;
  for (size_t axis = 0; axis < parts.size(); ++axis) {
    if (!parts[axis]) shape.push_back(module.buffer(buffer).shape[axis]);
    if (parts[axis] && parts[axis]->size) shape.push_back(*parts[axis]->size);
  }
  module.buffer(buffer).shape = std::move(shape);
  const auto within_parts = [&](const Expr& expr) {
    if (expr->op != Op::Read || expr->slot != buffer) return expr;
    std::vector<Expr> subscripts;
    for (size_t axis = 0; axis < parts.size(); ++axis) {
      if (!parts[axis]) subscripts.push_back(expr->args[axis]);
      if (parts[axis] && parts[axis]->size)
        subscripts.push_back(apply(Op::Sub, {expr->args[axis], poly(parts[axis]->origin)}));
    }
    return read(buffer, expr->type, std::move(subscripts));
  };
  for (Expr* expr : exprs_of(members)) *expr = rewrite(*expr, within_parts);
}

}  // namespace hdfg::loops
