#include "visualize/graphviz.h"

#include <graphviz/cgraph.h>
#include <graphviz/gvc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "hdfg/names.h"
#include "hdfg/print/notation.h"
#include "visualize/dot_text.h"

namespace hdfg {
namespace {

struct VertexStyle {
  const char* shape;
  const char* style;
  const char* fill;
};

/// By Diagram::Vertex::Role. Tints of the Okabe-Ito colours; the shapes tell the kinds apart without them.
constexpr auto kVertexStyles = std::to_array<VertexStyle>({
    {"invhouse", "filled", "#bfe3f7"},
    {"house", "filled", "#b3e2d5"},
    {"cylinder", "filled", "#f0d7e5"},
    {"note", "filled", "#f8e2b3"},
    {"box", "filled,rounded", "#ececec"},
    {"box", "filled", "white"},
    {"box3d", "filled", "#dde5f0"},
    {"octagon", "filled", "#fbf7c6"},
});

/// Breaks a line at spaces where it can, and cuts it short after a few rows.
std::vector<std::string> wrapped(const std::string& line) {
  constexpr size_t kWidth = 56;
  constexpr size_t kMostRows = 6;
  std::vector<std::string> rows;
  for (size_t start = 0; start < line.size();) {
    if (rows.size() == kMostRows) {
      rows.back() += " ...";
      break;
    }
    size_t end = start;
    for (size_t count = 0; count < kWidth && end < line.size(); ++count) next_character(line, end);
    if (end < line.size()) {
      const std::string_view row = std::string_view(line).substr(start, end - start);
      const size_t space = row.rfind(' ');
      if (space != std::string_view::npos && space > kWidth / 2) end = start + space + 1;
    }
    rows.push_back(print::one_line(line.substr(start, end - start)));
    start = end;
  }
  return rows;
}

/// Graphviz reads escapes and entities in a label, so their first characters are escaped. `end` ends each
/// row.
std::string label_text(const Diagram::Label& label, std::string_view end) {
  std::string text;
  for (const std::string& line : label) {
    for (const std::string& row : wrapped(line)) {
      for (const char c : row) text += c == '\\' ? "\\\\" : c == '&' ? "&amp;" : std::string(1, c);
      text += end;
    }
  }
  return text;
}

using GraphHandle = std::unique_ptr<Agraph_t, decltype(&agclose)>;

/// cgraph orders clusters by id, and by default an id is the address of a name, which differs from run to
/// run. Where names are declined, it numbers the objects as they are made and keeps their names in a table.
GraphHandle open_graph() {
  static const Agiddisc_t counted_ids = [] {
    Agiddisc_t ids = AgIdDisc;
    ids.map = [](void* state, int kind, char* name, IDTYPE* id, int creates) {
      return name != nullptr ? 0 : AgIdDisc.map(state, kind, nullptr, id, creates);
    };
    return ids;
  }();
  Agdisc_t discipline = AgDefaultDisc;
  discipline.id = const_cast<Agiddisc_t*>(&counted_ids);
  return {agopen(std::string("hdfg").data(), Agdirected, &discipline), agclose};
}

/// cgraph takes its strings as `char*`, so these take copies.
void set(void* object, std::string key, std::string value) {
  std::string none;
  agsafeset(object, key.data(), value.data(), none.data());
}

void set_defaults(Agraph_t* graph, int kind,
                  const std::vector<std::pair<std::string, std::string>>& attributes) {
  for (const auto& [key, value] : attributes)
    agattr(graph, kind, std::string(key).data(), std::string(value).data());
}

std::vector<Agraph_t*> add_clusters(const Diagram& diagram, Agraph_t* root) {
  std::vector<Agraph_t*> clusters = {root};
  std::vector<size_t> depths = {0};
  for (const Diagram::Cluster& cluster : std::span(diagram.clusters).subspan(1)) {
    clusters.push_back(agsubg(clusters[cluster.parent], fmt::format("cluster{}", clusters.size()).data(), 1));
    depths.push_back(depths[cluster.parent] + 1);
    const bool is_instance = cluster.role == Diagram::Cluster::Role::Instance;
    set(clusters.back(), "label", label_text(cluster.label, "\\l"));
    set(clusters.back(), "style", is_instance ? "filled,rounded" : "dashed");
    set(clusters.back(), "color", is_instance ? "#8a9bb0" : "#707070");
    if (is_instance) set(clusters.back(), "fillcolor", depths.back() % 2 == 1 ? "#f4f7fb" : "#e6ecf4");
  }
  return clusters;
}

/// Graphviz drops a cluster that holds no node.
void fill_empty(const std::vector<Agraph_t*>& clusters) {
  for (size_t n = clusters.size(); n-- > 1;) {
    if (agnnodes(clusters[n]) > 0) continue;
    Agnode_t* node = agnode(clusters[n], fmt::format("empty{}", n).data(), 1);
    set(node, "shape", "point");
    set(node, "style", "invis");
  }
}

GraphHandle build(const Diagram& diagram) {
  GraphHandle root = open_graph();
  set_defaults(root.get(), AGRAPH,
               {{"label", label_text(diagram.clusters[Diagram::kTop].label, "\\l")},
                {"labelloc", "t"},
                {"labeljust", "l"},
                {"fontname", "Helvetica"},
                {"fontsize", "11"},
                {"nodesep", "0.25"},
                {"ranksep", "0.35"},
                {"newrank", "true"},
                {"nslimit", "4"}});
  set_defaults(root.get(), AGNODE,
               {{"fontname", "Helvetica"},
                {"fontsize", "10"},
                {"height", "0.3"},
                {"margin", "0.1,0.04"},
                {"color", "#505050"}});
  set_defaults(root.get(), AGEDGE, {{"arrowsize", "0.7"}, {"color", "#505050"}});
  const std::vector<Agraph_t*> clusters = add_clusters(diagram, root.get());

  std::vector<Agnode_t*> nodes;
  for (const Diagram::Vertex& vertex : diagram.vertices) {
    nodes.push_back(agnode(clusters[vertex.cluster], fmt::format("n{}", nodes.size()).data(), 1));
    const VertexStyle& style = kVertexStyles[static_cast<size_t>(vertex.role)];
    set(nodes.back(), "label", label_text(vertex.label, "\\n"));
    set(nodes.back(), "shape", style.shape);
    set(nodes.back(), "style", style.style);
    set(nodes.back(), "fillcolor", style.fill);
  }
  fill_empty(clusters);
  for (const Diagram::Edge& edge : diagram.edges) {
    // Feedback is given against its direction, so that it leaves the order of the ranks alone.
    const bool is_feedback = edge.role == Diagram::Edge::Role::Feedback;
    const bool is_turned = is_feedback && edge.from > edge.to;
    Agedge_t* line = agedge(root.get(), nodes[is_turned ? edge.to : edge.from],
                            nodes[is_turned ? edge.from : edge.to], nullptr, 1);
    if (is_turned) set(line, "dir", "back");
    if (is_feedback) set(line, "color", "#b0508a");
    if (edge.role != Diagram::Edge::Role::Data) set(line, "style", is_feedback ? "dashed" : "dotted");
  }
  return root;
}

/// A PDF holds the time at which it was made.
void erase_creation_date(std::string& pdf) {
  const size_t start = pdf.rfind("/CreationDate (D:");
  constexpr std::string_view kEpoch = "/CreationDate (D:19700101000000";
  if (start != std::string::npos) pdf.replace(start, kEpoch.size(), kEpoch);
}

}  // namespace

std::string to_dot(const Diagram& diagram) { return dot_text(build(diagram).get()); }

std::string render_diagram(const Diagram& diagram, const std::string& format) {
  // Never freed: Graphviz's text layout keeps a pointer to a context's font name from one drawing to the
  // next.
  static GVC_t* const context = gvContext();
  const GraphHandle graph = build(diagram);
  agseterr(AGMAX);  // Keeps the messages for aglasterr.
  agreseterrors();
  char* data = nullptr;
  unsigned int size = 0;
  const bool is_drawn = gvLayout(context, graph.get(), "dot") == 0 &&
                        gvRenderData(context, graph.get(), format.c_str(), &data, &size) == 0 &&
                        agerrors() <= AGWARN;
  std::string bytes = is_drawn ? std::string(data, size) : "";
  gvFreeRenderData(data);
  gvFreeLayout(context, graph.get());
  if (!is_drawn) {
    const std::unique_ptr<char, decltype(&std::free)> message(aglasterr(), std::free);
    throw Error({}, "Graphviz could not draw this graph as {}: {}; try --flat or --depth, or write .dot",
                format, print::one_line(message ? message.get() : "it gave no reason"));
  }
  if (format == "pdf") erase_creation_date(bytes);
  return bytes;
}

}  // namespace hdfg
