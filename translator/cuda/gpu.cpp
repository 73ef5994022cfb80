#include "translator/cuda/gpu.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "translator/loops/access.h"
#include "translator/loops/normalize.h"

namespace hdfg::cuda {

using namespace loops;

Body launched(const KernelSite& site, Builder& builder, const Dim& blocks, int threads) {
  const Invoke invoke = site.add_kernel(builder);
  site.module.kernels[invoke.kernel].launch = {blocks, threads};
  return {{invoke}};
}

Dim bound_index(Builder& builder, std::string_view stem, const Dim& value, const std::optional<Dim>& limit) {
  const std::string index = builder.module.fresh_index(stem);
  builder.add({Bind{index, value}});
  builder.enter({index, poly(0), poly(limit.value_or(value + 1))});
  return Dim::index(index);
}

void strided_loop(Builder& builder, std::span<const Range> ranges, const Dim& first, int64_t step,
                  const Builder::Fill& fill) {
  const Range all = ranges.size() == 1 ? ranges[0]
                                       : Range{builder.module.fresh_index("item"), poly(0),
                                               poly(count_of(ranges, builder.facts()))};
  Body body = builder.repeated([&] {
    builder.enter(all);
    if (ranges.size() != 1) bind_indices(builder, ranges, Dim::index(all.index));
    fill();
  });
  builder.add({For{{all.index, poly(*as_dim(all.begin) + first), all.end}, std::move(body), step}});
}

void call_routine(Builder& builder, std::string name, std::vector<Argument> arguments) {
  builder.add({Routine{
      .file = kThreadsFile, .callee = {std::move(name)}, .arguments = std::move(arguments), .body = {}}});
}

Body Gpu::lower_nest(const KernelSite& site, Nest nest, const FailureFor& failure_for) const {
  const std::array exprs{&nest.target, &nest.value};
  drop_unit_ranges(nest.ranges, exprs);
  if (has_empty_range(nest.ranges)) return {};
  const Facts inner = Context{site.facts}.inside(nest.ranges).facts;
  for (Expr* expr : exprs) *expr = with_checks(site.module, *expr, inner, failure_for);
  Body body = hoist_checks(nest.ranges, exprs, site.facts);
  for (Expr* expr : exprs) *expr = normalized(*expr, site.facts);
  append(body, schedule(site, nest));
  return body;
}

Body Gpu::schedule(const KernelSite& site, const Nest& nest) const {
  // A thread that fails leaves its kernel, so others could not wait for it.
  const bool can_cooperate = site.machine.schedules && !has_checks(nest.target) && !has_checks(nest.value) &&
                             is_rectangular(nest.ranges) &&
                             is_injective(nest.target->args, nest.ranges, site.facts);
  std::optional<Body> body;
  if (can_cooperate && site.machine.allows(Schedule::Products)) body = as_product(*this, site, nest);
  if (can_cooperate && !body) body = by_warps(*this, site, nest);
  return body ? std::move(*body) : by_elements(site, nest);
}

Body Gpu::lower_group(const KernelSite& site, const Group& group, std::vector<Member> members) const {
  const auto can_fail = [&](const Member& member) {
    const Facts inner = Context{site.facts}.inside(member.nest.ranges).facts;
    return !is_safe(site.module, member.nest.value, inner) ||
           !is_safe(site.module, member.nest.target, inner) || contains(member.nest.value, Op::Pick);
  };
  const auto reduces = [](const Member& member) { return contains(member.nest.value, Op::Reduce); };
  const auto* rows = std::get_if<RowGroup>(&group.form);
  if (std::ranges::none_of(members, can_fail)) {
    if (std::optional<Body> body = rows != nullptr ? by_rows(site, *rows, members) : std::nullopt)
      return std::move(*body);
    if (rows == nullptr && std::ranges::none_of(members, reduces)) {
      std::vector<Range> ranges = members.front().nest.ranges;
      std::vector<size_t> all(ranges.size());
      std::iota(all.begin(), all.end(), 0);
      for (Member& member : members) take_out_ranges(member.nest, all, ranges);
      drop_unit_ranges(ranges, exprs_of(members));
      for (Expr* expr : exprs_of(members)) *expr = normalized(*expr, site.facts);
      return by_elements(site, std::move(ranges), std::move(members));
    }
  }
  Body body;
  for (Member& member : members) append(body, lower_nest(site, std::move(member.nest), member.failure_for));
  return body;
}

}  // namespace hdfg::cuda
