// An ONNX model as plain values. Only encode.cpp knows the messages that it is stored in.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "hdfg/dim.h"
#include "hdfg/tensor.h"

namespace hdfg::onnx {

/// A position in Model::edges.
using EdgeId = int;
using Edges = std::vector<EdgeId>;
/// An optional input that is left out.
inline constexpr EdgeId kOmitted = -1;

/// A tensor of the model. None is complex: those have a last axis of 2.
struct Edge {
  /// In the order in which they get the names that they ask for.
  enum class Role : uint8_t { Port, Weight, Inner };

  DType type;
  std::optional<Shape> shape = {};
  std::string name = {};  ///< Empty where the design has none for it.
  Role role = Role::Inner;
  std::optional<Tensor> initializer = {};
};

struct Attribute {
  using Content = std::variant<int64_t, float, std::string, DType, Tensor, std::vector<int64_t>,
                               std::vector<float>, std::vector<std::string>>;
  std::string name;
  Content content;
  friend bool operator==(const Attribute&, const Attribute&) = default;
};
using Attributes = std::vector<Attribute>;

struct Operator;

struct Subgraph {
  std::string name;  ///< Inside an operator, that of its attribute.
  Edges inputs;
  Edges outputs;
  std::vector<Operator> operators;
};

struct Operator {
  std::string type;  ///< After its domain, if it has one: `com.microsoft.Gelu`.
  Edges inputs = {};
  Attributes attributes = {};
  Edges outputs = {};
  std::vector<Subgraph> subgraphs = {};
  std::string scope = {};
  std::string name = {};  ///< Within the scope. Empty for that of its type.
  std::string doc = {};
};

struct Model {
  std::vector<Edge> edges = {};
  Subgraph graph = {};
  std::string doc = {};

  [[nodiscard]] const Edge& edge(EdgeId id) const { return edges[static_cast<size_t>(id)]; }
  [[nodiscard]] Edge& edge(EdgeId id) { return edges[static_cast<size_t>(id)]; }
};

/// `com.microsoft` and `Gelu`. The standard operators have an empty domain.
struct OperatorName {
  std::string domain;
  std::string type;
};
[[nodiscard]] OperatorName split_domain(const std::string& type);

/// How a tensor of the design is held.
[[nodiscard]] Edge packed_edge(DType type, Shape shape);
[[nodiscard]] Tensor packed_tensor(const Tensor& data);
[[nodiscard]] Edge edge_holding(const Tensor& data);

/// Drops the operators that neither an output nor `kept` needs, and the initializers that nothing reads.
void prune(Model& model, EdgeId kept);

/// Puts the doc of each scope on the first operator inside it, outermost first.
void attach_docs(Subgraph& graph, std::map<std::string, std::string>& docs_by_scope);

/// Gives each operator, and each edge that is in use, its whole name, which no other has.
void assign_names(Model& model);

}  // namespace hdfg::onnx
