// From templates to a hierarchical graph.
#pragma once

#include <vector>

#include "hdfg/bindings.h"
#include "hdfg/graph.h"
#include "hdfg/syntax/template.h"

namespace hdfg {

/// Specialises the design's top component, and each component that it reaches once for each set of types,
/// dimensions and settings. Every instance is a Call. Throws Error, with the chain of instances.
[[nodiscard]] Program instantiate(const Module& design, const Bindings& bindings,
                                  std::vector<Diagnostic>& warnings);

}  // namespace hdfg
