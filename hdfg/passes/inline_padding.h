// A pass, as those of passes.h.
#pragma once

#include "hdfg/graph.h"

namespace hdfg {

/// Has sliding windows read through the guard of their padding, so that no padded copy is stored:
/// `max[r](padded[o + r, c])` becomes `max[r](x[o + r - 1, c] if 1 <= o + r < 9 else -inf)`.
///
/// It takes images with their channels last, and only the readers whose schedules test the guard once for
/// many elements: depthwise convolutions, pools, and the large 3x3 layers that Winograd's method runs.
[[nodiscard]] Program inline_padding(const Program& program);

}  // namespace hdfg
