#include "visualize/graphviz.h"

#include <algorithm>

#include "hdfg/names.h"
#include "visualize/cgraph_graph.h"
#include "visualize/cluster_tree.h"
#include "visualize/dot_text.h"
#include "visualize/ranking.h"

namespace hdfg {
namespace {

using graphviz::escaped;
using graphviz::set;

/// A table's rows: the title in bold, and the details smaller.
std::string html_rows(const Look& look, std::string_view alignment) {
  std::string html;
  for (const std::string& row : look.title)
    html += fmt::format(R"(<TR><TD ALIGN="{}"><B>{}</B></TD></TR>)", alignment, escaped(row));
  for (const std::string& row : look.details) {
    html += fmt::format(R"(<TR><TD ALIGN="{}"><FONT POINT-SIZE="8" COLOR="{}">{}</FONT></TD></TR>)",
                        alignment, look.ink == kInk ? kFaintInk : look.ink, escaped(row));
  }
  return html.empty() ? "<TR><TD></TD></TR>" : html;
}

std::string html_table(const std::string& rows, std::string_view attributes = R"(BORDER="0")") {
  return fmt::format(R"(<TABLE {} CELLBORDER="0" CELLSPACING="0" CELLPADDING="0">{}</TABLE>)", attributes,
                     rows);
}

std::string scale_row(const Heat& heat) {
  std::string cells;
  for (const Look& look : scale_of(heat)) {
    cells += fmt::format(R"(<TD BGCOLOR="{}" CELLPADDING="3"><FONT POINT-SIZE="8" COLOR="{}">{}</FONT></TD>)",
                         look.fill, look.ink, escaped(look.title.front()));
  }
  return "<TR><TD>" + html_table("<TR>" + cells + "</TR>") + "</TD></TR>";
}

/// Graphviz would make it nearly twice as wide as its text. The text goes into its square end instead.
void fit_pentagon(Agnode_t* node, const Look& look) {
  constexpr double kColumnInches = 0.068;
  constexpr double kRowInches = 0.21;
  size_t widest = 0;
  for (const std::vector<std::string>* rows : {&look.title, &look.details}) {
    for (const std::string& row : *rows) {
      size_t columns = 0;
      for (size_t offset = 0; offset < row.size();) columns += display_width(next_character(row, offset));
      widest = std::max(widest, columns);
    }
  }
  set(node,
      {{"fixedsize", "shape"},
       {"labelloc", look.shape == "house" ? "b" : "t"},
       {"width", fmt::format("{:.2f}", 0.25 + kColumnInches * static_cast<double>(widest))},
       {"height", fmt::format("{:.2f}", 0.13 + kRowInches * static_cast<double>(look.title.size() +
                                                                                look.details.size()))}});
}

class GraphBuilder {
 public:
  GraphBuilder(const Diagram& diagram, const Style& style)
      : diagram_(diagram),
        style_(style),
        is_sideways_(style.direction == Direction::Right || style.direction == Direction::Left),
        is_reversed_(style.direction == Direction::Up || style.direction == Direction::Left) {}

  graphviz::GraphHandle build() && {
    set_defaults();
    add_clusters();
    for (const Diagram::Vertex& vertex : diagram_.vertices) {
      nodes_.push_back(add_node(clusters_[vertex.cluster], look_of(vertex, style_),
                                shown_ports(vertex, false), shown_ports(vertex, true)));
    }
    const std::vector<size_t> lengths = least_lengths(diagram_);
    for (const Diagram::Edge& edge : diagram_.edges) {
      if (is_aside(edge)) continue;
      ++leaving_[edge.from];
      ++arriving_[edge.to];
    }
    for (size_t n = 0; n < lengths.size(); ++n) add_edge(diagram_.edges[n], lengths[n]);
    fill_empty_clusters();
    if (style_.has_legend && !nodes_.empty()) add_legend();
    return std::move(root_);
  }

 private:
  void set_defaults() {
    graphviz::set_defaults(root_.get(), AGRAPH,
                           {{"labelloc", "t"},
                            {"labeljust", "l"},
                            {"fontname", kFont},
                            {"fontsize", "10"},
                            {"fontcolor", kInk},
                            {"rankdir", name_of(style_.direction)},
                            {"nodesep", "0.2"},
                            {"ranksep", is_sideways_ ? "0.3" : "0.22"},
                            {"pad", "0.15"},
                            {"newrank", "true"},
                            {"nslimit", "8"}});
    graphviz::set_defaults(root_.get(), AGNODE,
                           {{"fontname", kFont},
                            {"fontsize", "10"},
                            {"fontcolor", kInk},
                            {"style", "filled"},
                            {"width", "0.3"},
                            {"height", "0.22"},
                            {"margin", "0.09,0.045"}});
    graphviz::set_defaults(root_.get(), AGEDGE,
                           {{"arrowsize", "0.6"}, {"color", kLineColour}, {"weight", "4"}});
  }

