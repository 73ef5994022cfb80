// The generated source file: the kernels, the instance, and the functions of the C interface.
#pragma once

#include <set>
#include <span>
#include <string>

#include "translator/config/config.h"
#include "translator/cpp/constants.h"
#include "translator/loops/entry.h"

namespace hdfg::cpp {

struct WrittenSource {
  std::string text;
  std::set<std::string> runtime_files;
};

[[nodiscard]] WrittenSource write_source(const loops::Module& module, std::span<const loops::Entry> entries,
                                         const Constants& constants, const TargetConfig& config,
                                         const std::string& name);

}  // namespace hdfg::cpp
