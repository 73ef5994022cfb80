#pragma once

#include <doctest/doctest.h>
#include <graphviz/cgraph.h>

#include <map>
#include <memory>
#include <set>
#include <string>

#include "visualize/draw.h"

namespace hdfg::testing {

using Names = std::set<std::string>;

/// DOT as cgraph reads it. Clusters and nodes go by their titles, and a tensor by its name alone.
class ReadDot {
 public:
  explicit ReadDot(const std::string& dot) {
    const std::unique_ptr<Agraph_t, decltype(&agclose)> graph(agmemread(dot.c_str()), agclose);
    REQUIRE(graph != nullptr);
    direction = attribute(graph.get(), "rankdir");
    add_clusters(graph.get(), "");
    for (Agnode_t* node = agfstnode(graph.get()); node != nullptr; node = agnxtnode(graph.get(), node)) {
      ++node_count;
      nodes[title(node)] = {attribute(node, "shape"), attribute(node, "fillcolor"), attribute(node, "label"),
                            homes_[node]};
      for (Agedge_t* edge = agfstout(graph.get(), node); edge != nullptr; edge = agnxtout(graph.get(), edge))
        add_edge(edge);
    }
  }

  struct Node {
    std::string shape;
    std::string fill;
    std::string label;
    std::string cluster;
  };

  std::string direction;
  Names clusters;  ///< Each with those around it: `/outer/inner`.
  Names edges;     ///< `x -> block.port`, or `state <- next`.
  std::map<std::string, Node> nodes;
  size_t node_count = 0;

 private:
  static std::string attribute(void* object, std::string name) {
    const char* value = agget(object, name.data());
    return value != nullptr ? value : "";
  }

  static std::string between(const std::string& text, size_t start, std::string_view end) {
    std::string part = text.substr(start, text.find(end, start) - start);
    for (size_t at = 0; (at = part.find("&lt;")) != std::string::npos;) part.replace(at, 4, "<");
    return part;
  }

  static std::string title(void* object) {
    const std::string label = attribute(object, "label");
    if (label.starts_with("<TABLE"))
      return label.find("<B>") == std::string::npos ? "" : between(label, label.find("<B>") + 3, "</B>");
    const bool is_equation = attribute(object, "shape") == "box" && attribute(object, "style") == "filled";
    return is_equation ? between(label, 0, "\\n")
                       : between(between(between(label, 0, "\\n"), 0, ": "), 0, " = ");
  }

  static std::string end_of(Agnode_t* node, const std::string& port) {
    if (port.empty()) return title(node);
    const std::string label = attribute(node, "label");
    const size_t cell = label.find("PORT=\"" + between(port, 0, ":") + '"');
    REQUIRE(cell != std::string::npos);
    return title(node) + '.' + between(label, label.find('>', label.find("<FONT", cell)) + 1, "<");
  }

  void add_edge(Agedge_t* edge) {
    if (attribute(edge, "style") == "invis") return;
    const std::string port = attribute(edge, "headport");
    CHECK(distinct_.emplace(agtail(edge), aghead(edge), attribute(edge, "style") + port).second);
    edges.insert(end_of(agtail(edge), attribute(edge, "tailport")) +
                 (attribute(edge, "dir") == "back" ? " <- " : " -> ") + end_of(aghead(edge), port));
  }

  void add_clusters(Agraph_t* graph, const std::string& path) {
    for (Agnode_t* node = agfstnode(graph); node != nullptr; node = agnxtnode(graph, node))
      homes_[node] = path;
    for (Agraph_t* inner = agfstsubg(graph); inner != nullptr; inner = agnxtsubg(inner)) {
      CHECK(agnnodes(inner) > 0);
      add_clusters(inner, *clusters.insert(path + "/" + title(inner)).first);
    }
  }

  std::map<Agnode_t*, std::string> homes_;
  std::set<std::tuple<Agnode_t*, Agnode_t*, std::string>> distinct_;
};

inline ReadDot drawn(const Program& program, const PictureOptions& options = {}) {
  return ReadDot(make_picture(program, options, DiagramFormat::Dot).bytes);
}

}  // namespace hdfg::testing
