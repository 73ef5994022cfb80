// Checks the invariants of the loop IR.
#pragma once

#include "translator/loops/ir.h"

namespace hdfg::loops {

/// Throws InternalError where a variable is used before it is declared, an input or a constant is written,
/// or what `setup` prepares is read but never written.
void verify(const Module& module);

}  // namespace hdfg::loops
