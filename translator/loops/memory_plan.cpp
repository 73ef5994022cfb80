#include "translator/loops/memory_plan.h"

#include <algorithm>
#include <bit>

#include "translator/runtime/arena.h"

namespace hdfg::loops {
namespace {

static_assert(kAlignment == rt::kAlignment);

using Slots = std::vector<std::vector<BufferId>>;
using BytesOf = std::function<int64_t(BufferId)>;

class LifeFinder {
 public:
  explicit LifeFinder(const Module& module) : module_(module) {}

  /// Gives the temporaries that the body uses.
  std::set<BufferId> walk(const Body& body) {
    std::set<BufferId> used;
    for (const Statement& statement : body) {
      const int start = steps_++;
      BufferUses uses;
      add_uses(module_, statement, uses);
      std::erase_if(uses.all, [&](BufferId id) { return module_.buffer(id).storage != Storage::Scratch; });
      for (const BufferId buffer : uses.all)
        lives.try_emplace(buffer, Life{start, start}).first->second.last = start;
      for (const Body* held : bodies_of(statement)) uses.all.merge(walk(*held));
      if (statement.as<For>() != nullptr) {
        // The next pass may need what came from before the loop.
        for (const BufferId buffer : uses.all) {
          if (Life& life = lives.at(buffer); life.first < start) life.last = steps_ - 1;
        }
      }
      used.merge(uses.all);
    }
    return used;
  }

  std::map<BufferId, Life> lives;

