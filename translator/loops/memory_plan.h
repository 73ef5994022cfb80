// Where each buffer lies in an instance's memory.
#pragma once

#include <map>
#include <vector>

#include "translator/loops/ir.h"

namespace hdfg::loops {

inline constexpr int64_t kAlignment = 64;

struct Region {
  std::map<BufferId, int64_t> offsets;  ///< In bytes; each is aligned.
  int64_t bytes = 0;

  /// Puts a buffer of fixed size after all the others.
  void append(const Module& module, BufferId buffer);
};

/// The statements of the run, each before those that it holds. A step is a position in this list.
[[nodiscard]] std::vector<const Statement*> steps_of(const Module& module);

/// The first and the last step that need a temporary.
struct Life {
  int first;
  int last;
};

struct MemoryPlan {
  /// State, and what setup prepares.
  Region kept;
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

/// The tenant whose size is the slot's.
[[nodiscard]] BufferId largest_in(const Module& module, const std::vector<BufferId>& slot);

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
