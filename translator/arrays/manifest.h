// NAME.json for the targets that are written from an array program.
#pragma once

#include <string>

#include "translator/arrays/ir.h"

namespace hdfg::arrays {

/// `weights` is the name of the file beside the code, if there is one.
[[nodiscard]] std::string manifest(const Module& module, const std::string& name, const std::string& target,
                                   const std::string& weights = {});

}  // namespace hdfg::arrays
