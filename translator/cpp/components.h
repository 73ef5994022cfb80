// Flattening for the `cpp` writer: it stops at the components that the config sends to a C function.
#pragma once

#include <map>
#include <string>

#include "translator/config/apply.h"

namespace hdfg::cpp {

struct MappedProgram {
  /// Flat, but for calls that are not guarded, and whose callees have no private variables: those have become
  /// the top's, and are passed as further arguments.
  Program program;
  std::map<const Graph*, ComponentRule> rules = {};  ///< By callee. Each call has one of its own.
};

/// `name` is a rule's `graph`.
[[nodiscard]] MappedProgram flatten_to_rules(const Program& program, const TargetConfig& config,
                                             const std::string& name);

}  // namespace hdfg::cpp
