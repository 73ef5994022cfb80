// The part of verify that looks across calls.
#pragma once

#include "hdfg/graph.h"

namespace hdfg {

/// Each graph is sound by itself. Checks how deep and how large the hierarchy is, that flat names differ, and
/// that the given values fit their ports.
void verify_hierarchy(const Program& program);

}  // namespace hdfg
