#include "visualize/chart.h"

#include <array>

#include "visualize/cgraph_graph.h"
#include "visualize/dot_text.h"
#include "visualize/look.h"

namespace hdfg {
namespace {

constexpr const char* kFixedLayout = "nop";

graphviz::GraphHandle graph_of(const Chart& chart) {
  constexpr double kPointsPerInch = 72;
  constexpr std::array<std::string_view, 3> kRowEnds = {"\\l", "\\n", "\\r"};
  graphviz::GraphHandle graph = graphviz::open_graph();
  graphviz::set_defaults(graph.get(), AGRAPH, {{"layout", kFixedLayout}, {"pad", "0.15"}});
  graphviz::set_defaults(graph.get(), AGNODE,
                         {{"shape", "box"},
                          {"fixedsize", "shape"},
                          {"margin", "0,0"},
                          {"style", "filled"},
                          {"penwidth", "0.5"},
                          {"fontname", kFont},
                          {"fontsize", "9"},
                          {"fontcolor", kInk},
                          {"label", " "}});
  for (const Chart::Mark& mark : chart.marks) {
    Agnode_t* node = graphviz::add_node(graph.get());
    graphviz::set(
        node, {{"pos", fmt::format("{:.2f},{:.2f}", mark.left + mark.width / 2, -mark.top - mark.height / 2)},
               {"width", fmt::format("{:.4f}", mark.width / kPointsPerInch)},
               {"height", fmt::format("{:.4f}", mark.height / kPointsPerInch)},
               {"fillcolor", mark.fill.empty() ? "transparent" : mark.fill},
               {"color", mark.outline.empty() ? "transparent" : mark.outline}});
    if (!mark.text.empty())
      graphviz::set(
          node,
          {{"label", graphviz::label_text({&mark.text, 1}, kRowEnds[static_cast<size_t>(mark.anchor)])}});
    if (mark.is_heading) graphviz::set(node, {{"fontsize", "12"}});
  }
  return graph;
}

}  // namespace

std::string to_dot(const Chart& chart) { return dot_text(graph_of(chart).get()); }

std::string render_chart(const Chart& chart, const std::string& format) {
  return graphviz::render(graph_of(chart).get(), kFixedLayout, format);
}

}  // namespace hdfg
