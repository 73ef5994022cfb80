// From a flat graph to the loop IR.
#pragma once

#include "translator/loops/ir.h"
#include "translator/loops/machine.h"

namespace hdfg::loops {

/// Takes a program that has been through `run_passes`, and has no calls but those that `machine` has rules
/// for. Throws Error where the shape or the initial value of a state depends on a symbol.
[[nodiscard]] Module lower(const Program& program, const Machine& machine);

}  // namespace hdfg::loops
