// Instances that watch tensors and keep what they see as state, which any target can then show.
#pragma once

#include <optional>
#include <string>

#include "hdfg/passes/editing.h"

namespace hdfg::edit {

/// A call whose states `low` and `high` are the extremes of the tensor and of zero: one of each, or one along
/// `channel`.
[[nodiscard]] Node range_probe(const Graph& graph, ValueId tensor, std::optional<size_t> channel,
                               const std::string& label);

/// A call whose states `noise` and `signal` are the sums of the squares of `got - wanted` and of `wanted`.
[[nodiscard]] Node error_probe(const Graph& graph, ValueId got, ValueId wanted, const std::string& label);

}  // namespace hdfg::edit
