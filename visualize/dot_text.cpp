#include "visualize/dot_text.h"

#include <fmt/core.h>

#include <string_view>
#include <unordered_set>

namespace hdfg {
namespace {

class DotWriter {
 public:
  explicit DotWriter(Agraph_t* root) : root_(root) {}

  std::string write() && {
    text_ = fmt::format("digraph {} {{\n", agnameof(root_));
    for (const auto& [word, kind] : {std::pair{"graph", AGRAPH}, {"node", AGNODE}, {"edge", AGEDGE}}) {
      const std::string defaults = attributes(kind, nullptr);
      if (!defaults.empty()) line(1, word + defaults);
    }
    write_members(root_, 1);
    for (Agnode_t* node = agfstnode(root_); node != nullptr; node = agnxtnode(root_, node)) {
      for (Agedge_t* edge = agfstout(root_, node); edge != nullptr; edge = agnxtout(root_, edge)) {
        line(1, fmt::format("{} -> {}{}", agnameof(node), agnameof(aghead(edge)), attributes(AGEDGE, edge)));
      }
    }
    return std::move(text_) + "}\n";
  }

 private:
  void line(size_t depth, std::string_view content) { text_.append(2 * depth, ' ').append(content) += '\n'; }

  /// Those in which the object differs from the defaults; for no object, the defaults.
  std::string attributes(int kind, void* object) const {
    std::string list;
    for (Agsym_t* key = agnxtattr(root_, kind, nullptr); key != nullptr; key = agnxtattr(root_, kind, key)) {
      char* const stored = object != nullptr ? agxget(object, key) : key->defval;
      const std::string_view value = stored;
      if (value == (object != nullptr ? key->defval : "")) continue;
      list += fmt::format("{}{}=", list.empty() ? " [" : ", ", key->name);
      if (aghtmlstr(stored) != 0) {
        list += fmt::format("<{}>", value);
        continue;
      }
      list += '"';
      for (const char c : value) list.append(c == '"' ? "\\" : "") += c;
      list += '"';
    }
    return list.empty() ? list : list + "]";
  }

  /// Clusters go first, so each node is written in the innermost one that holds it.
  void write_members(Agraph_t* graph, size_t depth) {
    for (Agraph_t* cluster = agfstsubg(graph); cluster != nullptr; cluster = agnxtsubg(cluster)) {
      line(depth, fmt::format("subgraph {} {{", agnameof(cluster)));
      line(depth + 1, "graph" + attributes(AGRAPH, cluster));
      write_members(cluster, depth + 1);
      line(depth, "}");
    }
    for (Agnode_t* node = agfstnode(graph); node != nullptr; node = agnxtnode(graph, node)) {
      if (written_.insert(node).second) line(depth, agnameof(node) + attributes(AGNODE, node));
    }
  }

  Agraph_t* root_;
  std::unordered_set<Agnode_t*> written_;
  std::string text_;
};

}  // namespace

std::string dot_text(Agraph_t* graph) { return DotWriter(graph).write(); }

}  // namespace hdfg
