#include "translator/arrays/helpers.h"

#include <algorithm>

#include "translator/config/apply.h"

namespace hdfg::arrays {
namespace {

constexpr int kHeaviestThinHelper = 4;

bool is_from(const Graph& component, std::string_view prefix) {
  return component.signature().component.starts_with(prefix) && is_from_built_in_library(component);
}

bool has_blocks(const Graph& graph) {
  return std::ranges::any_of(graph.nodes,
                             [](const hdfg::Node& node) { return !hdfg::blocks_of(node).empty(); });
}

}  // namespace

bool is_adapter(const Graph& component) { return is_from(component, "onnx_") || is_from(component, "tf."); }

bool is_helper(const Graph& component) {
  return (is_adapter(component) || is_from(component, "array.")) && private_variables_of(component).empty();
}

bool ThinHelpers::includes(const hdfg::Call& call) {
  const Graph& callee = *call.callee;
  if (!call.axes.empty() || call.guarded || !is_helper(callee) || has_blocks(callee)) return false;
  // Most of an operator's further outputs go unused, and only in the caller can their work be dropped.
  if (std::ranges::count(callee.arguments, Kind::Output, &hdfg::Port::kind) > 1) return true;
  if (!weights_.contains(call.callee)) weights_.emplace(call.callee, weight_of(callee));
  return weights_.at(call.callee) <= kHeaviestThinHelper;
}

int ThinHelpers::weight_of(const Graph& graph) {
  int weight = 0;
  for (const hdfg::Node& node : graph.nodes) {
    if (const auto* equation = node.as<Equation>()) {
      weight += equation->value->op == Op::Read || node.inputs.empty() ? 0 : 1;
    } else if (const auto* call = node.as<hdfg::Call>()) {
      weight += includes(*call) ? weight_of(*call->callee) : 1;
    }
  }
  return weight;
}

}  // namespace hdfg::arrays
