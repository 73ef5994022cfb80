// A pass, as those of passes.h, for the targets that run equations in another place than checks.
#pragma once

#include "hdfg/graph.h"

namespace hdfg {

/// Makes an equation of each check's condition that reduces over data.
[[nodiscard]] Program store_conditions(const Program& program);

}  // namespace hdfg
