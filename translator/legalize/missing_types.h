// Values of the types that a target lacks. Each is carried in a type that it has: `bf16` in `f32`, `u32` in
// `i64`, `u64` as the bits of an `i64`, and a complex number along a last axis of 2.
#pragma once

#include <optional>

#include "translator/config/config.h"
#include "translator/legalize/fallbacks.h"

namespace hdfg::legalization {

[[nodiscard]] bool uses_missing_type(const TargetConfig& config, const arrays::Function& function,
                                     const arrays::Node& node);

/// Whether `carry_missing_types` takes this Operation node: a move, or a conversion to or from the carrier.
[[nodiscard]] bool can_be_carried(const TargetConfig& config, const arrays::Function& function,
                                  const arrays::Node& node);

/// Throws Error where a missing type would show outside the module, or has no carrier.
void check_missing_types(const TargetConfig& config, arrays::Module& module);

/// Replaces each missing type by its carrier. What it adds may not be spelled yet. Returns whether the
/// target lacks any.
bool carry_missing_types(const TargetConfig& config, arrays::Module& module, Fallbacks& fallbacks);

/// As `--target` takes it.
[[nodiscard]] std::string target_name(const TargetConfig& config);

}  // namespace hdfg::legalization
