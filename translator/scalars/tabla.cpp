#include "translator/scalars/tabla.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "hdfg/print/notation.h"
#include "translator/config/fields.h"
#include "translator/scalars/lower.h"

namespace hdfg::scalars {
namespace {

using Vertex = Dataflow::Vertex;

/// The source and the sink come first.
constexpr int kFirstVertex = 2;

struct TablaSettings {
  std::map<std::string, std::string, std::less<>> operations;
  std::optional<std::vector<LocatedText>> labels;
};

TablaSettings settings_of(const TargetConfig& config) {
  TablaSettings settings;
  for (const YamlPtr& section : config.writer_sections) {
    for (const auto& [key, value] : config_entries(*section, "'tabla'")) {
      if (key.text == "labels") {
        settings.labels.emplace();
        for (const YamlPtr& item : config_items(value))
          settings.labels->push_back(config_text(*item, "an input's name"));
        continue;
      }
      if (key.text != "operations") refuse_config_key(key, "'tabla'", {"labels", "operations"});
      for (const auto& [name, text] : config_entries(*value, "'operations'")) {
        if (!parse_op(name.text) && name.text != "sigmoid")
          throw Error(name.at, "there is no operation '{}'", name.text);
        settings.operations[name.text] = config_text(*text, "an operation's spelling").text;
      }
    }
  }
  return settings;
}

/// TABLA has one kind of number, in which a comparison gives 0 or 1.
class TablaMapper {
 public:
  TablaMapper(ScalarGraph scalars, const TargetConfig& config)
      : made_{std::move(scalars), {}, {}}, graph_(made_.scalars), settings_(settings_of(config)) {}

  TablaGraph run() {
    if (!graph_.failures.empty()) {
      Diagnostic failure = graph_.failures.front().second;
      failure.main.message =
          "TABLA cannot check data, nor choose by it, and here it could be that " + failure.main.message;
      throw Error(std::move(failure));
    }
    std::vector<bool> is_read(graph_.cells.size());
    for (const Cell& cell : graph_.cells) {
      for (const CellId operand : cell.operands) is_read[static_cast<size_t>(operand)] = true;
    }
    for (const ScalarPort& port : graph_.ports) {
      for (const CellId part : port.outgoing) is_read[static_cast<size_t>(part)] = true;
    }
    vertices_.assign(graph_.cells.size(), kNone);
    for (const ScalarPort& port : graph_.ports) {
      for (size_t n = 0; n < port.incoming.size(); ++n) {
        if (is_read[static_cast<size_t>(port.incoming[n])]) add_leaf(port, n);
      }
    }
    for (size_t id = 0; id < graph_.cells.size(); ++id) {
      may_be_infinite_.push_back(may_be_infinite(graph_.cells[id]));
      if (!graph_.cells[id].operands.empty()) vertices_[id] = mapped(graph_.cells[id]);
    }
    for (const ScalarPort& port : graph_.ports) {
      for (size_t n = 0; n < port.outgoing.size(); ++n) add_result(port, n);
    }
    for (const auto& [name, spelling] : settings_.operations) made_.operations.emplace(spelling, name);
    mark_labels();
    return std::move(made_);
  }

 private:
  int add(Vertex vertex, std::string data_type = {}) {
    made_.dataflow.vertices.push_back(std::move(vertex));
    made_.data_types.push_back(std::move(data_type));
    return static_cast<int>(made_.data_types.size() - 1);
  }
  std::string& type_of(int vertex) { return made_.data_types[static_cast<size_t>(vertex)]; }
  const Vertex& at(int vertex) { return made_.dataflow.vertices[static_cast<size_t>(vertex)]; }

  void add_leaf(const ScalarPort& port, size_t n) {
    const std::string name = element_name(port.name, port.type, port.shape, static_cast<int64_t>(n));
    if (!name.empty() && std::string_view("0123456789-+.").find(name[0]) != std::string_view::npos)
      throw Error(port.at, "TABLA would take the name '{}' for a number", name);
    const auto is_spelt_so = [&](const auto& operation) { return operation.second == name; };
    if (name == "source" || name == "sink" || std::ranges::any_of(settings_.operations, is_spelt_so))
      throw Error(port.at, "TABLA would take the name '{}' for one of its own nodes", name);
    if (!leaf_names_.insert(name).second)
      throw Error(port.at, "TABLA would take two elements named '{}' for one", name);
    const char* const data_type = port.kind == Kind::Input                          ? "model_input"
                                  : port.kind == Kind::State || !port.shape.empty() ? "model"
                                                                                    : "constant";
    vertices_[static_cast<size_t>(port.incoming[n])] =
        add({port.kind == Kind::State ? Vertex::Role::State : Vertex::Role::Input, name}, data_type);
  }

