// A graph in Graphviz's hands: cgraph holds it, and gvc lays it out.
#pragma once

#include <graphviz/cgraph.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace hdfg::graphviz {

using GraphHandle = std::unique_ptr<Agraph_t, decltype(&agclose)>;
using Attributes = std::initializer_list<std::pair<std::string_view, std::string_view>>;

[[nodiscard]] GraphHandle open_graph();
/// `kind` is AGRAPH, AGNODE or AGEDGE.
void set_defaults(Agraph_t* graph, int kind, Attributes attributes);
void set(void* object, Attributes attributes);
void set_html_label(void* object, const std::string& html);
/// Named `n0`, `n1`…, since cgraph changes some names.
Agnode_t* add_node(Agraph_t* graph);

/// The user's text for a plain label or an HTML one, in both of which Graphviz reads escapes and entities.
[[nodiscard]] std::string escaped(std::string_view text);
/// A plain label, in which `end` ends each row.
[[nodiscard]] std::string label_text(std::span<const std::string> rows, std::string_view end = "\\n");

/// Lays the graph out with that engine, and gives a file of that format: `svg`, `png` or `pdf`.
[[nodiscard]] std::string render(Agraph_t* graph, const char* engine, const std::string& format);

}  // namespace hdfg::graphviz
