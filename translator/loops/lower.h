// From a flat graph to the loop IR.
#pragma once

#include "translator/loops/entry.h"
#include "translator/loops/machine.h"

namespace hdfg::loops {

/// Takes a program that has been through `run_passes`, and has no calls but those that `machine` has rules
/// for. Throws Error where the shape or the initial value of a state depends on a symbol.
[[nodiscard]] Module lower(const Program& program, const Machine& machine);

/// Adds the program as one more entry, under its top's name. A state that the module has by that name is
/// shared, and so is an equal constant.
[[nodiscard]] Entry lower_into(Module& module, const Program& program, const Machine& machine);

}  // namespace hdfg::loops
