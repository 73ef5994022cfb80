// Kernels whose threads do not work together. Neighbouring threads take neighbouring elements.
#include <algorithm>

#include "translator/cuda/gpu.h"
#include "translator/loops/access.h"

namespace hdfg::cuda {
namespace {

using namespace loops;

constexpr int kElementThreads = 256;
constexpr int64_t kPack = 4;  // As in runtime/threads.h.
constexpr double kShortestPackedLine = 32;

/// Runs `fill` on one thread for each combination of rectangular ranges.
Body one_thread_each(const KernelSite& site, Builder& builder, std::span<const Range> ranges,
                     const Builder::Fill& fill) {
  if (ranges.empty()) {
    fill();
    return launched(site, builder, 1, 1);
  }
  const Dim count = count_of(ranges, site.facts);
  const bool is_index = ranges.size() == 1 && ranges[0].begin == poly(0);
  const std::string item = is_index ? ranges[0].index : site.module.fresh_index("item");
  builder.add({Bind{item, Dim::index(kBlock) * kElementThreads + Dim::index(kThread)}});
  builder.when(is_below(Dim::index(item), count), [&] {
    builder.enter({item, poly(0), poly(count)});
    if (!is_index) bind_indices(builder, ranges, Dim::index(item));
    fill();
  });
  return launched(site, builder, ceil_div(count, kElementThreads), kElementThreads);
}

std::string short_name(const Module& module, BufferId buffer) {
  const std::string& name = module.buffer(buffer).name;
  return name.substr(name.rfind('/') + 1);
}

/// Gives each member's result to the later ones in a variable, and to `place` unless it is inner.
void add_members(Builder& builder, std::span<const Member> members,
                 const std::function<Expr(const Expr& access)>& place) {
  std::map<BufferId, Expr> held;
  for (const Member& member : members) {
    const Expr& target = member.nest.target;
    Expr value = rewrite(member.nest.value, [&](const Expr& expr) {
      if (expr->op != Op::Read || is_check(expr)) return expr;
      return held.contains(expr->slot) ? held.at(expr->slot) : place(expr);
    });
    if (&member != &members.back()) {
      // It keeps its subscripts, by which the builder sees that it changes with a loop.
      Buffer variable = builder.module.buffer(target->slot);
      variable.name = short_name(builder.module, target->slot) + "_value";
      variable.storage = Storage::Local;
      const Expr local = read(builder.module.add(variable), target->type, target->args);
      builder.store(local, value);
      value = held.insert_or_assign(target->slot, local).first->second;
    }
    if (!member.is_inner) builder.store(place(target), value);
  }
}

/// Each thread takes a few elements of a line, and moves them with vector instructions.
class PackedLoop {
 public:
  PackedLoop(Builder& builder, const Range& line, std::span<const Member> members)
      : builder_(builder), module_(builder.module), line_(line), members_(members) {}

  [[nodiscard]] bool pays() const {
    const auto suits = [&](const Member& member) {
      return is_contiguous(member.nest.target) && !contains(member.nest.value, Op::Reduce) &&
             !has_checks(member.nest.value);
    };
    return builder_.machine.schedules && builder_.planner.nominal_extent(line_) >= kShortestPackedLine &&
           std::ranges::all_of(members_, suits);
  }

  void add(const Dim& pack) {
    const Dim first = bound_index(builder_, fmt::format("{}_first", stem_of(line_.index)),
                                  *as_dim(line_.begin) + pack * kPack);
    const auto start_of = [&](const Expr& access) {
      return substitute_indices(offset_of(module_, access).fixed, {{line_.index, first}});
    };
    std::set<BufferId> written;
    for (const Member& member : members_) {
      visit(member.nest.value, [&](const Expr& access) {
        if (access->op != Op::Read || written.contains(access->slot) || !is_contiguous(access) ||
            find(access) != kNone)
          return;
        call_routine(builder_, "load_pack",
                     {{Pointer{add_pack(access), 0, true}},
                      {Pointer{access->slot}},
                      {start_of(access)},
                      {product(module_.buffer(access->slot).shape), "size"}});
      });
      written.insert(member.nest.target->slot);
      if (!member.is_inner && find(member.nest.target) == kNone) add_pack(member.nest.target);
    }
    const Range lanes{module_.fresh_index("n"), poly(0), poly(kPack)};
    builder_.start_nest(kNone);
    builder_.loops({&lanes, 1}, [&] {
      builder_.add({Bind{line_.index, first + Dim::index(lanes.index)}});
      builder_.enter({line_.index, line_.begin, poly(*as_dim(line_.end) + kPack)});
      const Expr is_inside = mod(*extent_of(line_), kPack) == 0
                                 ? boolean(true)
                                 : is_below(Dim::index(line_.index), *as_dim(line_.end));
      builder_.when(is_inside, [&] {
        builder_.enter(line_);
        add_members(builder_, members_, [&](const Expr& access) {
          return find(access) == kNone ? access : read(find(access), access->type, {index_expr(lanes.index)});
        });
      });
    });
    for (const Member& member : members_) {
      const Expr& target = member.nest.target;
      if (!member.is_inner)
        call_routine(builder_, "store_pack",
                     {{Pointer{target->slot, 0, true}},
                      {start_of(target)},
                      {Pointer{find(target)}},
                      {*as_dim(line_.end) - first, "count"}});
    }
  }

