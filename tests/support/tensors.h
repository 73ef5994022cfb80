// Tensors written as text.
#pragma once

#include "hdfg/syntax/tensor_text.h"

namespace hdfg {

[[nodiscard]] inline Tensor floats(std::string_view text) {
  return parse_tensor_text(text).converted(DType::F32);
}

}  // namespace hdfg
