// Applies the user's bindings to a graph that is already instantiated.
#pragma once

#include <vector>

#include "hdfg/bindings.h"
#include "hdfg/graph.h"

namespace hdfg {

/// Fixes symbols, gives values to params and state, and makes constants of inputs that are given as params.
/// Throws Error for a name, type or shape that does not fit, and for what instantiation has already fixed.
[[nodiscard]] Program bind(const Program& program, const Bindings& bindings,
                           std::vector<Diagnostic>& warnings);

/// `given` as `type`, converted as by an assignment. Integers must fit, and floats become integers or bools
/// only where they are exactly that. Throws Error, which starts with `what`: "input 'x'".
[[nodiscard]] Tensor convert_given(const Tensor& given, DType type, std::string_view what);

}  // namespace hdfg
