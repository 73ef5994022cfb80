#include "visualize/page.h"

#include <map>
#include <nlohmann/json.hpp>

#include "hdfg/print/notation.h"
#include "hdfg/print/statement.h"
#include "hdfg/resources.h"
#include "translator/estimate/text_table.h"
#include "visualize/cluster_tree.h"
#include "visualize/hiding.h"

namespace hdfg {
namespace {

using Json = nlohmann::json;

/// Stores what many items share once.
class SharedValues {
 public:
  size_t add(const Json& value) {
    const auto [entry, is_new] = positions_.try_emplace(value, values.size());
    if (is_new) values.push_back(value);
    return entry->second;
  }

  Json add_facts(const PanelRows& facts) {
    Json numbers = Json::array();
    for (const auto& [heading, text] : facts) {
      if (!text.empty()) numbers.push_back(add(Json::array({heading, text})));
    }
    return numbers;
  }

  Json values = Json::array();

 private:
  std::map<Json, size_t> positions_;
};

class SourceLines {
 public:
  /// Empty where the file's text is gone.
  std::string_view at(const Location& place) {
    const auto [entry, is_new] = lines_.try_emplace(place.source.get());
    for (std::string_view rest = is_new ? std::string_view(place.source->text) : ""; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      entry->second.push_back(line.substr(std::min(line.find_first_not_of(' '), line.size())));
    }
    return place.line > 0 && place.line <= std::ssize(entry->second)
               ? entry->second[static_cast<size_t>(place.line - 1)]
               : "";
  }

 private:
  std::map<const Source*, std::vector<std::string_view>> lines_;
};

class PageWriter {
 public:
  PageWriter(const Diagram& diagram, const Style& style, const SymbolValues& sizes)
      : diagram_(diagram), style_(style), sizes_(sizes_text(sizes)) {}

  /// The items are the clusters, then the vertices.
  Json write(const View& view) && {
    const ClusterTree tree(diagram_);
    const std::vector<bool> is_closed = closed_in(diagram_, view);
    const std::vector<bool> is_param = find_params(diagram_);
    Json items = Json::array();
    for (size_t n = 0; n < diagram_.clusters.size(); ++n) {
      const Diagram::Cluster& cluster = diagram_.clusters[n];
      Json& item = items.emplace_back(item_of(block_of(cluster)));
      item["frame"] = look_json(look_of(cluster, tree.depth(n), style_));
      item["isOpen"] = !is_closed[n];
      if (n == Diagram::kTop) item.erase("look");
    }
    for (size_t n = 0; n < diagram_.vertices.size(); ++n) {
      items.push_back(item_of(diagram_.vertices[n]));
      if (is_param[n]) items.back()["isParam"] = true;
    }
    Json edges = Json::array();
    for (const Diagram::Edge& edge : diagram_.edges) {
      constexpr std::array<std::string_view, 3> kRoles = {"data", "feedback", "control"};
      edges.push_back({item_number(edge.from), item_number(edge.to), kRoles[static_cast<size_t>(edge.role)]});
    }
    const Json legend = legend_json();
    return {{"title", look_of(diagram_.clusters[Diagram::kTop], 0, {}).title},
            {"direction", name_of(style_.direction)},
            {"hidesParams", view.hides_params},
            {"showsLegend", style_.has_legend || style_.heat},
            {"legend", legend},
            {"items", std::move(items)},
            {"edges", std::move(edges)},
            {"shared", std::move(shared_.values)}};
  }

 private:
  [[nodiscard]] size_t item_number(size_t vertex) const { return diagram_.clusters.size() + vertex; }

  Json look_json(const Look& look) {
    const size_t paint = shared_.add({{"kind", look.kind},
                                      {"shape", look.shape},
                                      {"fill", look.fill},
                                      {"outline", look.outline},
                                      {"ink", look.ink}});
    return Json::array({paint, look.title, shared_.add(look.details)});
  }

  Json legend_json() {
    Diagram kinds;
    for (const Diagram::Vertex& vertex : diagram_.vertices) kinds.vertices.push_back({vertex.role, {}, 0});
    for (const Diagram::Cluster& cluster : std::span(diagram_.clusters).subspan(1)) {
      kinds.vertices.push_back({block_of(cluster).role, {}, 0});
    }
    Json looks = Json::array();
    for (const Look& look : style_.heat ? scale_of(*style_.heat) : std::vector<Look>())
      looks.push_back(look_json(look));
    for (const Look& look : legend_of(kinds, style_)) looks.push_back(look_json(look));
    return looks;
  }