  int literal(const Scalar& value, const Cell& reader) {
    if (!std::isfinite(value.real)) throw error_at(graph_, reader, "TABLA has no " + to_string(value));
    std::string text = value.type == DType::Bool ? std::to_string(value.integer) : to_string(value);
    if (text.ends_with(".0")) text.resize(text.size() - 2);
    const auto [known, is_new] = literals_.try_emplace(text);
    return is_new ? known->second = add({Vertex::Role::Constant, text}, "constant") : known->second;
  }

  int vertex_of(CellId id, const Cell& reader) {
    const Cell& cell = graph_.cell(id);
    return cell.kind == Cell::Kind::Constant ? literal(cell.value, reader)
                                             : vertices_[static_cast<size_t>(id)];
  }

  int operation(std::string_view name, std::vector<int> operands, const Cell& cell) {
    const auto spelling = settings_.operations.find(name);
    if (spelling != settings_.operations.end())
      return add({Vertex::Role::Operation, spelling->second, std::move(operands)});
    std::vector<std::string> known;
    for (const auto& [own, text] : settings_.operations) known.push_back(text);
    throw error_at(graph_, cell,
                   fmt::format("TABLA has no operation '{}'; it has {}", name, print::comma_list(known)));
  }

  /// On finite leaves, and overflow apart.
  [[nodiscard]] bool may_be_infinite(const Cell& cell) const {
    if (!is_float(cell.type)) return false;
    if (cell.is(Op::Div) && graph_.cell(cell.operands[1]).kind != Cell::Kind::Constant) return true;
    const bool has_gaps = cell.is(Op::Log) || cell.is(Op::Sqrt) || cell.is(Op::Rsqrt) || cell.is(Op::Pow);
    return has_gaps || std::ranges::any_of(cell.operands, [&](CellId id) {
             return may_be_infinite_[static_cast<size_t>(id)];
           });
  }

  int mapped(const Cell& cell) {
    constexpr int kExactBits = 54;
    const Cell& first = graph_.cell(cell.operands[0]);
    const auto operand = [&](size_t n) { return vertex_of(cell.operands[n], cell); };
    const bool keeps_value = cell.type == DType::F32 || cell.type == DType::F64 ||
                             (is_discrete(first.type) && cell.range == first.range);
    if (cell.is(Op::Cast) && keeps_value) return operand(0);
    const bool is_arithmetic = cell.is(Op::Add) || cell.is(Op::Sub) || cell.is(Op::Mul) || cell.is(Op::Neg);
    if (is_arithmetic && is_integer(cell.type) && cell.range == Interval::of(cell.type))
      throw error_at(graph_, cell,
                     fmt::format("TABLA has no integers, and this '{}' of {} could wrap; use floats",
                                 operation_of(cell), name_of(cell.type)));
    for (const CellId id : cell.operands) {
      if (is_integer(graph_.cell(id).type) &&
          !Interval::of_bits(kExactBits, true).holds(graph_.cell(id).range))
        throw error_at(graph_, cell,
                       fmt::format("TABLA has no integers, and its numbers cannot hold every {}; use floats",
                                   name_of(graph_.cell(id).type)));
    }
    if (cell.is(Op::Neg)) return operation("sub", {literal(integer_scalar(0), cell), operand(0)}, cell);
    if (const Cell& last = graph_.cell(cell.operands.back()); cell.is(Op::Select) &&
                                                              last.kind == Cell::Kind::Constant &&
                                                              convert(last.value, DType::Bool).integer == 0) {
      if (may_be_infinite_[static_cast<size_t>(cell.operands[1])])
        throw error_at(graph_, cell,
                       "TABLA chooses by multiplying with 0 or 1, which gives NaN where the value that is "
                       "not chosen divides by 0; make the divisor safe instead");
      return operation("mul", {operand(0), operand(1)}, cell);
    }
    std::vector<int> operands;
    for (size_t n = 0; n < cell.operands.size() && settings_.operations.contains(operation_of(cell)); ++n)
      operands.push_back(operand(n));
    return operation(operation_of(cell), std::move(operands), cell);
  }

  /// In `w - rate * g`, `g` is a gradient.
  void add_result(const ScalarPort& port, size_t n) {
    const Cell& cell = graph_.cell(port.outgoing[n]);
    const int vertex = vertex_of(port.outgoing[n], cell);
    const int state = port.kind == Kind::State ? vertices_[static_cast<size_t>(port.incoming[n])] : kNone;
    made_.dataflow.results.push_back(
        {element_name(port.name, port.type, port.shape, static_cast<int64_t>(n)), vertex, state});
    if (port.kind != Kind::State || at(vertex).operands.empty()) return;
    type_of(vertex) = "model";
    if (!cell.is(Op::Sub) || cell.operands[0] != port.incoming[n] ||
        !graph_.cell(cell.operands[1]).is(Op::Mul))
      return;
    const std::vector<int> factors = at(at(vertex).operands[1]).operands;
    for (const size_t side : {0, 1}) {
      if (type_of(factors[1 - side]) == "constant" && type_of(factors[side]).empty())
        type_of(factors[side]) = "gradient";
    }
  }

