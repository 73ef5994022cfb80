// Constant folding that keeps the hierarchy.
#pragma once

#include "hdfg/graph.h"

namespace hdfg::edit {

/// Computes what depends only on constants and on params that have values, unless the result would outgrow
/// them. It does not enter calls of the library, which keep their rules in op configs.
[[nodiscard]] Program fold(const Program& program);

}  // namespace hdfg::edit
