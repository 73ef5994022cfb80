// A program as text for people: what hdfg-flatten prints.
#pragma once

#include <string>

#include "hdfg/graph.h"

namespace hdfg {

/// The top graph, with the scope, dimensions and argument map of each opened instance, and then each
/// component that is still called.
[[nodiscard]] std::string listing(const Program& program);

}  // namespace hdfg