  /// Unless the config names them, the labels are the inputs that no weight multiplies, where some do.
  void mark_labels() {
    std::set<int> weighted;
    for (const Vertex& vertex : made_.dataflow.vertices) {
      for (size_t side = 0; vertex.operands.size() == 2 && side < 2; ++side) {
        if (vertex.label == settings_.operations["mul"] && type_of(vertex.operands[1 - side]) == "model")
          weighted.insert(vertex.operands[side]);
      }
    }
    std::map<std::string, std::vector<int>> inputs;
    std::set<std::string> labels;
    for (const ScalarPort& port : graph_.ports) {
      if (port.kind != Kind::Input) continue;
      std::vector<int>& leaves = inputs[port.name];
      for (const CellId part : port.incoming) leaves.push_back(vertices_[static_cast<size_t>(part)]);
      std::erase(leaves, kNone);
      if (std::ranges::none_of(leaves, [&](int leaf) { return weighted.contains(leaf); }))
        labels.insert(port.name);
    }
    if (labels.size() == inputs.size() || settings_.labels) labels.clear();
    for (const LocatedText& label : settings_.labels.value_or(std::vector<LocatedText>())) {
      if (!inputs.contains(label.text)) throw Error(label.at, "the design has no input '{}'", label.text);
      labels.insert(label.text);
    }
    for (const std::string& label : labels) {
      for (const int leaf : inputs.at(label)) type_of(leaf) = "model_output";
    }
  }

  TablaGraph made_;
  const ScalarGraph& graph_;
  TablaSettings settings_;
  std::vector<bool> may_be_infinite_;
  std::set<std::string> leaf_names_;
  std::vector<int> vertices_;  ///< By CellId.
  std::map<std::string, int> literals_;
};

}  // namespace

Manifest manifest_of(const ScalarGraph& graph, const std::string& name, const std::string& target) {
  Manifest manifest{.name = name, .target = target, .dims = {}};
  for (const ScalarPort& port : graph.ports) {
    if (is_param(port.kind)) continue;
    (port.kind == Kind::Input    ? manifest.inputs
     : port.kind == Kind::Output ? manifest.outputs
                                 : manifest.state)
        .push_back({port.name, port.type, {port.shape.begin(), port.shape.end()}});
  }
  return manifest;
}

TablaGraph plan_for_tabla(const Program& program, const TargetConfig& config,
                          const TranslateOptions& options) {
  return TablaMapper(lower(program, options.hardware.most_nodes), config).run();
}

std::vector<OutputFile> write_tabla(const TablaGraph& graph, const std::string& name) {
  using Json = nlohmann::ordered_json;
  const std::vector<Vertex>& vertices = graph.dataflow.vertices;
  std::vector<std::vector<int>> parents(vertices.size() + kFirstVertex);
  for (size_t n = 0; n < vertices.size(); ++n) {
    for (const int operand : vertices[n].operands)
      parents[n + kFirstVertex].push_back(operand + kFirstVertex);
    if (vertices[n].operands.empty()) parents[n + kFirstVertex] = {0};
  }
  Json manifest = Json::parse(to_json(manifest_of(graph.scalars, name, "tabla")));
  manifest["graph"] = name + ".tabla.json";
  manifest["results"] = Json::array();
  std::set<int> results;
  for (const Dataflow::Result& result : graph.dataflow.results) {
    manifest["results"].push_back({{"name", result.name}, {"id", result.vertex + kFirstVertex}});
    if (results.insert(result.vertex).second) parents[1].push_back(result.vertex + kFirstVertex);
  }
  std::vector<std::vector<int>> children(parents.size());
  std::vector<int> distances(parents.size());
  for (size_t step = 0; step + 1 < parents.size(); ++step) {
    const size_t id = step == 0 ? 1 : parents.size() - step;
    for (const int parent : parents[id])
      distances[static_cast<size_t>(parent)] =
          std::max(distances[static_cast<size_t>(parent)], distances[id] + 1);
  }
  for (size_t id = 0; id < parents.size(); ++id) {
    for (const int parent : parents[id])
      children[static_cast<size_t>(parent)].push_back(static_cast<int>(id));
  }
  std::string text;
  for (size_t id = 0; id < parents.size(); ++id) {
    const std::string data_type = id < kFirstVertex ? "" : graph.data_types[id - kFirstVertex];
    const Json node = {{"id", id},
                       {"operation", id == 0   ? "source"
                                     : id == 1 ? "sink"
                                               : vertices[id - kFirstVertex].label},
                       {"parents", parents[id]},
                       {"children", children[id]},
                       {"dataType", data_type.empty() ? Json() : Json(data_type)},
                       {"dist2sink", distances[id]}};
    text += (id == 0 ? "[\n  " : ",\n  ") + node.dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  return {{name + ".tabla.json", text + "\n]\n"}, {name + ".json", manifest.dump(2) + "\n"}};
}

}  // namespace hdfg::scalars