  Agraph_t* add_cluster(Agraph_t* parent, const Look& look) {
    Agraph_t* cluster = agsubg(parent, fmt::format("cluster{}", clusters_.size()).data(), 1);
    clusters_.push_back(cluster);
    graphviz::set_html_label(cluster, html_table(html_rows(look, "LEFT")));
    set(cluster,
        {{"style", look.shape == "dashed" ? "dashed,rounded" : "filled,rounded"}, {"color", look.outline}});
    if (look.shape != "dashed") set(cluster, {{"fillcolor", look.fill}});
    return cluster;
  }

  void add_clusters() {
    const ClusterTree tree(diagram_);
    clusters_.push_back(root_.get());
    for (size_t n = 1; n < diagram_.clusters.size(); ++n)
      add_cluster(clusters_[diagram_.clusters[n].parent],
                  look_of(diagram_.clusters[n], tree.depth(n), style_));
    // After the clusters, which would inherit it.
    const Look title = look_of(diagram_.clusters[Diagram::kTop], 0, style_);
    const std::string gap = R"(<TR><TD HEIGHT="4"></TD></TR>)";
    const std::string scale = style_.heat ? scale_row(*style_.heat) + gap : "";
    graphviz::set_html_label(root_.get(), html_table(html_rows(title, "LEFT") + gap + scale));
  }

  /// The ports of one side of a block, as a cell of its table.
  [[nodiscard]] std::string port_cell(const std::vector<Diagram::Port>& ports, const Look& look) const {
    std::string cells;
    for (size_t n = 0; n < ports.size(); ++n) {
      const std::string cell =
          fmt::format(R"(<TD PORT="{}{}" CELLPADDING="2"><FONT POINT-SIZE="8" COLOR="{}">{}</FONT></TD>)",
                      ports[n].is_output ? "out" : "in", n, look.ink == kInk ? look.outline : look.ink,
                      escaped(ports[n].name));
      cells += is_sideways_ ? "<TR>" + cell + "</TR>" : cell;
    }
    return ports.empty() ? ""
                         : "<TD>" + html_table(is_sideways_ ? cells : "<TR>" + cells + "</TR>") + "</TD>";
  }

  [[nodiscard]] std::string block_html(const Look& look, const std::vector<Diagram::Port>& inputs,
                                       const std::vector<Diagram::Port>& outputs) const {
    const std::string gap = R"(<TD WIDTH="5"></TD>)";
    const std::string text = "<TD>" + html_table(html_rows(look, "CENTER")) + "</TD>";
    const std::string middle =
        fmt::format(R"(<TD CELLPADDING="{}">{}</TD>)", inputs.empty() || is_sideways_ ? 3 : 0,
                    html_table("<TR>" + gap + text + gap + "</TR>"));
    std::string rows;
    for (const std::string& cell : {port_cell(is_reversed_ ? outputs : inputs, look), middle,
                                    port_cell(is_reversed_ ? inputs : outputs, look)}) {
      rows += is_sideways_ || cell.empty() ? cell : "<TR>" + cell + "</TR>";
    }
    return html_table(is_sideways_ ? "<TR>" + rows + "</TR>" : rows,
                      fmt::format(R"(BORDER="1" COLOR="{}" BGCOLOR="{}")", look.outline, look.fill));
  }

  Agnode_t* add_node(Agraph_t* cluster, const Look& look, const std::vector<Diagram::Port>& inputs = {},
                     const std::vector<Diagram::Port>& outputs = {}) const {
    Agnode_t* node = graphviz::add_node(cluster);
    set(node, {{"fontcolor", look.ink}});
    if (look.shape == "block") {
      graphviz::set_html_label(node, block_html(look, inputs, outputs));
      set(node, {{"shape", "plain"}, {"style", "solid"}});
      return node;
    }
    if (look.shape == "box3d") {
      graphviz::set_html_label(node, html_table(html_rows(look, "CENTER")));
      set(node, {{"margin", "0.14,0.1"}});
    } else {
      std::vector<std::string> rows = look.title;
      rows.insert(rows.end(), look.details.begin(), look.details.end());
      set(node, {{"label", graphviz::label_text(rows)}});
    }
    set(node, {{"shape", look.shape == "rounded" ? "box" : look.shape},
               {"color", look.outline},
               {"fillcolor", look.fill}});
    if (look.shape == "rounded") set(node, {{"style", "filled,rounded"}});
    if (look.shape != "box" && look.shape != "box3d")
      set(node, {{"fontsize", "9"}, {"margin", "0.08,0.035"}});
    // In a sideways graph, edges miss the outline of a shape whose size is fixed.
    if (look.shape.ends_with("house"))
      is_sideways_ ? set(node, {{"margin", "0,0"}}) : fit_pentagon(node, look);
    if (look.shape == "cylinder") set(node, {{"margin", "0.07,0.06"}});
    return node;
  }

