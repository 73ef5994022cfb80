// Where the time of a C++ kernel goes.
#pragma once

#include <string>

#include "translator/run/runner.h"

namespace hdfg {

/// Builds the kernel with a clock on each step, runs it for about a second, and gives a table: for each
/// scope, its mean time in a run, with and without the scopes inside it. `program` has no symbols.
[[nodiscard]] std::string profile_text(const Program& program, const TranslateOptions& options,
                                       const Feed& feed);

}  // namespace hdfg
