// Tensors in the files that other tools write. The extension says the format:
// `.npy`, `.npz`, `.safetensors`, `.csv` or `.tsv`, and ONNX's `.pb`.
#pragma once

#include <string>

#include "hdfg/tensor.h"

namespace hdfg {

/// The tensor of a file that holds one, or the one called `key` in a file of many.
/// Throws Error, placed in that file.
[[nodiscard]] Tensor read_tensor(const std::string& path, const std::string& key = {});

/// Every tensor of an `.npz` or `.safetensors` file.
[[nodiscard]] NamedTensors read_tensors(const std::string& path);

/// Whether the extension is one that `read_tensor` takes.
[[nodiscard]] bool is_tensor_file(const std::string& path);
/// Whether it is `.csv` or `.tsv`, which state neither a type nor a rank.
[[nodiscard]] bool is_table_file(const std::string& path);

/// A table is read as rows by columns, but one row or one column is also a vector, and one cell a scalar.
/// Brings a table that was read from `path` as near to `rank` as that allows. Other tensors stay as they are.
[[nodiscard]] Tensor fit_rank(const Tensor& tensor, const std::string& path, size_t rank);

/// The bytes of a file called `path`: `.npz`, `.safetensors`, or for a single tensor `.npy`.
/// NumPy's formats get `bf16` as `f32`. Equal tensors give equal bytes.
[[nodiscard]] std::string encode_tensors(const NamedTensors& tensors, const std::string& path);

}  // namespace hdfg
