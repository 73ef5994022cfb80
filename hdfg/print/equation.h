// One node as a line of the design language, for listings, diagram labels and comments in generated code.
#pragma once

#include <functional>
#include <string>

#include "hdfg/graph.h"

namespace hdfg {

/// Gives the text that stands for a value. It is written as it is, so it is already quoted where it must be.
using ValueNames = std::function<std::string(ValueId)>;

/// What the component of `instance` calls each value: `x` for an argument, whatever edge it became.
/// A value that is foreign to the instance keeps its flat name. The result refers to `graph`.
[[nodiscard]] ValueNames names_within(const Graph& graph, InstanceId instance);

/// `y[n] = sum[k](w[n, k] * x[k])`, `y = max(x, 0)`, `y[c] = fir(x[c], taps) for c < C`; for a loop or a
/// branch its head, `for t < T`. Made to be read, so it leaves out the casts and ranges that a designer
/// would. By default values have the names that they have in the node's own component. Names may hold any
/// character, and a very long expression is cut short with `...`.
[[nodiscard]] std::string equation_text(const Graph& graph, const Node& node, const ValueNames& names = {});

}  // namespace hdfg
