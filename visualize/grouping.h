// Gives a hierarchy to bodies that are too long to read, so that parts of them can be closed.
#pragma once

#include "visualize/diagram.h"

namespace hdfg {

/// Where a cluster has many members, repeats among its steps become groups, and what is still too long is cut
/// into groups where few tensors cross. Tensors and params follow the steps that use them.
[[nodiscard]] Diagram with_groups(Diagram diagram);

}  // namespace hdfg
