// A component that an edit brings into a graph.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "hdfg/graph.h"

namespace hdfg {
struct Module;
}

namespace hdfg::edit {

/// Where components are looked for.
struct ComponentSources {
  std::shared_ptr<const Module> design = {};  ///< Null for a model or an instantiated graph.
  std::vector<std::string> include_folders = {};
  std::string folder = {};  ///< What the path of a file is relative to.
};

/// The place that a new call must fill.
struct Socket {
  struct Argument {
    std::string name;
    Kind kind;
    ValueId incoming;
    uint32_t mapped;  ///< As in Call.
  };
  std::string label;
  std::vector<Argument> arguments;  ///< What it may read, and which results it should give.
  std::vector<MapAxis> axes = {};
  std::vector<Setting> settings = {};  ///< Of the instance that was there.
  InstanceId instance = 0;             ///< Of the graph, which holds the call.
};

struct NewCall {
  std::vector<Node> nodes;       ///< The call, with what computes its defaults and conversions.
  std::vector<ValueId> results;  ///< For each of the socket's arguments, or kNone.
};

class Component {
 public:
  /// `text` is `NAME`, `LIBRARY.NAME` or `FILE.yaml:NAME`, and may end with keywords:
  /// `nn.leaky_relu(alpha=0.1)`. Throws Error if there is no such component.
  Component(const std::string& text, const ComponentSources& sources);

  [[nodiscard]] const std::string& name() const { return name_; }

  /// Adds its values to `graph`. Each of its arguments, params and dimensions takes the socket's of the same
  /// name, and the other tensors go by position. Throws Error where it cannot be instantiated so.
  [[nodiscard]] NewCall call_in(Graph& graph, const Socket& socket,
                                const std::vector<std::string>& symbols) const;

 private:
  /// The top of a design that holds only the call.
  [[nodiscard]] const Graph& instantiated(const std::string& design) const;

  std::shared_ptr<const Module> module_;
  std::string name_;
  std::string keywords_;
  bool matches_symbols_;
  mutable std::map<std::string, GraphPtr> instantiated_;  ///< So that equal instances share their graph.
};

}  // namespace hdfg::edit
