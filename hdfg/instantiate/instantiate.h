// From templates to a hierarchical graph.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "hdfg/bindings.h"
#include "hdfg/graph.h"
#include "hdfg/syntax/template.h"

namespace hdfg {

/// Specialises the design's top component, and each component that it reaches once for each set of types,
/// dimensions and settings. Every instance is a Call. Throws Error, with the chain of instances.
[[nodiscard]] Program instantiate(const Module& design, const Bindings& bindings,
                                  std::vector<Diagnostic>& warnings);

/// The same for each of `tops`, which are at least one. A binding may name what only some of them have.
[[nodiscard]] std::vector<Program> instantiate_each(const Module& design, std::span<const std::string> tops,
                                                    Bindings bindings, std::vector<Diagnostic>& warnings);

}  // namespace hdfg
