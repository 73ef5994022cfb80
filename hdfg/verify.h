// Checks the invariants that graph.h and expr.h state.
#pragma once

#include "hdfg/graph.h"

namespace hdfg {

/// Throws InternalError, which names the node and the broken rule. A reader of stored graphs reports it as an
/// Error.
void verify(const Program& program);

}  // namespace hdfg
