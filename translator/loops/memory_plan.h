// Where each buffer lies in an instance's memory.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "translator/loops/ir.h"

namespace hdfg::loops {

inline constexpr int64_t kAlignment = 64;

struct Region {
  std::map<BufferId, int64_t> offsets;  ///< In bytes; each is aligned.
  int64_t bytes = 0;

  /// Puts a buffer after all the others. `sizes` has the greatest value of each symbol of its shape.
  void append(const Module& module, BufferId buffer, const SymbolValues& sizes = {});
};

/// The statements of the run, each before those that it holds. A step is a position in this list.
[[nodiscard]] std::vector<const Statement*> steps_of(const Module& module);

/// The first and the last step that need a temporary.
struct Life {
  int first;
  int last;
};

struct ArenaPlan {
  /// Of each temporary in the arena. Two overlap there only if they are never live together.
  std::map<BufferId, Life> lives;
  /// The arena, where every temporary has a fixed size.
  Region fixed;
  /// Otherwise these are placed at run time. A slot's tenants take turns, and have about the same size.
  std::vector<std::vector<BufferId>> slots;

  [[nodiscard]] Life life_of(const std::vector<BufferId>& slot) const {
    return {lives.at(slot.front()).first, lives.at(slot.back()).last};
  }
};

/// The run's arena, and what lasts as long as the instance.
struct MemoryPlan : ArenaPlan {
  Region kept;
};

/// The tenant whose size is the slot's.
[[nodiscard]] BufferId largest_in(const Module& module, const std::vector<BufferId>& slot);

/// What the run or a reset uses. Any other constant, given or prepared, is needed only during setup.
[[nodiscard]] std::set<BufferId> used_after_setup(const Module& module);

/// The state, and what setup prepares for later.
[[nodiscard]] Region place_kept(const Module& module, const SymbolValues& sizes = {});

/// For the temporaries of these statements.
[[nodiscard]] ArenaPlan plan_arena(const Module& module, const Body& run);

/// For all that only setup needs, including the constants that it has `loaded` as it goes. A step is a
/// position in Module::setup.
[[nodiscard]] ArenaPlan plan_setup(const Module& module, const std::set<BufferId>& loaded);

/// Leaves out the temporaries that nothing uses. Throws Error for a buffer that no memory could hold.
[[nodiscard]] MemoryPlan plan_memory(const Module& module);

/// The memory of an instance, as generated code lays it out. All bytes are rounded up to kAlignment.
struct MemoryUse {
  struct Place {
    int64_t offset;
    int64_t bytes;
  };
  std::map<BufferId, Place> temporaries;  ///< In the arena.
  std::map<BufferId, Place> kept;         ///< In a block of their own.
  int64_t arena_bytes = 0;
  int64_t peak_bytes = 0;      ///< The most that is live at one step.
  int64_t no_reuse_bytes = 0;  ///< All temporaries together.
  int64_t state_bytes = 0;
  int64_t prepared_bytes = 0;
  int64_t constant_bytes = 0;  ///< Without the constants that only setup reads.

  [[nodiscard]] int64_t persistent_bytes() const { return state_bytes + prepared_bytes + constant_bytes; }
};

/// `symbols` has a value for each of the module's. Throws Error where a size is too large.
[[nodiscard]] MemoryUse memory_use(const Module& module, const MemoryPlan& plan, const SymbolValues& symbols,
                                   int64_t workers);

}  // namespace hdfg::loops
