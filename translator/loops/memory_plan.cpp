#include "translator/loops/memory_plan.h"

#include <algorithm>

namespace hdfg::loops {
namespace {

/// The first and the last statement of the run that need a buffer.
struct Life {
  BufferId buffer;
  int first;
  int last;

  [[nodiscard]] bool meets(const Life& other) const { return first <= other.last && other.first <= last; }
};

class LifeFinder {
 public:
  explicit LifeFinder(const Module& module) : module_(module) {}

  void walk(const Body& body) {
    for (const Statement& statement : body) {
      const int start = ++now_;
      BufferUses uses;
      add_uses(module_, statement, uses);
      for (const BufferId buffer : uses.all) {
        if (module_.buffer(buffer).storage != Storage::Scratch) continue;
        lives.try_emplace(buffer, Life{buffer, start, start}).first->second.last = start;
      }
      for (const Body* held : bodies_of(statement)) walk(*held);
      if (statement.as<For>() == nullptr) continue;
      // The next pass may need what came from before the loop.
      for (auto& [buffer, life] : lives) {
        if (life.first < start && life.last >= start) life.last = now_;
      }
    }
  }

  std::map<BufferId, Life> lives;

 private:
  const Module& module_;
  int now_ = 0;
};

int64_t aligned_bytes(const Buffer& buffer) {
  Dim bytes = static_cast<int64_t>(byte_size(buffer.type));
  for (const Dim& size : buffer.shape) bytes = bytes * max(size, 0);
  if (bytes.offset() > kMaxTensorBytes) {
    throw Error({}, "'{}' is {}, which is more than the limit of {} GiB for a tensor", buffer.name,
                describe(buffer.type, buffer.shape), kMaxTensorBytes >> 30);
  }
  return (bytes.offset() + kAlignment - 1) / kAlignment * kAlignment;
}

/// Largest first, each at the lowest offset that is free for its whole life.
Region place_fixed(const Module& module, std::vector<Life> lives) {
  const auto bytes_of = [&](const Life& life) { return aligned_bytes(module.buffer(life.buffer)); };
  std::ranges::stable_sort(lives, std::greater<>(), bytes_of);
  Region region;
  std::multimap<int64_t, std::pair<Life, int64_t>> placed;  // From its start, to a buffer and its end.
  for (const Life& life : lives) {
    const int64_t bytes = bytes_of(life);
    int64_t offset = 0;
    for (const auto& [start, other] : placed) {
      if (start >= offset + bytes) break;
      if (life.meets(other.first)) offset = std::max(offset, other.second);
    }
    placed.emplace(offset, std::pair(life, offset + bytes));
    region.offsets.emplace(life.buffer, offset);
    region.bytes = std::max(region.bytes, offset + bytes);
  }
  return region;
}

/// In order of birth, each into a free slot: one whose last tenant had as many elements, if there is one.
std::vector<std::vector<BufferId>> place_in_slots(const Module& module, std::vector<Life> lives) {
  std::ranges::stable_sort(lives, {}, &Life::first);
  std::vector<std::vector<BufferId>> slots;
  std::vector<int> busy_until;
  const auto count_of = [&](BufferId buffer) { return product(module.buffer(buffer).shape); };
  for (const Life& life : lives) {
    size_t chosen = slots.size();
    for (size_t slot = 0; slot < slots.size(); ++slot) {
      if (busy_until[slot] >= life.first) continue;
      if (chosen == slots.size() || count_of(slots[slot].back()) == count_of(life.buffer)) chosen = slot;
    }
    slots.resize(std::max(slots.size(), chosen + 1));
    busy_until.resize(slots.size());
    slots[chosen].push_back(life.buffer);
    busy_until[chosen] = life.last;
  }
  return slots;
}

}  // namespace

void Region::append(const Module& module, BufferId buffer) {
  offsets.emplace(buffer, bytes);
  bytes += aligned_bytes(module.buffer(buffer));
}

MemoryPlan plan_memory(const Module& module) {
  MemoryPlan plan;
  for (const Storage storage : {Storage::State, Storage::Prepared}) {
    for (const BufferId buffer : module.buffers_in(storage)) plan.kept.append(module, buffer);
  }
  LifeFinder finder(module);
  finder.walk(module.run);
  std::vector<Life> fixed;
  std::vector<Life> symbolic;
  for (const auto& [buffer, life] : finder.lives)
    (constant_sizes(module.buffer(buffer).shape) ? fixed : symbolic).push_back(life);
  plan.fixed = place_fixed(module, std::move(fixed));
  plan.slots = place_in_slots(module, std::move(symbolic));
  return plan;
}

}  // namespace hdfg::loops
