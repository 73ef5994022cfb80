// The cuda target: kernels for a GPU, behind the C interface of cpp.
#pragma once

#include "hdfg/graph.h"
#include "translator/config/config.h"
#include "translator/loops/ir.h"
#include "translator/target/options.h"
#include "translator/target/output_file.h"

namespace hdfg::cuda {

[[nodiscard]] loops::Module plan_for_cuda(const Program& program, const TargetConfig& config,
                                          const TranslateOptions& options);
[[nodiscard]] std::vector<OutputFile> write_cuda(const loops::Module& module, const TargetConfig& config,
                                                 const std::string& name);
[[nodiscard]] bool calls_cublas(const loops::Module& module);

}  // namespace hdfg::cuda
