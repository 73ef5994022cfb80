// A scheduled scalar graph as a picture, with a cluster for each stage.
#pragma once

#include "translator/scalars/list_schedule.h"
#include "visualize/look.h"

namespace hdfg {

/// `stage_word` is `stage` or `cycle`. `format` is `dot`, `svg`, `png` or `pdf`; all but the first are
/// refused for a graph that is too large to lay out.
[[nodiscard]] std::string draw_stages(const scalars::Dataflow& dataflow, std::string_view stage_word,
                                      Direction direction, const std::string& format);

}  // namespace hdfg
