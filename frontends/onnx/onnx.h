// Reads an ONNX model.
#pragma once

#include <string>
#include <vector>

#include "frontends/model/model.h"

namespace hdfg::importing {

/// Calls of local functions are opened, and become scopes. `outputs` names the tensors to compute, if not the
/// model's own outputs. Throws Error for a file that is damaged or no ONNX model.
[[nodiscard]] Model read_onnx(const std::string& path, const std::vector<std::string>& outputs);

}  // namespace hdfg::importing
