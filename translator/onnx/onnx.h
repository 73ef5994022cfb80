// The `onnx` writer.
#pragma once

#include <vector>

#include "translator/config/config.h"
#include "translator/translate.h"

namespace hdfg::onnx {

/// `NAME.onnx` and `NAME.json`, and `NAME.onnx.data` where the weights are too large for one file.
[[nodiscard]] std::vector<OutputFile> translate_to_onnx(const Program& program, const TargetConfig& config,
                                                        const TranslateOptions& options);

}  // namespace hdfg::onnx
