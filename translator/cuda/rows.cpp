// Kernels in which the lanes of a warp share a row, and join their parts of its reductions by shuffles.
#include <algorithm>

#include "hdfg/arithmetic.h"
#include "translator/cuda/gpu.h"
#include "translator/loops/access.h"
#include "translator/loops/normalize.h"

namespace hdfg::cuda {
namespace {

using namespace loops;

constexpr int kWarp = 32;
constexpr int kWarpsInBlock = 4;
/// Of the 48 KiB that a block may declare.
constexpr int64_t kMostSharedBytes = 32768;
constexpr double kFewestWarpTerms = 16;
/// With this many results, a thread for each fills a GPU.
constexpr double kManyResults = 16384;
/// Fewer results than this, with more terms than that, are computed in pieces.
constexpr int64_t kFewResults = 64;
constexpr int64_t kManyTerms = 16384;
constexpr int64_t kPieces = 512;

/// The reductions that a warp can compute together, where it goes over `spread` after them.
std::vector<Expr> shared_reductions(const Builder& builder, const Expr& value,
                                    std::span<const Range> spread) {
  std::vector<Expr> found;
  visit_in_context(value, {}, [&](const Expr& expr, const Context& there) {
    if (expr->op != Op::Reduce || there.is_conditional || !there.ranges.empty() ||
        gives_index(expr->reduction) || !is_rectangular(ranges_of(expr)) ||
        std::ranges::count(found, expr) > 0)
      return;
    const auto is_used = [&](const Range& range) { return uses_index(expr, range.index); };
    if (spread.empty() ||
        (std::ranges::none_of(spread, is_used) && is_safe(builder.module, expr, builder.facts())))
      found.push_back(expr);
  });
  return found;
}

Expr reduce_in_warp(Builder& builder, const Expr& reduction, const Dim& lane) {
  const ReductionInfo& kind = info(reduction->reduction);
  Expr total = read(builder.module.add({std::string(kind.name), reduction->type, {}, Storage::Local}),
                    reduction->type, {});
  builder.add({Declare{total->slot, constant(identity(kind.reduction, reduction->type)), true}});
  std::vector<Range> ranges = ranges_of(reduction);
  Expr filter = filter_of(reduction);
  Expr term = body_of(reduction);
  while (merge_last_two(builder.module, ranges, std::array{&filter, &term}, builder.facts())) {
  }
  strided_loop(builder, ranges, lane, kWarp, [&] {
    builder.when(filter, [&] {
      builder.add({Store{total, apply(kind.step, {total, builder.value(term)})}});
    });
  });
  call_routine(builder, fmt::format("warp_{}", kind.name), {{total}});
  return total;
}

/// The nest's ranges are what is left of it within one row.
void add_row_member(Builder& builder, Nest nest, const Dim& lane) {
  builder.start_nest(kNone);
  for (const Expr& reduction : shared_reductions(builder, nest.value, nest.ranges))
    nest.value = replaced(nest.value, reduction, reduce_in_warp(builder, reduction, lane));
  builder.start_nest(kNone);
  const auto store = [&] { builder.store(nest.target, nest.value); };
  if (builder.module.buffer(nest.target->slot).storage == Storage::Local) return store();
  nest.ranges.empty() ? builder.when(apply(Op::Equal, {poly(lane), poly(0)}), store)
                      : strided_loop(builder, nest.ranges, lane, kWarp, store);
}

/// `fill` is given the lane.
Body one_warp_each(const KernelSite& site, Builder& builder, std::span<const Range> rows,
                   const std::function<void(const Dim&)>& fill) {
  const Dim count = count_of(rows, site.facts);
  const Dim lane = bound_index(builder, "lane", mod(Dim::index(kThread), kWarp), kWarp);
  const std::string row = site.module.fresh_index("row");
  builder.add({Bind{row, Dim::index(kBlock) * kWarpsInBlock + floor_div(Dim::index(kThread), kWarp)}});
  builder.when(is_below(Dim::index(row), count), [&] {
    builder.enter({row, poly(0), poly(count)});
    bind_indices(builder, rows, Dim::index(row));
    fill(lane);
  });
  return launched(site, builder, ceil_div(count, kWarpsInBlock), kWarp * kWarpsInBlock);
}

bool is_long_and_lonely(const Expr& reduction, std::span<const Range> results) {
  const Dim terms = count_of(ranges_of(reduction), {});
  return count_of(results, {}).constant().value_or(kFewResults) < kFewResults && !has_indices(terms) &&
         terms.constant().value_or(kManyTerms) >= kManyTerms;
}

/// Many warps each reduce a piece, and the nest then reduces those.
Body in_pieces(const Gpu& gpu, const KernelSite& site, const Nest& nest, const Expr& reduction) {
  Module& module = site.module;
  std::vector<Range> ranges = ranges_of(reduction);
  Expr filter = filter_of(reduction);
  Expr term = body_of(reduction);
  while (merge_last_two(module, ranges, std::array{&filter, &term}, site.facts)) {
  }
  const Range pieces{module.fresh_index("piece"), poly(0), poly(kPieces)};
  const Dim count = count_of(ranges, site.facts);
  const Dim length = ceil_div(count, kPieces * kWarp) * kWarp;
  const Dim first = Dim::index(pieces.index) * length;
  const Range items{module.fresh_index("item"), poly(first), poly(min(first + length, count))};
  std::map<std::string, Dim> indices;
  for (size_t n = 0; n < ranges.size(); ++n) {
    const Dim turns =
        floor_div(Dim::index(items.index), count_of(std::span(ranges).subspan(n + 1), site.facts));
    indices.emplace(ranges[n].index,
                    *as_dim(ranges[n].begin) + (n == 0 ? turns : mod(turns, *extent_of(ranges[n]))));
  }
  const Ranges all = joined(nest.ranges, {pieces});
  const Expr part =
      element_at(module, module.add({"pieces", reduction->type, extents_of(all), Storage::Scratch}), all);
  Builder builder(module, site.machine, site.facts);
  const Expr own = reduce(reduction->reduction, {items}, substitute_indices(filter, indices),
                          substitute_indices(term, indices));
  Body body = one_warp_each(site, builder, all, [&](const Dim& lane) {
    add_row_member(builder, {{}, part, own}, lane);
  });
  append(body, gpu.schedule(site, {nest.ranges, nest.target,
                                   replaced(nest.value, reduction,
                                            reduce(reduction->reduction, {pieces}, boolean(true), part))}));
  return body;
}

bool goes_along_memory(const Module& module, const Expr& reduction) {
  bool is_contiguous = false;
  visit(body_of(reduction), [&](const Expr& expr) {
    is_contiguous = is_contiguous ||
                    (expr->op == Op::Read && stride_along(module, expr, reduction->indices.back()) == Dim(1));
  });
  return is_contiguous;
}

/// Whether neighbouring threads, one for each result, would each read a line of their own.
bool strides_across_results(const Module& module, const Expr& reduction, const Range& last) {
  bool strides = false;
  visit(body_of(reduction), [&](const Expr& expr) {
    const std::optional<Dim> stride = expr->op == Op::Read ? stride_along(module, expr, last.index) : Dim(0);
    strides = strides || !stride || stride->constant().value_or(kWarp) >= kWarp / 2;
  });
  return strides;
}

/// Leaves each inner buffer one row: a variable, or a warp's part of the block's shared memory where it fits.
/// Gives the statements that make those parts.
Body keep_rows_near(Module& module, const RowGroup& group, std::vector<Member>& members) {
  Body arrays;
  int64_t room = kMostSharedBytes;
  for (size_t n = 0; n < members.size(); ++n) {
    const BufferId id = members[n].nest.target->slot;
    if (!members[n].is_inner) continue;
    const Buffer whole = module.buffer(id);
    std::vector<std::optional<AxisPart>> parts(whole.shape.size());
    Dim length = 1;
    for (size_t axis = 0; axis < parts.size(); ++axis) {
      const bool is_dropped = whole.shape[axis] == 1 || std::ranges::count(group.row_ranges[n], axis) > 0;
      is_dropped ? static_cast<void>(parts[axis] = AxisPart{0})
                 : static_cast<void>(length = length * whole.shape[axis]);
    }
    const int64_t bytes = std::min(length.constant().value_or(room), room) * kWarpsInBlock *
                          static_cast<int64_t>(byte_size(whole.type));
    if (length != 1 && (bytes > room || bytes <= 0)) continue;
    shrink(module, id, parts, members);
    module.buffer(id).storage = length == 1 ? Storage::Local : Storage::Slice;
    if (length == 1) continue;
    room -= bytes;
    const BufferId all =
        module.add({whole.name + "_rows", whole.type, {kWarpsInBlock, length}, Storage::Array});
    append(arrays, {{Array{all, true}}, {Slice{id, all, floor_div(Dim::index(kThread), kWarp) * length}}});
  }
  return arrays;
}

}  // namespace

std::optional<Body> by_warps(const Gpu& gpu, const KernelSite& site, const Nest& nest) {
  Builder builder(site.module, site.machine, site.facts);
  for (const Range& range : nest.ranges) builder.planner.note(range);
  bool pays = false;
  for (const Expr& reduction : shared_reductions(builder, nest.value, {})) {
    if (is_long_and_lonely(reduction, nest.ranges)) return in_pieces(gpu, site, nest, reduction);
    pays = pays || (nominal_count(builder, ranges_of(reduction)) >= kFewestWarpTerms &&
                    (nominal_count(builder, nest.ranges) < kManyResults ||
                     (goes_along_memory(site.module, reduction) &&
                      strides_across_results(site.module, reduction, nest.ranges.back()))));
  }
  if (!pays) return std::nullopt;
  return one_warp_each(site, builder, nest.ranges, [&](const Dim& lane) {
    add_row_member(builder, {{}, nest.target, nest.value}, lane);
  });
}

std::optional<Body> by_rows(const KernelSite& site, const RowGroup& group, std::vector<Member> members) {
  Builder builder(site.module, site.machine, site.facts);
  std::vector<Range> rows;
  for (const size_t position : group.row_ranges.front())
    rows.push_back(members.front().nest.ranges[position]);
  for (size_t n = 0; n < members.size(); ++n) {
    Nest& nest = members[n].nest;
    if (!is_rectangular(nest.ranges) || !is_injective(nest.target->args, nest.ranges, site.facts))
      return std::nullopt;
    take_out_ranges(nest, group.row_ranges[n], rows);
    drop_unit_ranges(nest.ranges, std::array{&nest.target, &nest.value});
    nest.value = normalized(nest.value, site.facts);
    const auto is_too_long = [&](const Expr& reduction) { return is_long_and_lonely(reduction, rows); };
    if (std::ranges::any_of(shared_reductions(builder, nest.value, {}), is_too_long)) return std::nullopt;
  }
  builder.schedules_used.insert(Schedule::Rows);
  for (Statement& statement : keep_rows_near(site.module, group, members)) builder.add(std::move(statement));
  return one_warp_each(site, builder, rows, [&](const Dim& lane) {
    for (const Member& member : members) {
      add_row_member(builder, member.nest, lane);
      if (&member != &members.back() &&
          site.module.buffer(member.nest.target->slot).storage != Storage::Local)
        call_routine(builder, "sync_warp", {});
    }
  });
}

}  // namespace hdfg::cuda
