// Writes a plan as the text of a YAML design, in which instances with the same text share a component.
#pragma once

#include <string>
#include <vector>

#include "frontends/import/planner.h"
#include "frontends/import/ports.h"

namespace hdfg::importing {

struct DesignText {
  std::string components;                 ///< The lines under `components:`, from the top on.
  std::vector<const Operation*> origins;  ///< For each of those lines, the first node that gave it, or null.
  std::set<std::string> libraries;
  NamedTensors weights;  ///< By flat name.
};

/// Puts the statements of the first `depth` levels of instances in the place of their calls.
void open_instances(std::vector<Step>& steps, int depth);

[[nodiscard]] DesignText write_components(const Model& model, const Plan& plan, const Ports& ports,
                                          const OperatorMap& map);

}  // namespace hdfg::importing
