// A diagram or a chart as one HTML file, which holds the viewer of visualize/viewer/ and needs nothing else.
#pragma once

#include <string>

#include "visualize/chart.h"
#include "visualize/look.h"
#include "visualize/view.h"

namespace hdfg {

/// The page holds all of `diagram`, and starts with `view`. `sizes` are those at which its work was counted.
[[nodiscard]] std::string to_page(const Diagram& diagram, const View& view, const Style& style,
                                  const SymbolValues& sizes);
[[nodiscard]] std::string to_page(const Chart& chart);

}  // namespace hdfg
