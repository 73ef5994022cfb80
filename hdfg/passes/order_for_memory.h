// A pass, as those of passes.h.
#pragma once

#include "hdfg/graph.h"

namespace hdfg {

/// Reorders nodes so that few bytes are live at once. Errors and updates keep their order.
[[nodiscard]] Program order_for_memory(const Program& program);

}  // namespace hdfg
