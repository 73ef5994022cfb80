// ONNX's TensorProto, as its models and test data sets hold it.
#pragma once

#include <optional>
#include <string>

#include "hdfg/tensor.h"

namespace hdfg {

namespace onnx {
class TensorProto;
}

/// The type that one of ONNX's element type codes stands for, if hdfg has it.
[[nodiscard]] std::optional<DType> onnx_element_type(int code);
/// What to call a code that hdfg has no type for: "strings", "the element type int4".
[[nodiscard]] std::string describe_onnx_element_type(int code);

/// Moves the elements that `message` holds inline into a tensor, so that they are in memory once.
/// Throws Error if they do not fit its shape.
[[nodiscard]] Tensor take_onnx_tensor(onnx::TensorProto& message, DType type);

}  // namespace hdfg
