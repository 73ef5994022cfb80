// Flattening for the `cpp` writer: it stops at the components that the config sends to a C function.
#pragma once

#include <map>
#include <set>
#include <string>

#include "translator/config/apply.h"

namespace hdfg::cpp {

struct MappedProgram {
  /// Flat, but for calls that are not guarded, and whose callees have no private variables: those have become
  /// the top's, and are passed as further arguments.
  Program program;
  std::map<const Graph*, ComponentRule> rules = {};  ///< By callee. Each call has one of its own.
};

/// `name` is a rule's `graph`. The params and inputs that have the name of one of `states` read that state.
[[nodiscard]] MappedProgram flatten_to_rules(const Program& program, const TargetConfig& config,
                                             const std::string& name,
                                             const std::set<std::string>& states = {});

}  // namespace hdfg::cpp
