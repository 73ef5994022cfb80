// Opens calls into their callers.
#pragma once

#include <functional>
#include <optional>

#include "hdfg/graph.h"

namespace hdfg {

struct FlattenOptions {
  /// Calls of the components for which this holds stay calls, and their callees stay as they are.
  std::function<bool(const Graph& callee)> keep = {};
  /// How many levels of calls to open; all of them if absent.
  std::optional<int> depth = {};
};

/// Inlines each call that the options do not keep. Results and flat names are unchanged.
[[nodiscard]] Program flatten(const Program& program, const FlattenOptions& options = {});

}  // namespace hdfg
