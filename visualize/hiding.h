// Takes parts out of a diagram.
#pragma once

#include <string>
#include <vector>

#include "visualize/diagram.h"

namespace hdfg {

/// Only the vertices for which `stays` holds, and the clusters around them. These may come in any order.
[[nodiscard]] Diagram pruned(Diagram diagram, const std::vector<bool>& stays);

/// For each vertex, whether it is a param or a constant, or only prepares those for other work.
[[nodiscard]] std::vector<bool> find_params(const Diagram& diagram);
[[nodiscard]] Diagram without_params(Diagram diagram);
/// Such as an argument that its component did not need.
[[nodiscard]] Diagram without_unused_constants(Diagram diagram);
/// Takes out the state that a run starts with, and so its feedback.
[[nodiscard]] Diagram without_state(Diagram diagram);

/// The work of one instance, with the tensors that enter and leave it as inputs and outputs.
[[nodiscard]] Diagram focused_on(Diagram diagram, const std::string& scope);

/// What stands for a closed cluster.
[[nodiscard]] Diagram::Vertex block_of(const Diagram::Cluster& cluster);
/// Each cluster for which `is_closed` holds becomes a block.
[[nodiscard]] Diagram collapsed(Diagram diagram, const std::vector<bool>& is_closed);
/// Moves what groups hold into the clusters around them.
[[nodiscard]] Diagram without_groups(Diagram diagram);

}  // namespace hdfg
