// The loops of a StencilGroup.
#include <algorithm>
#include <array>

#include "translator/loops/group_loops.h"
#include "translator/loops/normalize.h"

namespace hdfg::loops {
namespace {

constexpr int64_t kAlignedTileLine = 16;
constexpr int64_t kShortestAlignedLine = 256;

/// Narrows the member's ranges to what the tile needs, and gives the parts that its buffer must hold.
/// `origins` has the first element of the tile.
std::vector<std::optional<AxisPart>> narrow_to_tile(Nest& nest,
                                                    std::span<const std::optional<TileWindow>> windows,
                                                    const StencilGroup& group, const Shape& origins,
                                                    const Facts& facts) {
  std::vector<std::optional<AxisPart>> parts(windows.size());
  for (size_t axis = 0; axis < windows.size(); ++axis) {
    if (!windows[axis]) continue;
    const TileWindow& window = *windows[axis];
    const Dim origin = origins[window.axis] * window.scale + window.low;
    const int64_t size = window.size(group.tile[window.axis]);
    Range& range = nest.ranges[axis];
    range = {range.index, poly(facts.simplify(max(origin, 0))),
             poly(facts.simplify(min(origin + size, *as_dim(range.end))))};
    parts[axis] = AxisPart{origin, size};
  }
  return parts;
}

/// What most reads of the buffer add to their last subscript.
int64_t commonest_offset(BufferId buffer, const std::vector<Member>& members) {
  std::map<int64_t, int> counts;
  for (const Member& member : members) {
    visit(member.nest.value, [&](const Expr& expr) {
      if (expr->op == Op::Read && expr->slot == buffer)
        ++counts[as_dim(expr->args.back()).value_or(0).offset()];
    });
  }
  return counts.empty()
             ? 0
             : std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; })->first;
}

/// A load that straddles cache lines costs two, so a long line is laid out for its commonest reads. An odd
/// number of units keeps lines that follow each other from meeting in the cache.
void align_lines(std::optional<AxisPart>& line, const Dim& whole, int64_t offset) {
  const AxisPart needed = line.value_or(AxisPart{0, whole});
  const int64_t size = needed.size->constant().value_or(0);
  if (size < kShortestAlignedLine) return;
  const int64_t before = mod(Dim(needed.origin.offset()) - offset, kAlignedTileLine).offset();
  const int64_t units = (before + size + kAlignedTileLine - 1) / kAlignedTileLine;
  line = AxisPart{needed.origin - before, (units | 1) * kAlignedTileLine};
}

}  // namespace

void lower_group(Builder& builder, const StencilGroup& group, std::vector<Member> members) {
  builder.schedules_used.insert(Schedule::Stencils);
  Module& module = builder.module;
  const Expr cycles = work_of(builder, members).cycles();
  std::vector<Range> tiles;
  Shape origins(group.tile.size());
  for (size_t axis = 0; axis < group.tile.size(); ++axis) {
    if (group.tile[axis] == 0) continue;
    const Blocks blocks = blocks_of(module, members.back().nest.ranges[axis], group.tile[axis]);
    tiles.push_back(blocks.range);
    origins[axis] = blocks.first;
  }
  const Facts in_tile = Context{builder.facts()}.inside(tiles).facts;
  for (size_t n = 0; n < members.size(); ++n) {
    std::vector parts = narrow_to_tile(members[n].nest, group.windows[n], group, origins, in_tile);
    if (!members[n].is_inner) continue;
    const BufferId buffer = members[n].nest.target->slot;
    align_lines(parts.back(), module.buffer(buffer).shape.back(), commonest_offset(buffer, members));
    shrink(module, buffer, parts, members);
  }
  shared_loops(builder, tiles, cycles, [&] {
    for (auto& [nest, failure_for, is_inner] : members) {
      if (is_inner) builder.provide(nest.target->slot);
      // No member can fail, though that is too hard to prove again of a tile.
      const std::array exprs{&nest.target, &nest.value};
      drop_unit_ranges(nest.ranges, exprs);
      if (has_empty_range(nest.ranges)) continue;
      for (Expr* expr : exprs) *expr = normalized(*expr, builder.facts());
      builder.start_nest(kNone);
      schedule(builder, nest, Sharing::Taken);
    }
  });
}

}  // namespace hdfg::loops
