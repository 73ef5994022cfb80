// From a model to its files.
#pragma once

#include <vector>

#include "translator/config/config.h"
#include "translator/onnx/model.h"
#include "translator/onnx/settings.h"
#include "translator/target/options.h"
#include "translator/target/output_file.h"

namespace hdfg::onnx {

/// `NAME.onnx`, and `NAME.onnx.data` where the initializers are too large for it. NAME is the graph's.
[[nodiscard]] std::vector<OutputFile> encode(const Model& model, const TargetConfig& config,
                                             const Settings& settings);

}  // namespace hdfg::onnx
