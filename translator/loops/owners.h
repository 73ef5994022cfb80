// Which part of a design each kernel belongs to.
#pragma once

#include <vector>

#include "translator/loops/ir.h"

namespace hdfg::loops {

/// The equations of each kernel, in the graph that the module was lowered from.
[[nodiscard]] std::vector<std::vector<const Node*>> nodes_of_kernels(const Module& module,
                                                                     const Graph& graph);

/// For each kernel, the innermost instance that holds all its equations.
[[nodiscard]] std::vector<InstanceId> owners_of_kernels(const Module& module, const Graph& graph);

}  // namespace hdfg::loops
