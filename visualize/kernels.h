// The graph that the cpp target computes, as a diagram.
#pragma once

#include "translator/translate.h"
#include "visualize/diagram.h"

namespace hdfg {

/// Each kernel is a cluster, labelled with its scope and its schedules. Params that have no value are made
/// up. With `sizes`, it also counts the work.
[[nodiscard]] Diagram kernel_diagram(const Program& program, const TranslateOptions& target,
                                     const SymbolValues* sizes);

}  // namespace hdfg
