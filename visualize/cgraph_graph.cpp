#include "visualize/cgraph_graph.h"

#include <graphviz/gvc.h>

#include <cstdlib>

#include "hdfg/activity.h"
#include "hdfg/diagnostic.h"
#include "hdfg/print/notation.h"

namespace hdfg::graphviz {
namespace {

/// A PDF holds the time at which it was made.
void erase_creation_date(std::string& pdf) {
  const size_t start = pdf.rfind("/CreationDate (D:");
  constexpr std::string_view kEpoch = "/CreationDate (D:19700101000000";
  if (start != std::string::npos) pdf.replace(start, kEpoch.size(), kEpoch);
}

}  // namespace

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

// cgraph takes its strings as `char*`, hence the copies.
void set_defaults(Agraph_t* graph, int kind, Attributes attributes) {
  for (const auto& [key, value] : attributes)
    agattr(graph, kind, std::string(key).data(), std::string(value).data());
}

void set(void* object, Attributes attributes) {
  for (const auto& [key, value] : attributes)
    agsafeset(object, std::string(key).data(), std::string(value).data(), std::string().data());
}

void set_html_label(void* object, const std::string& html) {
  char* const marked = agstrdup_html(agraphof(object), std::string(html).data());
  agsafeset(object, std::string("label").data(), marked, std::string().data());
  agstrfree(agraphof(object), marked);
}

Agnode_t* add_node(Agraph_t* graph) {
  return agnode(graph, fmt::format("n{}", agnnodes(agroot(graph))).data(), 1);
}

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    switch (c) {
      case '\\': result += "\\\\"; break;
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      // The lexer of HTML labels loses a text that is only brackets.
      case ']': result += result.empty() ? "&#93;" : "]"; break;
      default: result += c;
    }
  }
  return result;
}

std::string label_text(std::span<const std::string> rows, std::string_view end) {
  std::string text;
  for (const std::string& row : rows) text.append(escaped(row)).append(end);
  return text;
}

std::string render(Agraph_t* graph, const char* engine, const std::string& format) {
  // Never freed: Graphviz's text layout keeps a pointer to a context's font name from one drawing to the
  // next.
  static GVC_t* const context = gvContext();
  const Activity activity("laying out");
  agseterr(AGMAX);  // Keeps the messages for aglasterr.
  agreseterrors();
  char* data = nullptr;
  unsigned int size = 0;
  const bool is_drawn = gvLayout(context, graph, engine) == 0 &&
                        gvRenderData(context, graph, format.c_str(), &data, &size) == 0 &&
                        agerrors() <= AGWARN;
  std::string bytes = is_drawn ? std::string(data, size) : "";
  gvFreeRenderData(data);
  gvFreeLayout(context, graph);
  if (!is_drawn) {
    const std::unique_ptr<char, decltype(&std::free)> message(aglasterr(), std::free);
    throw Error({}, "Graphviz could not draw this graph as {}: {}; try --flat or --depth, or write .dot",
                format, print::one_line(message ? message.get() : "it gave no reason"));
  }
  if (format == "pdf") erase_creation_date(bytes);
  return bytes;
}

}  // namespace hdfg::graphviz
