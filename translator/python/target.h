// The writer of every Python target. What differs between frameworks is in their configs.
#pragma once

#include <vector>

#include "hdfg/graph.h"
#include "translator/config/config.h"
#include "translator/target/options.h"
#include "translator/target/output_file.h"

namespace hdfg::python {

/// `NAME.py` and `NAME.json`; `NAME.npz` if the design has variables, and `NAME.constants.npz` if it has
/// large constants.
[[nodiscard]] std::vector<OutputFile> translate_to_python(const Program& program, const TargetConfig& config,
                                                          const TranslateOptions& options);

}  // namespace hdfg::python
