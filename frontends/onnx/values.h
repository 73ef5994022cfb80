// The values in an ONNX model: tensors, attributes and declared types.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <variant>

#include "frontends/model/model.h"
#include "frontends/onnx/external_data.h"
#include "hdfg/io/onnx_model.pb.h"

namespace hdfg::importing {

/// Takes the elements out of the messages, and remembers them, since a function is read once for each call.
class OnnxValues {
 public:
  using Constant = std::variant<Tensor, Unsupported>;

  explicit OnnxValues(const std::string& model_path) : external_(model_path) {}

  [[nodiscard]] Constant tensor(onnx::TensorProto& message);
  /// Filled out with zeros.
  [[nodiscard]] Constant tensor(onnx::SparseTensorProto& message);
  /// Any attribute but a graph.
  [[nodiscard]] Attribute attribute(onnx::AttributeProto& message);

 private:
  ExternalData external_;
  std::unordered_map<const void*, Constant> taken_;
};

/// Nothing where the file gives no type.
[[nodiscard]] std::optional<Declared> declared_by(const onnx::TypeProto& type);

}  // namespace hdfg::importing
