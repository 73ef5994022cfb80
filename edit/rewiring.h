// The small changes to a hierarchical graph that every edit is made of.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "hdfg/graph.h"
#include "hdfg/names.h"

namespace hdfg::edit {

/// The labels of the calls that lead from a graph down to an instance.
using Path = std::span<const std::string>;

/// A call's scope within its graph.
[[nodiscard]] std::string label_of(const Graph& graph, const Node& node);
/// The first parts of the graph's scopes, which a new call must not take.
[[nodiscard]] NameSet labels_in(const Graph& graph);

/// A position among the nodes of a graph, or of one of its blocks.
struct Spot {
  std::vector<Node>* nodes = nullptr;
  size_t index = 0;

  [[nodiscard]] Node& node() const { return (*nodes)[index]; }
  void insert(std::vector<Node> more) const;
};
/// The graph has that call.
[[nodiscard]] const Node& call_named(const Graph& graph, const std::string& label);
[[nodiscard]] Spot spot_of_call(Graph& graph, const std::string& label);
/// The first place where the value can be read.
[[nodiscard]] Spot spot_after(Graph& graph, ValueId value);

/// How a component differs from the one that it was made from. Its name ends with that, so that no rule of a
/// target takes it for the original.
struct Change {
  enum class Kind : uint8_t { None, Folded, Quantized, Edited };
  Kind kind;
  DType type = DType::I8;     ///< If it is quantised.
  std::string original = {};  ///< The component's name without that ending.
};
[[nodiscard]] Change change_in(const Graph& callee);
[[nodiscard]] inline bool is_edited(const Graph& callee) {
  return change_in(callee).kind != Change::Kind::None;
}
/// A copy that is to be changed so.
[[nodiscard]] Graph editable_copy(const Graph& callee, const Change& change = {Change::Kind::Edited});
/// Gives the call a callee of its own, which `change` may alter together with the call.
void edit_callee(Graph& graph, const std::string& label,
                 const std::function<void(Graph& callee, Node& call)>& change);
void edit_instance(Graph& graph, Path path, const std::function<void(Graph&)>& change);

/// Gives each value and instance that the nodes name, in their blocks too, another id.
void renumber(std::vector<Node>& nodes, const std::function<ValueId(ValueId)>& value,
              const std::function<InstanceId(InstanceId)>& instance);
/// Without the values and the opened instances that nothing refers to.
[[nodiscard]] Graph compacted(Graph graph);

/// Moves nodes until each comes after what it reads. Throws Error for a cycle, and for a read from outside a
/// block.
void restore_order(Graph& graph);

/// `program` with another top, and without the values that no longer fit a variable.
[[nodiscard]] Program with_top(const Program& program, Graph top);

}  // namespace hdfg::edit
