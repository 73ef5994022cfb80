// Takes out what an edit has left unreachable.
#pragma once

#include <set>
#include <string>

#include "hdfg/graph.h"

namespace hdfg::edit {

/// What is worth keeping for its own sake.
enum class Roots : uint8_t {
  Outputs,    ///< State and checks stay only where an output needs their work.
  Interface,  ///< Also the top's own state, checks, and calls that have no result.
  Effects,    ///< Also each call that has state.
};

/// Also drops the inputs and params that nothing reads, but for `kept_arguments`, and the symbols that are
/// left over. An instance that was never edited stays whole or goes whole.
[[nodiscard]] Program prune(const Program& program, Roots roots = Roots::Interface,
                            const std::set<std::string>& kept_arguments = {});

/// The top's inputs and params that nothing reads.
[[nodiscard]] std::set<std::string> unread_arguments(const Program& program);

}  // namespace hdfg::edit
