#include "translator/onnx/model.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "hdfg/names.h"

namespace hdfg::onnx {
namespace {

void keep_needed(Subgraph& graph, std::set<EdgeId>& needed) {
  needed.insert(graph.outputs.begin(), graph.outputs.end());
  std::vector<Operator> kept;
  for (auto op = graph.operators.rbegin(); op != graph.operators.rend(); ++op) {
    if (std::ranges::none_of(op->outputs, [&](EdgeId id) { return needed.contains(id); })) continue;
    needed.insert(op->inputs.begin(), op->inputs.end());
    for (Subgraph& inner : op->subgraphs) keep_needed(inner, needed);
    kept.push_back(std::move(*op));
  }
  std::ranges::reverse(kept);
  graph.operators = std::move(kept);
}

/// A short constant is called by its elements, which is what a viewer then shows.
std::string constant_name(const Tensor& data) {
  constexpr int64_t kLongestShown = 8;
  if (data.size() > kLongestShown) return "/constant";
  std::string elements;
  for (int64_t n = 0; n < data.size(); ++n) elements += (n > 0 ? "," : "") + to_string(data.at(n));
  return fmt::format("{}({}{}{})", name_of(data.type()), std::string(data.rank(), '['), elements,
                     std::string(data.rank(), ']'));
}

class Namer {
 public:
  explicit Namer(Model& model) : model_(model) {}

  void run() {
    for (const Edge::Role role : {Edge::Role::Port, Edge::Role::Weight}) {
      for (Edge& edge : model_.edges) {
        if (edge.role == role) edge.name = edges_.unique(edge.name);
      }
    }
    name_all(model_.graph);
    for (Edge& edge : model_.edges) {
      if (edge.initializer) name(edge, constant_name(*edge.initializer));
    }
  }

 private:
  void name(Edge& edge, const std::string& otherwise) {
    if (edge.role == Edge::Role::Inner) edge.name = edges_.unique(edge.name.empty() ? otherwise : edge.name);
  }

  void name_all(Subgraph& graph) {
    for (Operator& op : graph.operators) {
      op.name = operators_.unique(
          "/" + join_scope(op.scope, op.name.empty() ? split_domain(op.type).type : op.name));
      for (Subgraph& inner : op.subgraphs) {
        for (const EdgeId id : inner.inputs) name(model_.edge(id), op.name + "_carried");
        name_all(inner);
      }
      for (size_t n = 0; n < op.outputs.size(); ++n) {
        name(model_.edge(op.outputs[n]), fmt::format("{}_output_{}", op.name, n));
      }
    }
  }

  Model& model_;
  NameSet edges_;
  NameSet operators_;
};

}  // namespace

OperatorName split_domain(const std::string& type) {
  const size_t dot = type.rfind('.');
  if (dot == std::string::npos) return {"", type};
  return {type.substr(0, dot), type.substr(dot + 1)};
}

Edge packed_edge(DType type, Shape shape) {
  if (is_complex(type)) shape.emplace_back(2);
  return {real_type(type), std::move(shape)};
}

Tensor packed_tensor(const Tensor& data) {
  if (!is_complex(data.type())) return data;
  Sizes shape = data.shape();
  shape.push_back(2);
  Tensor parts(real_type(data.type()), shape);
  std::ranges::copy(data.bytes(), parts.mutable_bytes().begin());
  return parts;
}

Edge edge_holding(const Tensor& data) {
  Edge edge = packed_edge(data.type(), Shape(data.shape().begin(), data.shape().end()));
  edge.initializer = packed_tensor(data);
  return edge;
}

void prune(Model& model, EdgeId kept) {
  std::set<EdgeId> needed(model.graph.inputs.begin(), model.graph.inputs.end());
  if (!model.edge(kept).initializer) needed.insert(kept);
  keep_needed(model.graph, needed);
  for (EdgeId id = 0; id < std::ssize(model.edges); ++id) {
    if (!needed.contains(id)) model.edge(id).initializer.reset();
  }
}

void attach_docs(Subgraph& graph, std::map<std::string, std::string>& docs_by_scope) {
  for (Operator& op : graph.operators) {
    for (size_t end = 0; end != std::string::npos && !docs_by_scope.empty();) {
      end = op.scope.find('/', end + 1);
      const auto doc = docs_by_scope.extract(op.scope.substr(0, end));
      if (doc) op.doc += (op.doc.empty() ? "" : "\n\n") + doc.mapped();
    }
    for (Subgraph& inner : op.subgraphs) attach_docs(inner, docs_by_scope);
  }
}

void assign_names(Model& model) { Namer(model).run(); }

}  // namespace hdfg::onnx
