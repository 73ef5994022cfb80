// The built-in components that are no part of a design's structure: `array`, and the importers' libraries.
#pragma once

#include <map>

#include "hdfg/graph.h"

namespace hdfg::arrays {

/// Whether it is from a library that makes a model format's operators out of the standard library's.
[[nodiscard]] bool is_adapter(const Graph& component);
/// A helper has no variables and no instance of its own, so it never becomes a class.
[[nodiscard]] bool is_helper(const Graph& component);

/// Decides which helpers are written out where they are called. The others become functions.
class ThinHelpers {
 public:
  [[nodiscard]] bool includes(const hdfg::Call& call);

 private:
  /// How many steps of a graph compute something, and do not only move elements.
  int weight_of(const Graph& graph);

  std::map<GraphPtr, int> weights_;
};

}  // namespace hdfg::arrays
