// Makes some nodes into an instance of a new component.
#pragma once

#include "edit/rewiring.h"

namespace hdfg::edit {

/// Gives a tensor one name on every part that it enters or leaves, so that parts can be connected by name.
class PortNames {
 public:
  /// The graph's own ports keep theirs.
  explicit PortNames(const Graph& graph);
  [[nodiscard]] const std::string& of(const Graph& graph, ValueId value);

 private:
  NameSet taken_;
  std::map<ValueId, std::string> names_;
};

/// A call named `signature.component` takes the place of `count` nodes from `first` on, which use no variable
/// of a loop around them. It takes along the private variables that only they use, so their flat names in
/// `values` gain its scope. It also gets a copy of each of the graph's checks of its sizes.
void enclose(Graph& graph, const Spot& first, size_t count, Signature signature, PortNames& names,
             NamedTensors& values);

}  // namespace hdfg::edit