 private:
  const Module& module_;
  int steps_ = 0;
};

/// A negative axis counts as empty.
Dim bytes_in(const Buffer& buffer) {
  Dim bytes = static_cast<int64_t>(byte_size(buffer.type));
  for (const Dim& size : buffer.shape) bytes = bytes * max(size, 0);
  return bytes;
}

int64_t aligned_bytes(const Buffer& buffer, const SymbolValues& symbols = {}, int64_t workers = 1) {
  const Dim bytes = substitute_indices(substitute_symbols(bytes_in(buffer), symbols), {{kWorkers, workers}});
  ensure(bytes.is_constant(), "a buffer's size depends only on the symbols and the workers");
  if (bytes.offset() > kMaxTensorBytes) {
    throw Error({}, "'{}' is {}, which is more than the limit of {} GiB for a tensor", buffer.name,
                describe(buffer.type, buffer.shape), kMaxTensorBytes >> 30);
  }
  return (bytes.offset() + kAlignment - 1) / kAlignment * kAlignment;
}

/// A temporary follows one of its size that died in the step before, whose memory is still in the cache.
/// Where there are too many to fit one by one, it follows the last to die of about its size.
Slots slots_for(const Module& module, const std::map<BufferId, Life>& lives) {
  std::vector<std::pair<int, BufferId>> births;
  births.reserve(lives.size());
  for (const auto& [buffer, life] : lives) births.emplace_back(life.first, buffer);
  std::ranges::sort(births);
  const bool is_crowded = std::ssize(lives) > rt::kMostFittedSlots;
  std::map<Dim, std::multimap<int, size_t>> busy_until;  // The slots of each size.
  Slots slots;
  for (const auto& [birth, id] : births) {
    Dim size = bytes_in(module.buffer(id));
    if (size.is_constant()) size = aligned_bytes(module.buffer(id));
    if (size.is_constant() && is_crowded) size = static_cast<int64_t>(std::bit_ceil<uint64_t>(size.offset()));
    std::multimap<int, size_t>& similar = busy_until[size];
    const auto busy = similar.lower_bound(birth);
    const bool follows = busy != similar.begin() && (is_crowded || std::prev(busy)->first == birth - 1);
    const size_t slot = follows ? similar.extract(std::prev(busy)).mapped() : slots.size();
    if (!follows) slots.emplace_back();
    slots[slot].push_back(id);
    similar.emplace(lives.at(id).last, slot);
  }
  return slots;
}

Region place_slots(const Module& module, const ArenaPlan& plan, const Slots& slots, const BytesOf& bytes_of) {
  std::vector<rt::Slot> table;
  std::vector<rt::Size> sizes;
  for (const std::vector<BufferId>& tenants : slots) {
    const Life life = plan.life_of(tenants);
    table.push_back({life.first, life.last, static_cast<int>(sizes.size())});
    sizes.emplace_back(bytes_of(largest_in(module, tenants)));
  }
  std::vector<rt::Block> blocks(slots.size());
  std::vector<int64_t> offsets(slots.size());
  Region arena;
  arena.bytes =
      rt::place(table.data(), static_cast<int>(table.size()), sizes.data(), blocks.data(), offsets.data())
          .value;
  for (size_t slot = 0; slot < slots.size(); ++slot) {
    for (const BufferId buffer : slots[slot]) arena.offsets.emplace(buffer, offsets[slot]);
  }
  return arena;
}

ArenaPlan plan_for(const Module& module, std::map<BufferId, Life> lives) {
  ArenaPlan plan{std::move(lives), {}, {}};
  Slots slots = slots_for(module, plan.lives);
  const auto is_fixed = [&](const auto& life) {
    return constant_sizes(module.buffer(life.first).shape).has_value();
  };
  if (std::ranges::all_of(plan.lives, is_fixed)) {
    plan.fixed =
        place_slots(module, plan, slots, [&](BufferId id) { return aligned_bytes(module.buffer(id)); });
  } else {
    plan.slots = std::move(slots);
  }
  return plan;
}

int64_t peak_of_live_bytes(const std::map<BufferId, Life>& lives, const BytesOf& bytes_of) {
  std::map<int, int64_t> changes;
  for (const auto& [buffer, life] : lives) {
    changes[life.first] += bytes_of(buffer);
    changes[life.last + 1] -= bytes_of(buffer);
  }
  int64_t live = 0;
  int64_t peak = 0;
  for (const auto& [step, change] : changes) peak = std::max(peak, live += change);
  return peak;
}

}  // namespace

void Region::append(const Module& module, BufferId buffer, const SymbolValues& sizes) {
  offsets.emplace(buffer, bytes);
  bytes += aligned_bytes(module.buffer(buffer), sizes);
}

std::vector<const Statement*> steps_of(const Module& module) {
  std::vector<const Statement*> steps;
  for_each_statement(module.run, [&](const Statement& statement) { steps.push_back(&statement); });
  return steps;
}

BufferId largest_in(const Module& module, const std::vector<BufferId>& slot) {
  return std::ranges::max(slot, {}, [&](BufferId id) { return bytes_in(module.buffer(id)).offset(); });
}

std::set<BufferId> used_after_setup(const Module& module) {
  std::set<BufferId> used = uses_of(module, module.run).all;
  used.merge(uses_of(module, module.reset).all);
  return used;
}

Region place_kept(const Module& module, const SymbolValues& sizes) {
  Region kept;
  for (const BufferId buffer : module.buffers_in(Storage::State)) kept.append(module, buffer, sizes);
  for (const BufferId buffer : used_after_setup(module)) {
    if (module.buffer(buffer).storage == Storage::Prepared) kept.append(module, buffer, sizes);
  }
  return kept;
}

ArenaPlan plan_arena(const Module& module, const Body& run) {
  LifeFinder finder(module);
  finder.walk(run);
  return plan_for(module, std::move(finder.lives));
}

ArenaPlan plan_setup(const Module& module, const std::set<BufferId>& loaded) {
  const std::set<BufferId> lasting = used_after_setup(module);
  std::map<BufferId, Life> lives;
  int step = 0;
  for (const Statement& statement : module.setup) {
    for (const BufferId buffer : uses_of(module, {statement}).all) {
      const Storage storage = module.buffer(buffer).storage;
      if (storage == Storage::Scratch || loaded.contains(buffer) ||
          (storage == Storage::Prepared && !lasting.contains(buffer)))
        lives.try_emplace(buffer, Life{step, step}).first->second.last = step;
    }
    ++step;
  }
  return plan_for(module, std::move(lives));
}

MemoryPlan plan_memory(const Module& module) { return {plan_arena(module, module.run), place_kept(module)}; }

MemoryUse memory_use(const Module& module, const MemoryPlan& plan, const SymbolValues& symbols,
                     int64_t workers) {
  const BytesOf bytes_of = [&](BufferId id) { return aligned_bytes(module.buffer(id), symbols, workers); };
  const Region arena = plan.slots.empty() ? plan.fixed : place_slots(module, plan, plan.slots, bytes_of);
  MemoryUse use;
  use.arena_bytes = arena.bytes;
  use.peak_bytes = peak_of_live_bytes(plan.lives, bytes_of);
  for (const auto& [buffer, offset] : arena.offsets) {
    use.temporaries[buffer] = {offset, bytes_of(buffer)};
    use.no_reuse_bytes += bytes_of(buffer);
  }
  for (const auto& [buffer, offset] : plan.kept.offsets) {
    use.kept[buffer] = {offset, bytes_of(buffer)};
    (module.buffer(buffer).storage == Storage::State ? use.state_bytes : use.prepared_bytes) +=
        bytes_of(buffer);
  }
  for (const BufferId buffer : used_after_setup(module)) {
    if (module.buffer(buffer).storage == Storage::Constant) use.constant_bytes += bytes_of(buffer);
  }
  return use;
}

}  // namespace hdfg::loops
