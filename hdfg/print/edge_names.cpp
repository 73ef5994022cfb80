#include "hdfg/print/edge_names.h"

#include <algorithm>
#include <unordered_map>

#include "hdfg/names.h"
#include "hdfg/print/notation.h"

namespace hdfg {
namespace {

class EdgeNamer {
 public:
  explicit EdgeNamer(const Graph& graph) : names(graph.values.size()), graph_(graph) {
    versions_.reserve(graph.values.size());
  }

  void name(ValueId id) {
    const std::string& flat = graph_.value(id).name;
    const int version = ++versions_[flat];
    names[static_cast<size_t>(id)] = shown_name(flat) + (version == 1 ? "" : "@" + std::to_string(version));
  }

  void name_all(const std::vector<Node>& nodes) {
    for (const Node& node : nodes) {
      if (const auto* loop = node.as<Loop>()) {
        for (const ValueId id : loop->carried) name(id);
      }
      for (const Block* block : blocks_of(node)) name_all(block->nodes);
      for (const ValueId id : node.outputs) name(id);
    }
  }

  std::vector<std::string> names;

 private:
  const Graph& graph_;
  std::unordered_map<std::string_view, int> versions_;
};

}  // namespace

std::vector<std::string> edge_names(const Graph& graph) {
  EdgeNamer namer(graph);
  for (const std::vector<Port>* ports : {&graph.arguments, &graph.variables}) {
    for (const Port& port : *ports) {
      if (port.incoming != kNone) namer.name(port.incoming);
    }
  }
  namer.name_all(graph.nodes);
  return std::move(namer.names);
}

std::string shown_name(const std::string& flat_name) {
  std::string joined = flat_name;
  if (!joined.empty()) std::replace(joined.begin() + 1, joined.end(), '/', '_');
  return quote_name(joined) == joined ? flat_name : print::one_line(quote_name(flat_name));
}

}  // namespace hdfg
