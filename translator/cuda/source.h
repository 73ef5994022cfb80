// The source of the cuda target: that of cpp, with its memory on a device.
#pragma once

#include "translator/cpp/source.h"

namespace hdfg::cuda {

[[nodiscard]] cpp::WrittenSource write_source(const loops::Module& module, const loops::Entry& entry,
                                              const cpp::Constants& constants, const TargetConfig& config,
                                              const std::string& name);

}  // namespace hdfg::cuda
