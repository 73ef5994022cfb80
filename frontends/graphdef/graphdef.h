// Reads a frozen TensorFlow graph.
#pragma once

#include <string>
#include <vector>

#include "frontends/model/model.h"

namespace hdfg::importing {

/// A binary (`.pb`) or text (`.pbtxt`) GraphDef. `outputs` names the tensors to compute; without it they are
/// those that nothing reads. Throws Error for a file that is damaged or no GraphDef, or that has variables.
[[nodiscard]] Model read_graphdef(const std::string& path, const std::vector<std::string>& outputs);

}  // namespace hdfg::importing
