// The tensors of one instance that follow from constants and params alone.
#pragma once

#include <map>
#include <unordered_map>

#include "edit/node_facts.h"
#include "hdfg/graph.h"

namespace hdfg::edit {

/// Each is computed when it is first asked for. A param that has no value is not known.
class KnownValues {
 public:
  /// Of the top.
  explicit KnownValues(const Program& program);
  /// Of the instance that a node of the caller's graph calls. An argument that differs between mapped
  /// instances is not known. The caller and the callee must outlive it.
  KnownValues(KnownValues& caller, const Node& call);

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const std::string& scope() const { return scope_; }
  [[nodiscard]] bool has(ValueId value) const { return sources_.contains(value); }
  /// How many stored elements it is made from.
  [[nodiscard]] double stored_size(ValueId value) const { return sources_.at(value).stored_size; }
  /// Throws Error where computing it fails.
  [[nodiscard]] Tensor of(ValueId value);

 private:
  struct Source {
    double stored_size;
    const Port* param = nullptr;
    const Node* node = nullptr;
    ValueId in_caller = kNone;
  };

  void add_params(const std::vector<Port>& ports);
  void add_nodes();
  /// How many elements a node's private params have, if all have values and it has no state.
  [[nodiscard]] std::optional<double> private_size(const Node& node) const;

  const Program& program_;
  const Graph& graph_;
  std::string scope_;
  KnownValues* caller_ = nullptr;
  std::shared_ptr<SymbolFinder> symbols_;
  std::unordered_map<ValueId, Source> sources_;
  std::map<ValueId, Tensor> computed_;
};

}  // namespace hdfg::edit
