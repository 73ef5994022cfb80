// The cpp target: a standalone kernel with a C interface.
#pragma once

#include <vector>

#include "translator/config/config.h"
#include "translator/loops/ir.h"
#include "translator/translate.h"

namespace hdfg::cpp {

struct Translation {
  loops::Module module;  ///< What the files compute.
  std::vector<OutputFile> files;
};

/// As `translate`, for a config whose writer is `cpp`.
[[nodiscard]] Translation translate_to_cpp(const Program& program, const TargetConfig& config,
                                           const TranslateOptions& options);

}  // namespace hdfg::cpp
