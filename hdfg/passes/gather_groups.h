// A pass, as those of passes.h.
#pragma once

#include "hdfg/graph.h"

namespace hdfg {

/// Moves together the equations that one kernel can compute.
[[nodiscard]] Program gather_groups(const Program& program);

}  // namespace hdfg
