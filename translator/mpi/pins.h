// What the user has said of the placement: the grid, `--shard` and the placement file.
#pragma once

#include <map>

#include "translator/mpi/layout.h"
#include "translator/target/options.h"

namespace hdfg::mpi {

inline constexpr int64_t kMostRanks = 1 << 16;
inline constexpr size_t kMostGridAxes = 8;

/// Throws Error past those limits.
[[nodiscard]] Grid grid_of(const GridOptions& options);

/// Placements by flat name.
using Pins = std::map<std::string, Placement>;

/// `flat` is a flat graph. Throws Error for a dimension, a tensor or an axis that there is none of.
[[nodiscard]] Pins pins_of(const Graph& flat, const GridOptions& options);

}  // namespace hdfg::mpi
