#include "edit/reports.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "translator/estimate/text_table.h"

namespace hdfg::edit {
namespace {

using Json = nlohmann::ordered_json;
using report::count_text;
using Table = std::vector<std::vector<std::string>>;

std::string percent(double share) { return fmt::format("{:.2f}%", 100 * share); }

std::string cut_short(const std::string& text) {
  constexpr size_t kLongest = 60;
  if (text.size() <= kLongest) return text;
  const size_t space = text.rfind(' ', kLongest);
  return space == std::string::npos ? text : text.substr(0, space) + " ...";
}

Json partition_json(const Partition& partition, const SymbolValues& sizes) {
  Json parts = Json::array();
  for (const Partition::Part& part : partition.parts) {
    parts.push_back({{"scope", part.scope},
                     {"side", part.is_on_device ? "device" : "host"},
                     {"operations", std::llround(part.operations)},
                     {"bytes_in", std::llround(part.bytes_in)},
                     {"bytes_out", std::llround(part.bytes_out)}});
  }
  Json nodes = Json::array();
  for (const Partition::HostNode& node : partition.host_nodes)
    nodes.push_back({{"name", node.name}, {"what", node.what}, {"reason", node.reason}});
  return {{"step", "partition"},
          {"sizes", sizes},
          {"offloaded", partition.offloaded_share()},
          {"crossing_bytes", std::llround(partition.crossing_bytes())},
          {"parts", parts},
          {"host_nodes", nodes}};
}

Json quantized_json(const Quantized& quantized) {
  Json layers = Json::array();
  for (const Quantized::Row& row : quantized.layers) {
    Json& layer = layers.emplace_back(Json{{"name", row.name}, {"weights", row.weights}});
    if (row.weights > 0) layer["weight_error"] = row.weight_error;
    if (row.error) layer.update({{"low", row.low}, {"high", row.high}, {"error", *row.error}});
    if (!row.reason.empty()) layer["reason"] = row.reason;
  }
  Json outputs = Json::object();
  for (const auto& [name, error] : quantized.output_errors) outputs[name] = error;
  return {{"step", "quantize"},
          {"type", name_of(quantized.type)},
          {"layers", layers},
          {"output_errors", outputs}};
}

}  // namespace

std::string report_of(const Partition& partition, const SymbolValues& sizes, ReportFormat format) {
  if (format == ReportFormat::Json) return partition_json(partition, sizes).dump() + '\n';
  Table parts = {{"part", "operations", "bytes in", "bytes out"}};
  for (const Partition::Part& part : partition.parts)
    parts.push_back(
        {part.scope, count_text(part.operations), count_text(part.bytes_in), count_text(part.bytes_out)});
  std::string where;
  for (const auto& [symbol, size] : sizes)
    where += fmt::format(", {}{} = {}", where.empty() ? "at " : "", symbol, size);
  std::string text = fmt::format("The device does {} of the operations, and {} bytes cross{}\n{}",
                                 percent(partition.offloaded_share()), count_text(partition.crossing_bytes()),
                                 where, report::text_table(parts, "<>>>"));
  Table nodes = {{"node", "what", "why"}};
  for (const Partition::HostNode& node : partition.host_nodes)
    nodes.push_back({node.name, cut_short(node.what), node.reason});
  return nodes.size() == 1 ? text : text + "\nOn the host\n" + report::text_table(nodes, "<<<");
}

std::string report_of(const Quantized& quantized, ReportFormat format) {
  if (format == ReportFormat::Json) return quantized_json(quantized).dump() + '\n';
  Table layers = {{"layer", "weights", "their error", "input range", "error"}};
  Table left = {{"layer", "why"}};
  for (const Quantized::Row& row : quantized.layers) {
    if (!row.reason.empty()) left.push_back({row.name, row.reason});
    if (row.weights == 0) continue;
    layers.push_back({row.name, count_text(static_cast<double>(row.weights)), percent(row.weight_error),
                      row.error ? fmt::format("{:.3g} to {:.3g}", row.low, row.high) : "",
                      row.error ? percent(*row.error) : ""});
  }
  std::string text =
      fmt::format("Quantised to {}\n{}", name_of(quantized.type), report::text_table(layers, "<>>>>"));
  if (left.size() > 1) text += "\nLeft as floats\n" + report::text_table(left, "<<");
  Table outputs = {{"output", "error"}};
  for (const auto& [name, error] : quantized.output_errors) outputs.push_back({name, percent(error)});
  return outputs.size() == 1 ? text : text + "\nThe whole design\n" + report::text_table(outputs, "<>");
}

}  // namespace hdfg::edit
