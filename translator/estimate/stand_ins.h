// Lets a design be scheduled before it has weights.
#pragma once

#include "hdfg/graph.h"

namespace hdfg::report {

[[nodiscard]] std::vector<Variable> params_without_values(const Program& program);

/// Makes up each param that has no value. Throws Error where they are too large, or their shapes are open.
[[nodiscard]] Program with_stand_ins(Program program);

}  // namespace hdfg::report
