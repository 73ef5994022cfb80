// A diagram in Graphviz's hands: cgraph holds it, and gvc lays it out.
#pragma once

#include <string>

#include "visualize/diagram.h"

namespace hdfg {

/// DOT with no layout in it.
[[nodiscard]] std::string to_dot(const Diagram& diagram);

/// Lays the diagram out with `dot`, and gives a file of that format: `svg`, `png` or `pdf`.
[[nodiscard]] std::string render_diagram(const Diagram& diagram, const std::string& format);

}  // namespace hdfg