  /// Where an edge meets a vertex: at each port for that tensor, or else anywhere.
  [[nodiscard]] std::vector<std::string> ends_at(size_t vertex, size_t tensor, bool is_output) const {
    const std::string_view sides = is_sideways_ ? "we" : "ns";
    const std::vector<Diagram::Port> ports = shown_ports(diagram_.vertices[vertex], is_output);
    std::vector<std::string> ends;
    for (size_t n = 0; n < ports.size(); ++n) {
      if (ports[n].tensor == tensor)
        ends.push_back(
            fmt::format("{}{}:{}", is_output ? "out" : "in", n, sides[is_output != is_reversed_ ? 1 : 0]));
    }
    return ends.empty() ? std::vector<std::string>{""} : ends;
  }

  [[nodiscard]] bool is_aside(const Diagram::Edge& edge) const {
    const Diagram::Vertex::Role source = diagram_.vertices[edge.from].role;
    return source == Diagram::Vertex::Role::Param || source == Diagram::Vertex::Role::Constant ||
           edge.role == Diagram::Edge::Role::Feedback;
  }

  void add_edge(const Diagram::Edge& edge, size_t length) {
    if (edge.role == Diagram::Edge::Role::Feedback) {
      // It is given against its direction, so that it leaves the order of the ranks alone.
      const bool is_turned = edge.from > edge.to;
      Agedge_t* line =
          connect(nodes_[is_turned ? edge.to : edge.from], nodes_[is_turned ? edge.from : edge.to]);
      set(line, {{"style", "dashed"},
                 {"color", kFeedbackColour},
                 {"weight", "1"},
                 {"dir", is_turned ? "back" : ""}});
      return;
    }
    // A chain stays straight, and its params give way.
    const bool is_chain = leaving_[edge.from] == 1 && arriving_[edge.to] == 1;
    const std::string_view weight = is_aside(edge) ? "1" : is_chain ? "12" : "4";
    for (const std::string& head : ends_at(edge.to, edge.from, false)) {
      Agedge_t* line = connect(nodes_[edge.from], nodes_[edge.to]);
      set(line, {{"tailport", ends_at(edge.from, edge.to, true).front()}, {"headport", head}});
      if (length > 1) set(line, {{"minlen", std::to_string(length)}});
      set(line, {{"weight", weight}});
      if (edge.role == Diagram::Edge::Role::Control) set(line, {{"style", "dotted"}});
    }
  }

  Agedge_t* connect(Agnode_t* from, Agnode_t* to) { return agedge(root_.get(), from, to, nullptr, 1); }

  /// Graphviz drops a cluster that holds no node.
  void fill_empty_clusters() {
    for (size_t n = clusters_.size(); n-- > 1;) {
      if (agnnodes(clusters_[n]) == 0)
        set(graphviz::add_node(clusters_[n]), {{"shape", "point"}, {"style", "invis"}});
    }
  }

  /// One rank, after all others.
  void add_legend() {
    Agraph_t* legend = add_cluster(root_.get(), {"", "rounded", "#ffffff", "#d5dae0", kInk, {}, {"legend"}});
    std::vector<Look> looks = legend_of(diagram_, style_);
    if (std::ranges::count(diagram_.edges, Diagram::Edge::Role::Feedback, &Diagram::Edge::role) > 0)
      looks.push_back({"", "plaintext", "#ffffff", "#ffffff", kFeedbackColour, {"- - - feedback"}});
    Agnode_t* last = nodes_[last_in_rank(diagram_)];
    for (const Look& look : looks)
      set(connect(last, add_node(legend, look)), {{"style", "invis"}, {"weight", "0"}, {"minlen", "2"}});
  }

  const Diagram& diagram_;
  const Style& style_;
  bool is_sideways_;
  bool is_reversed_;
  graphviz::GraphHandle root_ = graphviz::open_graph();
  std::vector<Agraph_t*> clusters_;
  std::vector<Agnode_t*> nodes_;
  /// Of each vertex, the edges that are not aside.
  std::vector<size_t> leaving_ = std::vector<size_t>(diagram_.vertices.size());
  std::vector<size_t> arriving_ = leaving_;
};

}  // namespace

std::string to_dot(const Diagram& diagram, const Style& style) {
  return dot_text(GraphBuilder(diagram, style).build().get());
}

std::string render_diagram(const Diagram& diagram, const std::string& format, const Style& style) {
  const graphviz::GraphHandle graph = GraphBuilder(diagram, style).build();
  // Small print needs more pixels than the usual 96 to an inch, which a large picture cannot afford.
  constexpr size_t kMostSharpVertices = 200;
  if (format == "png" && diagram.vertices.size() <= kMostSharpVertices) set(graph.get(), {{"dpi", "144"}});
  return graphviz::render(graph.get(), "dot", format);
}

}  // namespace hdfg
