// Which params stay variables of an array program, and the values that its variables start with.
#pragma once

#include "translator/arrays/ir.h"

namespace hdfg::arrays {

/// The graph with its params computed in it, where they depend on a symbol or are scalars of the top. The
/// top's other params and its state become variables. `given` is for the top.
[[nodiscard]] Graph with_own_variables(const Graph& graph, bool is_top, const NamedTensors& given);

/// `Param` for a weight, which trains, and `Const` for any other param.
[[nodiscard]] Kind variable_kind(const hdfg::Port& port, const hdfg::Value& value);

/// Fills Module::values. Drops the params that nothing reads and that lack a value.
void add_values(Module& module, const Program& program);

}  // namespace hdfg::arrays
