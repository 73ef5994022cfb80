// The weights that an ONNX model keeps in files beside it.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "hdfg/io/onnx_tensor.pb.h"
#include "hdfg/tensor.h"

namespace hdfg::importing {

/// A model may come from anyone, so it can name only regular files inside its own folder. Where the model is
/// a symbolic link, as in Hugging Face's cache, a link may also lead to a file right beside the model's
/// target.
class ExternalData {
 public:
  explicit ExternalData(std::filesystem::path model) : model_(std::move(model)) {}

  /// The tensor shares the file's mapping, unless its elements are misaligned or bools.
  [[nodiscard]] Tensor read(const onnx::TensorProto& message, DType type);

 private:
  struct Mapping {
    std::shared_ptr<std::byte> start;
    size_t size = 0;
  };

  [[nodiscard]] std::filesystem::path resolve(const std::string& location) const;
  const Mapping& map(const std::string& location);

  std::filesystem::path model_;
  std::map<std::string, Mapping> mappings_;
};

}  // namespace hdfg::importing
