// Stores the factors of integer products in as few bits as their values need.
#pragma once

#include "hdfg/graph.h"

namespace hdfg {

/// Where both factors of an `i32` sum of products are shown to need at most 16 bits, the `i32` constants and
/// temporaries that they read become `u8`, `i8` or `i16`, less an offset if that takes one. So a quantised
/// tensor less its zero point stays small, and a lowering can tell that from its type.
///
/// Leaves a tensor that anything but an equation uses, or that is written in parts.
[[nodiscard]] Program narrow_factors(const Program& program);

}  // namespace hdfg
