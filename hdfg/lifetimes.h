// When the interpreter may let go of each value: that frees memory, and lets the next update work in place.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "hdfg/graph.h"

namespace hdfg::interpret {

/// The values that nothing needs once a node has reached some point.
struct Releases {
  std::vector<ValueId> after_reading;  ///< It has taken its inputs.
  std::vector<ValueId> after_pass;     ///< A loop has taken the results of its body.
  std::vector<ValueId> after_running;
};

using Lifetimes = std::unordered_map<const Node*, Releases>;

/// Adds `nodes` and those in their blocks, after which only `results` are needed.
void find_lifetimes(std::span<const Node> nodes, const std::vector<ValueId>& results, Lifetimes& lifetimes);

}  // namespace hdfg::interpret
