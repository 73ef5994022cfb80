// Where a node stood in its author's module tree, as each exporter records it.
#pragma once

#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "frontends/model/model.h"
#include "hdfg/io/onnx_model.pb.h"

namespace hdfg::importing {

using OnnxNodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

/// For the nodes of one graph, which must outlive it.
///
/// | exporter | says | scope |
/// |---|---|---|
/// | TorchScript | the name `/layer1/layer1.0/conv1/Conv` | layer1, 0, conv1 |
/// | dynamo | the namespace `: Net/fc: torch.nn.Linear/linear: aten.linear.default` | fc, a Linear |
/// | dynamo | no namespace, and the input `layer1.0.conv1.weight` | layer1, 0, conv1 |
/// | tf2onnx | the name `model/dense/MatMul` | model, dense |
class OnnxScopes {
 public:
  explicit OnnxScopes(const OnnxNodes& nodes);

  [[nodiscard]] std::vector<ScopePart> of(const onnx::NodeProto& node) const;

 private:
  [[nodiscard]] std::vector<ScopePart> from_name(std::string_view name) const;
  [[nodiscard]] std::vector<ScopePart> from_module_path(std::string_view path) const;

  std::unordered_set<std::string_view> node_names_;  ///< Without the counts that tf2onnx adds.
  /// By their paths, the modules that the dynamo exporter names.
  std::unordered_map<std::string_view, std::vector<ScopePart>> modules_;
};

}  // namespace hdfg::importing
