// From a file to ONNX's ModelProto.
#pragma once

#include <string>

#include "hdfg/io/onnx_model.pb.h"

namespace hdfg::importing {

/// Parses as it reads, so the file is never in memory beside its message. Throws an Error that says what the
/// file is instead, where its first bytes tell.
[[nodiscard]] onnx::ModelProto parse_onnx_file(const std::string& path);

}  // namespace hdfg::importing
