// Reads a YAML design with all that it imports.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "hdfg/syntax/template.h"

namespace hdfg {

/// Each imported file is read once. A library is looked for in `include_folders`, then among the built-in
/// ones.
[[nodiscard]] std::shared_ptr<const Module> read_design(const std::shared_ptr<const Source>& source,
                                                        const std::vector<std::string>& include_folders);

}  // namespace hdfg
