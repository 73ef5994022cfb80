// Which calls of a program to open for a picture. It counts what flattening would give, without doing it.
#pragma once

#include <optional>
#include <string>

#include "hdfg/flatten/flatten.h"
#include "visualize/diagram.h"

namespace hdfg {

struct Focus {
  std::string scope;     ///< As the design spells it.
  Diagram::Label title;  ///< Of the instance.
  Program program;       ///< The innermost callee that is or holds the instance.
  std::string rest;      ///< The instance's scope in that, which is empty unless it was opened already.
};

/// Takes `layers.0.norm` for `layers0/norm` too. Throws Error if there is no such instance.
[[nodiscard]] Focus focus_on(const Program& program, const std::string& scope);

/// How many levels flatten quickly. Nothing means all.
[[nodiscard]] std::optional<int> affordable_depth(const Program& program, const FlattenOptions& options);

/// Whether all of it can be flattened in seconds.
[[nodiscard]] bool can_flatten(const Program& program);

}  // namespace hdfg
