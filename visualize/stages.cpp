#include "visualize/stages.h"

#include <map>

#include "visualize/cgraph_graph.h"
#include "visualize/dot_text.h"

namespace hdfg {

std::string draw_stages(const scalars::Dataflow& dataflow, std::string_view stage_word, Direction direction,
                        const std::string& format) {
  using Role = scalars::Dataflow::Vertex::Role;
  using Shown = Diagram::Vertex::Role;
  constexpr size_t kMostLaidOut = 600;
  constexpr size_t kLabelWidth = 40;
  if (format != "dot" && dataflow.vertices.size() > kMostLaidOut)
    throw Error({},
                "the scalar graph has {} nodes, and a picture may have {}; give smaller sizes with --dim, or "
                "write .dot",
                dataflow.vertices.size(), kMostLaidOut);
  const graphviz::GraphHandle graph = graphviz::open_graph();
  graphviz::set_defaults(graph.get(), AGRAPH,
                         {{"rankdir", name_of(direction)},
                          {"fontname", kFont},
                          {"fontsize", "11"},
                          {"fontcolor", kFaintInk},
                          {"labeljust", "l"},
                          {"nodesep", "0.15"},
                          {"ranksep", "0.3"},
                          {"newrank", "true"}});
  graphviz::set_defaults(graph.get(), AGNODE,
                         {{"shape", "box"},
                          {"style", "filled,rounded"},
                          {"fillcolor", "white"},
                          {"color", kLineColour},
                          {"fontname", kFont},
                          {"fontsize", "10"},
                          {"fontcolor", kInk},
                          {"height", "0.25"},
                          {"width", "0.3"},
                          {"margin", "0.07,0.03"}});
  graphviz::set_defaults(graph.get(), AGEDGE, {{"color", kLineColour}, {"arrowsize", "0.6"}});
  std::map<int, Agraph_t*> clusters;
  for (const scalars::Dataflow::Vertex& vertex : dataflow.vertices) clusters[vertex.stage] = nullptr;
  for (auto& [stage, cluster] : clusters) {
    cluster = agsubg(graph.get(), fmt::format("cluster{}", stage).data(), 1);
    graphviz::set(cluster, {{"label", fmt::format("{} {}", stage_word, stage)},
                            {"style", "filled,rounded"},
                            {"fillcolor", "#f3f5f7"},
                            {"color", "#c3cad1"}});
  }
  const auto add_node = [&](Agraph_t* parent, const std::string& label, std::optional<Shown> kind) {
    Agnode_t* node = graphviz::add_node(parent);
    graphviz::set(node, {{"label", graphviz::label_text(wrapped(label, kLabelWidth, 2))}});
    if (!kind) return node;
    const Look look = plain_look(*kind);
    graphviz::set(
        node,
        {{"shape", look.shape}, {"style", "filled"}, {"fillcolor", look.fill}, {"color", look.outline}});
    return node;
  };
  const auto add_edge = [&](Agnode_t* from, Agnode_t* to) {
    return agedge(graph.get(), from, to, nullptr, 1);
  };
  std::vector<Agnode_t*> nodes;
  // A constant stands beside each of its readers.
  const auto node_of = [&](int id, Agraph_t* parent) {
    const scalars::Dataflow::Vertex& vertex = dataflow.vertices[static_cast<size_t>(id)];
    if (vertex.role != Role::Constant) return nodes[static_cast<size_t>(id)];
    Agnode_t* node = add_node(parent, vertex.label, {});
    graphviz::set(node, {{"shape", "plain"}, {"style", ""}, {"fontcolor", kFaintInk}});
    return node;
  };
  for (const scalars::Dataflow::Vertex& vertex : dataflow.vertices) {
    Agraph_t* const cluster = clusters.at(vertex.stage);
    const std::optional<Shown> kind =
        vertex.role == Role::Operation
            ? std::nullopt
            : std::optional(vertex.role == Role::State ? Shown::State : Shown::Input);
    nodes.push_back(vertex.role == Role::Constant ? nullptr : add_node(cluster, vertex.label, kind));
    for (const int operand : std::set(vertex.operands.begin(), vertex.operands.end()))
      add_edge(node_of(operand, cluster), nodes.back());
  }
  for (const scalars::Dataflow::Result& result : dataflow.results) {
    Agnode_t* const from = node_of(result.vertex, graph.get());
    if (result.feeds == kNone) {
      add_edge(from, add_node(graph.get(), result.name, Shown::Output));
    } else {
      graphviz::set(add_edge(from, nodes[static_cast<size_t>(result.feeds)]),
                    {{"color", kFeedbackColour}, {"style", "dashed"}, {"constraint", "false"}});
    }
  }
  return format == "dot" ? dot_text(graph.get()) : graphviz::render(graph.get(), "dot", format);
}

}  // namespace hdfg
