// Evaluates small nodes whose elements may be polynomials of the symbols, one element at a time.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "hdfg/graph.h"
#include "hdfg/instantiate/term.h"

namespace hdfg::instantiation {

struct Evaluation {
  std::vector<Contents> outputs;
  /// Those inside a call, as conditions on the symbols. One that cannot be put so is `false`.
  std::vector<Check> checks = {};
};

/// Throws Unavailable, which names `symbols`, at what it cannot settle.
[[nodiscard]] Evaluation evaluate_symbolically(const Graph& graph, const Node& node,
                                               const std::vector<const Contents*>& inputs,
                                               std::set<std::string> symbols);

}  // namespace hdfg::instantiation
