// The arena of a C++ kernel over one run.
#pragma once

#include "translator/report/report.h"
#include "visualize/chart.h"

namespace hdfg {

/// Each temporary is a box: its offsets, over the steps in which it is live.
[[nodiscard]] Chart memory_chart(const report::KernelPlan& plan, const std::string& title,
                                 const report::Setting& setting);

}  // namespace hdfg
