// A pass, as those of passes.h.
#pragma once

#include "hdfg/graph.h"

namespace hdfg {

/// Reorders the axes of temporaries, so that convolutions find their channels side by side:
/// `y[n, f, o] = sum[c, r](x[n, c, o + r] * w[f, c, r])` becomes
/// `y[n, o, f] = sum[r, c](x[n, o + r, c] * w[r, c, f])`.
///
/// Ports keep their layout, and are copied where a convolution would read or write them across it. Large
/// filters keep theirs, since a product packs them anyway. Sums take their terms in another order.
[[nodiscard]] Program put_channels_last(const Program& program);

}  // namespace hdfg
