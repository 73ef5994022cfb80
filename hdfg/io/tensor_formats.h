// The bytes of each tensor format. A decoder trusts nothing, and throws Error; tensor_file.h names the file.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "hdfg/diagnostic.h"
#include "hdfg/tensor.h"

namespace hdfg {

/// Throws Error unless `byte_count` is the size of such a tensor.
void check_tensor_bytes(DType type, const Sizes& shape, size_t byte_count);
/// From little-endian, row-major elements. Checks their count before it allocates.
[[nodiscard]] Tensor tensor_from_bytes(DType type, Sizes shape, std::string_view bytes);
[[nodiscard]] std::string_view bytes_of(const Tensor& tensor);

[[nodiscard]] Tensor decode_npy(std::string_view bytes);
[[nodiscard]] std::string encode_npy(const Tensor& tensor);

[[nodiscard]] NamedTensors decode_npz(std::string_view bytes);
[[nodiscard]] std::string encode_npz(const NamedTensors& tensors);

[[nodiscard]] NamedTensors decode_safetensors(std::string_view bytes);
[[nodiscard]] std::string encode_safetensors(const NamedTensors& tensors);

/// An ONNX `TensorProto`.
[[nodiscard]] Tensor decode_onnx_tensor(const std::string& bytes);

/// Rows by columns, as the first of `bool`, `i64`, `u64` and `f64` that holds every cell.
[[nodiscard]] Tensor decode_csv(const std::shared_ptr<const Source>& source);

}  // namespace hdfg
