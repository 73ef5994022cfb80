// From equations to array primitives.
#pragma once

#include <string>

#include "translator/arrays/ir.h"
#include "translator/config/config.h"

namespace hdfg::arrays {

/// Keeps the hierarchy, and stops at what `config` maps. Conv, Softmax and CumSum are used only where it
/// spells them; any other primitive may be left for `legalize`. `name` is a rule's `graph`.
///
/// Throws Error for a param that is used and has no value, state whose size is a symbol, and a symbol that no
/// input gives.
[[nodiscard]] Module lower(const Program& program, const TargetConfig& config, const std::string& name);

/// Drops the nodes that nothing uses, that cannot fail and that change no state.
void remove_unused(Module& module);

}  // namespace hdfg::arrays
