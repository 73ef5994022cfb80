// A pass, as those of passes.h.
#pragma once

#include "hdfg/graph.h"

namespace hdfg {

/// Reorders the axes of temporaries, so that convolutions find their channels side by side.
[[nodiscard]] Program put_channels_last(const Program& program);

}  // namespace hdfg
