// A diagram as Graphviz draws it.
#pragma once

#include <string>

#include "visualize/diagram.h"
#include "visualize/look.h"

namespace hdfg {

/// DOT with no layout in it.
[[nodiscard]] std::string to_dot(const Diagram& diagram, const Style& style = {});

/// Lays the diagram out with `dot`, and gives a file of that format: `svg`, `png` or `pdf`.
[[nodiscard]] std::string render_diagram(const Diagram& diagram, const std::string& format,
                                         const Style& style = {});

}  // namespace hdfg