  Json item_of(const Diagram::Vertex& vertex) {
    Json item = {{"parent", vertex.cluster},
                 {"look", look_json(look_of(vertex, style_))},
                 {"facts", shared_.add_facts(facts_of(vertex))}};
    if (!vertex.about.name.empty()) item["name"] = vertex.about.name;
    for (const bool are_outputs : {false, true}) {
      for (const Diagram::Port& port : shown_ports(vertex, are_outputs))
        item[are_outputs ? "outputs" : "inputs"].push_back({port.name, item_number(port.tensor)});
    }
    return item;
  }

  void add_ports(const Diagram::About& about, PanelRows& facts) const {
    for (const bool are_outputs : {false, true}) {
      std::string rows;
      for (const Diagram::Port& port : about.ports) {
        const Diagram::Vertex& tensor = diagram_.vertices[port.tensor];
        if (port.is_output == are_outputs && tensor.is_tensor())
          rows += fmt::format("{}: {}\n", port.name, tensor.label.back());
      }
      facts.emplace_back(are_outputs ? "outputs" : "inputs", rows);
    }
  }

  void add_work(const Diagram::Vertex& vertex, PanelRows& facts) const {
    const report::Work& work = *vertex.about.work;
    const std::string bytes = report::count_text(work.bytes) + " bytes";
    const std::string where = sizes_.empty() ? "" : "\nat " + sizes_;
    if (vertex.is_tensor()) {
      facts.emplace_back("size", bytes + where);
    } else {
      facts.emplace_back(
          "cost", fmt::format("{} operations\n{}{}", report::count_text(work.operations), bytes, where));
    }
  }

  PanelRows facts_of(const Diagram::Vertex& vertex) {
    using enum Diagram::Vertex::Role;
    const Diagram::About& about = vertex.about;
    PanelRows facts;
    if (vertex.role == Operation || vertex.role == Decision || vertex.role == Constant)
      facts.emplace_back("equation", vertex.label.front());
    if (vertex.is_tensor() && vertex.label.size() > 1) facts.emplace_back("shape", vertex.label.back());
    if (about.name.empty()) facts.emplace_back("scope", about.scope);
    if (about.signature != nullptr) {
      facts.emplace_back("component", about.signature->component);
      facts.emplace_back("doc", about.signature->doc);
      facts.emplace_back("settings",
                         print::comma_list(print::settings_text(*about.signature, about.scope.empty())));
    } else if (!vertex.is_tensor() && vertex.label.size() > 1) {
      facts.emplace_back("holds", vertex.label[1]);
    }
    add_ports(about, facts);
    facts.emplace_back("requires", print::comma_list(about.requirements));
    if (about.work) add_work(vertex, facts);
    if (about.at.source != nullptr && about.at.line > 0)
      facts.emplace_back("source",
                         fmt::format("{}:{}\n{}", about.at.source->path, about.at.line, lines_.at(about.at)));
    return facts;
  }

  const Diagram& diagram_;
  const Style& style_;
  std::string sizes_;
  SharedValues shared_;
  SourceLines lines_;
};

std::string viewer_file(std::string_view name) {
  return std::string(find_resource(fmt::format("visualize/viewer/{}", name)).value());
}

std::string page_with(const Json& data) {
  // With no `<` in it, nothing in the data can end its element. A file's path need not be UTF-8.
  std::string json;
  for (const char c : data.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    if (c == '<') {
      json += "\\u003c";
    } else {
      json += c;
    }
  }
  std::string script;
  for (const char* name : {"ranks.js", "layout.js", "scene.js", "drawing.js", "camera.js", "viewer.js"})
    script += viewer_file(name);
  return fmt::format(fmt::runtime(viewer_file("page.html")), fmt::arg("style", viewer_file("viewer.css")),
                     fmt::arg("data", json), fmt::arg("script", script));
}

}  // namespace

std::string to_page(const Diagram& diagram, const View& view, const Style& style, const SymbolValues& sizes) {
  return page_with(PageWriter(diagram, style, sizes).write(view));
}

std::string to_page(const Chart& chart) {
  constexpr std::array<std::string_view, 3> kAnchors = {"start", "middle", "end"};
  SharedValues shared;
  Json marks = Json::array();
  for (const Chart::Mark& mark : chart.marks) {
    marks.push_back({{"box", {mark.left, mark.top, mark.width, mark.height}},
                     {"fill", mark.fill},
                     {"outline", mark.outline},
                     {"text", mark.text},
                     {"anchor", kAnchors[static_cast<size_t>(mark.anchor)]},
                     {"isHeading", mark.is_heading},
                     {"name", mark.name},
                     {"facts", shared.add_facts(mark.facts)}});
  }
  return page_with({{"title", Json::array({chart.title})},
                    {"marks", std::move(marks)},
                    {"shared", std::move(shared.values)}});
}

}  // namespace hdfg
