// A user's rules that name no component of the design. A config may serve many designs, so only some are
// slips.
#pragma once

#include <span>
#include <vector>

#include "hdfg/graph.h"
#include "translator/config/config.h"

namespace hdfg {

/// Throws a located Error for a key that was surely meant for an operation or a primitive.
void refuse_misspelt_operations(const TargetConfig& config, const Program& program);

/// A warning for each other key that has no library, or that is close to a component of the design.
[[nodiscard]] std::vector<Diagnostic> idle_rule_warnings(const TargetConfig& config, const Program& program);

/// The same for several tops of one design.
void refuse_misspelt_operations(const TargetConfig& config, std::span<const Program> programs);
[[nodiscard]] std::vector<Diagnostic> idle_rule_warnings(const TargetConfig& config,
                                                         std::span<const Program> programs);

}  // namespace hdfg
