// The `onnx` writer.
#pragma once

#include <vector>

#include "hdfg/graph.h"
#include "translator/config/config.h"
#include "translator/target/options.h"
#include "translator/target/output_file.h"

namespace hdfg::onnx {

/// `NAME.onnx` and `NAME.json`, and `NAME.onnx.data` where the weights are too large for one file.
[[nodiscard]] std::vector<OutputFile> translate_to_onnx(const Program& program, const TargetConfig& config,
                                                        const TranslateOptions& options);

}  // namespace hdfg::onnx
