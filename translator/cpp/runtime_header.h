// The parts of translator/runtime that a source needs, as one header. It goes under the design's own name, so
// that designs from different versions can share a folder.
#pragma once

#include <set>
#include <string>

namespace hdfg::cpp {

/// `source` is the name of the file that includes it.
[[nodiscard]] std::string write_runtime(const std::set<std::string>& files, const std::string& source);

}  // namespace hdfg::cpp
