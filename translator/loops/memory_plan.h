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

struct MemoryPlan {
  /// State, and what setup prepares.
  Region kept;
  /// The arena starts with the temporaries of fixed size. Two overlap only if they are never live together.
  Region fixed;
  /// Then come the others, in slots that are placed at run time. A slot's tenants take turns.
  std::vector<std::vector<BufferId>> slots;
};

/// Leaves out the temporaries that nothing uses. Throws Error for a buffer that no memory could hold.
[[nodiscard]] MemoryPlan plan_memory(const Module& module);

}  // namespace hdfg::loops
