#include "visualize/draw.h"

#include <algorithm>
#include <array>

#include "hdfg/flatten/flatten.h"
#include "hdfg/names.h"
#include "visualize/graphviz.h"

namespace hdfg {
namespace {

/// By DiagramFormat.
constexpr std::array<std::string_view, 4> kFormatNames = {"dot", "svg", "png", "pdf"};

/// The time of a layout follows the number of nodes that `dot` works with: the vertices, one for each rank
/// that an edge crosses, and the borders of the clusters.
size_t layout_size(const Diagram& diagram) {
  std::vector<Diagram::Edge> edges = diagram.edges;
  for (Diagram::Edge& edge : edges) {
    if (edge.from > edge.to) std::swap(edge.from, edge.to);
  }
  std::ranges::sort(edges, {}, &Diagram::Edge::to);
  std::vector<size_t> ranks(diagram.vertices.size());
  for (const Diagram::Edge& edge : edges) ranks[edge.to] = std::max(ranks[edge.to], ranks[edge.from] + 1);
  // A source sinks to just above its first reader.
  std::vector<size_t> first_use(ranks.size(), ~size_t{0});
  for (const Diagram::Edge& edge : edges)
    first_use[edge.from] = std::min(first_use[edge.from], ranks[edge.to]);
  size_t size = diagram.vertices.size() + 2 * diagram.clusters.size();
  for (const Diagram::Edge& edge : edges)
    size += ranks[edge.to] - (ranks[edge.from] == 0 ? first_use[edge.from] : ranks[edge.from] + 1);
  return size;
}

}  // namespace

std::optional<DiagramFormat> diagram_format(std::string_view extension) {
  for (size_t n = 0; n < kFormatNames.size(); ++n) {
    if (lower_case(extension) == "." + std::string(kFormatNames[n])) return static_cast<DiagramFormat>(n);
  }
  return std::nullopt;
}

std::string draw(const Program& program, const DrawOptions& options, DiagramFormat format) {
  constexpr size_t kLargestLayout = 8000;
  const Diagram diagram =
      diagram_of(*flatten(program, {.depth = options.depth}).top, !options.flat, options.labeller);
  if (format == DiagramFormat::Dot) return to_dot(diagram);
  if (layout_size(diagram) > kLargestLayout) {
    throw Error({},
                "a picture of {} nodes and {} edges is too large to lay out; open fewer levels with --depth, "
                "or write .dot",
                diagram.vertices.size(), diagram.edges.size());
  }
  return render_diagram(diagram, std::string(kFormatNames[static_cast<size_t>(format)]));
}

}  // namespace hdfg
