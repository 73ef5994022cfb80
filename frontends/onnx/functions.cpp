#include "frontends/onnx/functions.h"

#include "hdfg/diagnostic.h"
#include "hdfg/io/utf8.h"

namespace hdfg::importing {

OnnxFunctions::OnnxFunctions(onnx::ModelProto& model) {
  for (onnx::FunctionProto& function : *model.mutable_functions()) {
    if (!functions_
             .try_emplace({onnx_domain(function.domain()), function.name(), function.overload()}, &function)
             .second) {
      throw Error({}, "the function '{}' is defined twice", escape_invalid_utf8(function.name()));
    }
  }
}

onnx::FunctionProto* OnnxFunctions::called_by(const onnx::NodeProto& node) const {
  const auto found = functions_.find({onnx_domain(node.domain()), node.op_type(), node.overload()});
  return found == functions_.end() ? nullptr : found->second;
}

void OnnxFunctions::check_opening(const OnnxNodes& nodes) { opened_size(nodes, 0); }

void OnnxFunctions::check_size(size_t node_count, size_t depth) {
  constexpr size_t kMaxNodes = 1'000'000;
  constexpr size_t kMaxDepth = 64;
  if (node_count > kMaxNodes)
    throw Error({}, "with its functions opened, the model has more than {} nodes", kMaxNodes);
  if (depth > kMaxDepth) throw Error({}, "functions and graphs are nested more than {} deep", kMaxDepth);
}

size_t OnnxFunctions::opened_size(const OnnxNodes& nodes, size_t depth) {
  size_t size = 0;
  for (const onnx::NodeProto& node : nodes) {
    check_size(++size, depth);
    for (const onnx::AttributeProto& attribute : node.attribute())
      size += opened_size(attribute.g().node(), depth + 1);
    if (const onnx::FunctionProto* function = called_by(node)) size += opened_size(*function, depth + 1);
  }
  check_size(size, 0);
  return size;
}

size_t OnnxFunctions::opened_size(const onnx::FunctionProto& function, size_t depth) {
  const auto [entry, is_new] = sizes_.try_emplace(&function);
  if (is_new) entry->second = opened_size(function.node(), depth);
  if (!entry->second) throw Error({}, "the function '{}' calls itself", escape_invalid_utf8(function.name()));
  return *entry->second;
}

}  // namespace hdfg::importing
