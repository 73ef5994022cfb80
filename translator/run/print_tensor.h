// Tensors as text for people.
#pragma once

#include <string>

#include "hdfg/tensor.h"

namespace hdfg {

/// `y: f32[2] = [0.5, 1.0]` and a newline; a line for each row of a higher rank. No element is left out, and
/// each reads back exactly.
[[nodiscard]] std::string print_tensor(const std::string& name, const Tensor& tensor);

}  // namespace hdfg
