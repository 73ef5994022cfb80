// Tensors as people type them on a command line.
#pragma once

#include <string_view>

#include "hdfg/tensor.h"

namespace hdfg {

/// A number (`0.5`, `-3`, `true`, `inf`, `1+2j`) or nested lists of them, as `bool`, `i64`, `u64`, `f64` or
/// `c128`. Throws an Error with no place.
[[nodiscard]] Tensor parse_tensor_text(std::string_view text);

}  // namespace hdfg
