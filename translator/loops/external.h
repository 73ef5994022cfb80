// Lowers a call that the config sends to a function of its own.
#pragma once

#include "translator/config/apply.h"
#include "translator/loops/placement.h"

namespace hdfg::loops {

/// The call, in a loop over its instances unless the rule takes them all. Its inputs and outputs have their
/// buffers, and that of a state's next value holds the present one.
[[nodiscard]] Statement external_call(const Node& node, const ComponentRule& rule, const Placement& placement,
                                      Module& module);

}  // namespace hdfg::loops
