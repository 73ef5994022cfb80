// What dot is told, and what is foreseen, about the ranks of a diagram.
#pragma once

#include <vector>

#include "visualize/diagram.h"

namespace hdfg {

/// For each edge, the ranks that it must span so that each cluster comes after what it reads and before what
/// it gives. dot alone would put those beside the cluster, and make a chain of instances a wide staircase.
[[nodiscard]] std::vector<size_t> least_lengths(const Diagram& diagram);

/// A vertex that no other comes after. The diagram has one.
[[nodiscard]] size_t last_in_rank(const Diagram& diagram);

/// Whether a layout takes no more than seconds.
[[nodiscard]] bool can_lay_out(const Diagram& diagram);

}  // namespace hdfg