 private:
  [[nodiscard]] bool is_contiguous(const Expr& access) const {
    return !has_checks(access) && offset_of(module_, access).from_data.empty() &&
           stride_along(module_, access, line_.index) == Dim(1);
  }

  [[nodiscard]] BufferId find(const Expr& access) const {
    const auto found = std::ranges::find(packs_, access, &std::pair<Expr, BufferId>::first);
    return found == packs_.end() ? kNone : found->second;
  }

  BufferId add_pack(const Expr& access) {
    const BufferId pack =
        module_.add({short_name(module_, access->slot) + "_pack", access->type, {kPack}, Storage::Array});
    builder_.add({Array{pack}});
    return packs_.emplace_back(access, pack).second;
  }

  Builder& builder_;
  Module& module_;
  Range line_;
  std::span<const Member> members_;
  std::vector<std::pair<Expr, BufferId>> packs_;
};

/// The term of `target = target + term`, if the GPU can add it atomically.
std::optional<Expr> atomic_term(const Nest& nest) {
  const DType type = nest.target->type;
  const Expr& value = nest.value;
  if ((value->op != Op::Add && value->op != Op::Sub) || value->args[0] != nest.target || is_complex(type) ||
      byte_size(type) < 4)
    return std::nullopt;
  bool reads_target = false;
  for (const Expr& part : {value->args[1], nest.target}) {
    visit(part, [&](const Expr& expr) {
      reads_target = reads_target || (expr->op == Op::Read && expr->slot == nest.target->slot &&
                                      expr.id() != nest.target.id());
    });
  }
  if (reads_target) return std::nullopt;
  return value->op == Op::Add ? value->args[1] : apply(Op::Neg, {value->args[1]});
}

void add_atomically(Builder& builder, const Expr& target, const Expr& term) {
  Expr offset = poly(0);
  const Shape shape = builder.module.buffer(target->slot).shape;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    offset = apply(Op::Add, {apply(Op::Mul, {offset, poly(shape[axis])}), target->args[axis]});
  const Expr position = builder.value(offset);
  call_routine(builder, "add_to", {{Pointer{target->slot, 0, true}}, {position}, {builder.value(term)}});
}

}  // namespace

Body by_elements(const KernelSite& site, std::vector<Range> ranges, std::vector<Member> members) {
  Builder builder(site.module, site.machine, site.facts);
  if (members.size() > 1) builder.schedules_used.insert(Schedule::Siblings);
  while (site.machine.schedules && merge_last_two(site.module, ranges, exprs_of(members), site.facts)) {
  }
  if (!ranges.empty()) {
    if (PackedLoop packed(builder, ranges.back(), members); packed.pays()) {
      ranges.back() = {site.module.fresh_index("pack"), poly(0),
                       poly(ceil_div(*extent_of(ranges.back()), kPack))};
      return one_thread_each(site, builder, ranges, [&] { packed.add(Dim::index(ranges.back().index)); });
    }
  }
  return one_thread_each(site, builder, ranges, [&] {
    builder.start_nest(kNone);
    add_members(builder, members, [](const Expr& access) { return access; });
  });
}

Body by_elements(const KernelSite& site, Nest nest) {
  const bool writes_once = is_injective(nest.target->args, nest.ranges, site.facts);
  if (writes_once && is_rectangular(nest.ranges)) return by_elements(site, nest.ranges, {{nest, {}, false}});
  // The threads share the ranges along which no two meet at an element, and each runs the others in order.
  const std::optional<Expr> term = writes_once || !site.machine.schedules ? std::nullopt : atomic_term(nest);
  std::vector<Range> shared;
  std::vector<Range> own;
  for (const Range& range : nest.ranges) {
    const bool is_free = std::ranges::none_of(nest.ranges, [&](const Range& other) {
      return uses_index(range.begin, other.index) || uses_index(range.end, other.index);
    });
    const bool is_apart =
        writes_once || term || std::ranges::count(nest.target->args, index_expr(range.index)) > 0;
    (is_free && is_apart ? shared : own).push_back(range);
  }
  Builder builder(site.module, site.machine, site.facts);
  return one_thread_each(site, builder, shared, [&] {
    builder.start_nest(nest.target->slot);
    builder.loops(own, [&] {
      term ? add_atomically(builder, nest.target, *term) : builder.store(nest.target, nest.value);
    });
  });
}

}  // namespace hdfg::cuda
