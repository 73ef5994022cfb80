#include "translator/verilog/hardware_report.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "translator/estimate/text_table.h"
#include "translator/scalars/lower.h"
#include "translator/scalars/tabla.h"
#include "translator/verilog/verilog.h"

namespace hdfg::report {

HardwareReport report_on_hardware(const Program& program, const TranslateOptions& target,
                                  std::optional<int64_t> elements) {
  const TargetConfig& config = *target.config;
  HardwareReport report{.dataflow = {}, .elements = elements};
  if (config.writer == "verilog") {
    const verilog::Circuit circuit = verilog::plan_circuit(program, config, target);
    scalars::Dataflow operations = dataflow_of(circuit.graph);
    report.cycles = list_schedule(operations, elements);
    report.dataflow = dataflow_of(circuit);
    report.critical_path = circuit.pipeline.critical_path;
    report.pipeline = {circuit.pipeline.latency(), circuit.pipeline.interval, circuit.pipeline.logic_depth,
                       register_bits(circuit)};
  } else {
    report.dataflow = config.writer == "tabla"
                          ? scalars::plan_for_tabla(program, config, target).dataflow
                          : dataflow_of(scalars::lower(program, target.hardware.most_nodes));
    report.cycles = list_schedule(report.dataflow, elements);
    for (const int height : heights_in(report.dataflow))
      report.critical_path = std::max<int64_t>(report.critical_path, height);
  }
  for (const scalars::Dataflow::Vertex& vertex : report.dataflow.vertices) {
    if (!vertex.operands.empty()) ++report.operators[vertex.label];
  }
  return report;
}

std::string to_text(const HardwareReport& report) {
  std::vector<std::vector<std::string>> rows;
  const auto add = [&](const std::string& label, int64_t count) {
    rows.push_back({label, count_text(static_cast<double>(count))});
  };
  for (const auto& [name, count] : report.operators) add(name, count);
  const std::string operators = rows.empty() ? "" : "\nOperators\n" + text_table(std::move(rows), "<>");
  rows.clear();
  add(report.pipeline ? "critical path, in delay units" : "critical path, in operations",
      report.critical_path);
  if (report.pipeline) {
    add("longest stage, in delay units", report.pipeline->logic_depth);
    add("latency, in clocks", report.pipeline->latency);
    add("initiation interval, in clocks", report.pipeline->interval);
    add("register bits", report.pipeline->register_bits);
  }
  if (report.elements)
    add(fmt::format("cycles on {} processing element{}", *report.elements, report.elements == 1 ? "" : "s"),
        report.cycles);
  return operators + "\nHardware\n" + text_table(std::move(rows), "<>");
}

std::string with_json(const std::string& json, const HardwareReport& report) {
  using Json = nlohmann::ordered_json;
  Json all = Json::parse(json);
  Json& own = all["hardware"] = {{"operators", report.operators},
                                 {"critical_path", report.critical_path},
                                 {"pes", report.elements ? Json(*report.elements) : Json()},
                                 {"cycles", report.cycles}};
  if (report.pipeline) {
    own.update({{"logic_depth", report.pipeline->logic_depth},
                {"latency", report.pipeline->latency},
                {"initiation_interval", report.pipeline->interval},
                {"register_bits", report.pipeline->register_bits}});
  }
  return all.dump(2) + '\n';
}

}  // namespace hdfg::report
