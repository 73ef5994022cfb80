// Reshapes, transposes and slices of a constant, much faster than the interpreter makes them.
#pragma once

#include <optional>

#include "hdfg/graph.h"

namespace hdfg {

/// The result of the equation `node`, if it fills its output with elements of its one input, `source`, at
/// fixed strides, and cannot fail. A reshape shares the elements.
[[nodiscard]] std::optional<Tensor> rearranged(const Graph& graph, const Node& node, const Tensor& source);

/// Whether the matrices are each other's transposes, bit for bit. Stops at the first difference.
[[nodiscard]] bool is_transpose(const Tensor& a, const Tensor& b);

}  // namespace hdfg
