// Puts operations in an order in which they can run.
#pragma once

#include <vector>

#include "frontends/model/model.h"

namespace hdfg::importing {

/// Each comes after those whose results it, or a body that it holds, reads. Operations that are in such an
/// order keep it. Throws Error for a cycle.
[[nodiscard]] std::vector<Operation> in_running_order(std::vector<Operation> operations);

}  // namespace hdfg::importing
