// Appends operators to a model.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "translator/onnx/model.h"

namespace hdfg::onnx {

/// A constant or an operator that has been made before, and is still visible, is not made again.
class ModelBuilder {
 public:
  ModelBuilder();

  /// The scope of the operators that follow.
  void place(std::string scope) { scope_ = std::move(scope); }
  [[nodiscard]] const std::string& scope() const { return scope_; }

  /// The reference lasts until an edge is added.
  [[nodiscard]] Edge& edge(EdgeId id) { return model_.edge(id); }
  [[nodiscard]] DType type(EdgeId id) const { return model_.edge(id).type; }
  /// Gives `to` the element type and the shape of `from`.
  void copy_type(EdgeId from, EdgeId to);
  /// Whether a runtime can compute it before it has any input.
  [[nodiscard]] bool is_constant(EdgeId id) const { return origins_[static_cast<size_t>(id)].is_constant; }
  /// What makes a visible edge, or null. The pointer lasts until an operator is added.
  [[nodiscard]] const Operator* producer(EdgeId id) const;
  /// Its value, where it is a scalar `constant`.
  [[nodiscard]] std::optional<Scalar> scalar_value(EdgeId id) const;

  /// The next input of the open graph.
  EdgeId input(Edge edge);
  /// The next output of the open graph. It is a copy where ONNX would not take `id` itself.
  EdgeId output(EdgeId id);
  EdgeId weight(const std::string& name, Edge held);
  EdgeId constant(const Tensor& data);
  EdgeId scalar(const Scalar& value) { return constant(Tensor(value)); }
  EdgeId flag(bool value) { return scalar(integer_scalar(value ? 1 : 0, DType::Bool)); }
  EdgeId integer(int64_t value) { return scalar(integer_scalar(value)); }
  EdgeId integers(const std::vector<int64_t>& values);

  /// An operator with at least one output for each of `results`.
  Edges apply(Operator op, const std::vector<DType>& results);
  EdgeId apply(std::string type, Edges inputs, DType result, Attributes attributes = {});
  /// The same for what cannot fail. It has no scope, and goes in the outermost graph that has its inputs.
  EdgeId apply_early(std::string type, Edges inputs, DType result, Attributes attributes = {});
  EdgeId cast(EdgeId x, DType to);

  /// The graph that `fill` makes, inside the open one.
  Subgraph subgraph(std::string name, const std::function<void()>& fill);
  /// How many graphs are around the open one.
  [[nodiscard]] size_t depth() const { return open_.size() - 1; }

  [[nodiscard]] Model finish() &&;

 private:
  struct Origin {
    size_t depth = 0;
    bool is_constant = false;
    bool can_be_output = false;           ///< An operator makes it, and it is no output yet.
    std::optional<size_t> producer = {};  ///< A position in its graph.
  };
  struct OpenGraph {
    Subgraph graph;
    std::multimap<Edges, size_t> by_inputs;  ///< Positions of its operators.
  };

  EdgeId add(Edge edge, const Origin& origin);
  /// Finds or appends the operator, in the graph at `level`.
  Edges emit(Operator op, const std::vector<DType>& results, size_t level);
  Edges add_outputs(size_t level, size_t position, const std::vector<DType>& results);

  Model model_;
  std::vector<Origin> origins_;
  std::vector<OpenGraph> open_;
  std::unordered_multimap<size_t, EdgeId> constants_;  ///< By a hash of their bytes.
  std::string scope_;
};

}  // namespace hdfg::onnx
