// What it means for several top components to work on one set of state and params, matched by flat name.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "hdfg/graph.h"

namespace hdfg {

struct SharingPrograms {
  std::vector<Program> programs;
  std::set<std::string> states;  ///< What is a state in any of them.
};

/// Makes the declarations of each name agree. A size or a value that only some give holds for all. An input
/// takes part only if its name is a state elsewhere.
/// Throws a located Error where types, shapes or values differ.
[[nodiscard]] SharingPrograms share_variables(std::span<const Program> programs);

/// Turns each param and input of a flat program that has the name of one of `states` into a state that the
/// program only reads. Throws a located Error for a param whose value has already shaped the graph.
[[nodiscard]] Program reading_states(const Program& flat, const std::set<std::string>& states);

}  // namespace hdfg
