// From any array program to one that a target can write.
#pragma once

#include "translator/arrays/ir.h"
#include "translator/config/config.h"

namespace hdfg {

/// Rewrites each Operation that `config` does not spell into ones that it does, with the same results: in a
/// wider type, as other primitives, or as a call of a component of `templates/fallback.yaml`, which becomes a
/// function of the module. Ports keep their types.
///
/// Throws Error, at the design's line, for an operation that has no such form and for a port of a type that
/// the target lacks.
[[nodiscard]] arrays::Module legalize(arrays::Module module, const TargetConfig& config);

}  // namespace hdfg
