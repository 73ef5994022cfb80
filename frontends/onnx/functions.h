// An ONNX model's local functions, and the limits on opening them.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <tuple>

#include "frontends/onnx/scopes.h"
#include "hdfg/io/onnx_model.pb.h"

namespace hdfg::importing {

/// Empty for the standard domain, which has two spellings.
[[nodiscard]] inline std::string_view onnx_domain(std::string_view domain) {
  return domain == "ai.onnx" ? "" : domain;
}

class OnnxFunctions {
 public:
  explicit OnnxFunctions(onnx::ModelProto& model);

  /// Null where the node is an operator.
  [[nodiscard]] onnx::FunctionProto* called_by(const onnx::NodeProto& node) const;

  /// Throws Error if a function that `nodes` reach calls itself, or if opening them all would pass the
  /// limits. Takes time in proportion to the file, however large the opened graph would be.
  void check_opening(const OnnxNodes& nodes);
  /// Throws Error past the limits.
  static void check_size(size_t node_count, size_t depth);

 private:
  size_t opened_size(const OnnxNodes& nodes, size_t depth);
  size_t opened_size(const onnx::FunctionProto& function, size_t depth);

  /// By domain, name and overload.
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, onnx::FunctionProto*> functions_;
  /// Empty while the function is being counted.
  std::map<const onnx::FunctionProto*, std::optional<size_t>> sizes_;
};

}  // namespace hdfg::importing
