#include "translator/verilog/verilog.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "hdfg/passes/given_values.h"
#include "translator/config/fields.h"
#include "translator/estimate/stand_ins.h"
#include "translator/scalars/lower.h"
#include "translator/scalars/tabla.h"
#include "translator/verilog/signals.h"

namespace hdfg::verilog {
namespace {

struct Timing {
  int64_t logic_depth = 0;
  std::map<std::string, int64_t, std::less<>> delays;
};

int64_t delay_in(const YamlNode& node, int64_t least) {
  constexpr int64_t kLongestDelay = 1'000'000'000;
  const LocatedText& text = config_text(node, "a delay");
  int64_t delay = -1;
  const char* const end = text.text.data() + text.text.size();
  if (std::from_chars(text.text.data(), end, delay).ptr != end || delay < least || delay > kLongestDelay)
    throw Error(text.at,
                "a delay is a whole number from {} to {}, not '{}'; for fractions, choose a smaller unit",
                least, kLongestDelay, text.text);
  return delay;
}

Timing timing_of(const TargetConfig& config) {
  const std::vector<std::string> classes = {"add", "sub",   "mul",      "logic", "compare",
                                            "mux", "shift", "saturate", "table"};
  Timing timing;
  for (const YamlPtr& section : config.writer_sections) {
    for (const auto& [key, value] : config_entries(*section, "'verilog'")) {
      if (key.text == "logic_depth") {
        timing.logic_depth = delay_in(*value, 1);
        continue;
      }
      if (key.text != "delays") refuse_config_key(key, "'verilog'", {"delays", "logic_depth"});
      for (const auto& [name, delay] : config_entries(*value, "'delays'")) {
        if (std::ranges::count(classes, name.text) == 0) refuse_config_key(name, "'delays'", classes);
        timing.delays[name.text] = delay_in(*delay, 0);
      }
    }
  }
  if (timing.delays.size() < classes.size() || timing.logic_depth == 0)
    throw Error(
        config.at,
        "the config lacks a logic depth or a delay; build on the built-in one with 'extends: verilog'");
  return timing;
}

}  // namespace

std::string describe(const FixedFormat& format) {
  return fmt::format("--fixed {0}.{1}, which holds from -{2} to below {2}", format.bits, format.fraction,
                     std::ldexp(1, format.bits - format.fraction - 1));
}

std::optional<Wide> word_of(const Scalar& value, const std::optional<FixedFormat>& fixed) {
  if (is_discrete(value.type)) return scalars::wide_value(value);
  const Interval range = Interval::of_bits(fixed->bits, true);
  if (std::isinf(value.real)) return value.real < 0 ? range.low : range.high;
  // The end of the range, such as 1.0 in 16.15, gets the word below it.
  if (!(std::abs(value.real) <= std::ldexp(1, fixed->bits - fixed->fraction - 1))) return std::nullopt;
  return std::min(
      static_cast<Wide>(std::floor(std::ldexp(static_cast<long double>(value.real), fixed->fraction) + 0.5L)),
      range.high);
}

Scalar element_of(Wide word, DType type, const std::optional<FixedFormat>& fixed) {
  return is_discrete(type)
             ? integer_scalar(static_cast<int64_t>(word), type)
             : real_scalar(std::ldexp(static_cast<double>(word), -fixed->fraction), real_type(type));
}

Circuit plan_circuit(const Program& program, const TargetConfig& config, const TranslateOptions& options) {
  constexpr int kMostBits = 64;
  constexpr int kMostFraction = 48;
  const std::optional<FixedFormat>& fixed = options.hardware.fixed;
  if (fixed && (fixed->bits < 2 || fixed->bits > kMostBits || fixed->fraction < 0 ||
                fixed->fraction >= fixed->bits || fixed->fraction > kMostFraction))
    throw Error({},
                "in --fixed W.F, W is the whole width, from 2 to {}, and F the bits after the point: fewer "
                "than W, and at most {}",
                kMostBits, kMostFraction);
  const Timing timing = timing_of(config);
  Circuit circuit{scalars::lower(program, options.hardware.most_nodes), fixed};
  require_none_missing(report::params_without_values(circuit.graph.program));
  synthesize(circuit, options);
  circuit.pipeline =
      pipeline_for(circuit, timing.delays, options.hardware.logic_depth.value_or(timing.logic_depth));
  // Only now is it known what the functions and the registers have added.
  constexpr double kSignalsPerNode = 8;
  double signals = 0;
  for (size_t net = 0; net < circuit.gates.all.size(); ++net)
    signals += std::max(circuit.pipeline.last_stages[net] - circuit.pipeline.stages[net] + 1, 0);
  if (signals > kSignalsPerNode * static_cast<double>(options.hardware.most_nodes)) {
    throw Error({},
                "the circuit has {:.0f} wires and registers in {} stages, which is more than {} for each of "
                "--max-nodes; raise that or --logic-depth",
                signals, circuit.pipeline.latency(), kSignalsPerNode);
  }
  return circuit;
}

int64_t register_bits(const Circuit& circuit) {
  const Pipeline& pipeline = circuit.pipeline;
  int64_t bits = pipeline.latency() +
                 (circuit.failure == kNone ? 0 : Interval{0, std::ssize(circuit.graph.failures)}.bits());
  for (const Words& words : circuit.ports) bits += words.range.bits() * std::ssize(words.outgoing);
  for (Net net = 0; net < std::ssize(circuit.gates.all); ++net) {
    const int last = pipeline.last_stages[static_cast<size_t>(net)];
    if (last != kNone && !circuit.gates.is_constant(net))
      bits += int64_t{circuit.gates.range(net).bits()} * (last - pipeline.stage_of(net));
  }
  return bits;
}

scalars::Dataflow dataflow_of(const Circuit& circuit) {
  using Role = scalars::Dataflow::Vertex::Role;
  scalars::Dataflow dataflow;
  std::vector<int> vertices(circuit.gates.all.size(), kNone);
  const auto vertex = [&](Net net) -> int& { return vertices[static_cast<size_t>(net)]; };
  for (Net net = 0; net < std::ssize(vertices); ++net) {
    const Gate& gate = circuit.gates[net];
    if (circuit.pipeline.last_stages[static_cast<size_t>(net)] == kNone) continue;
    const bool is_leaf = gate.operands[0] == kNone;
    vertex(net) =
        gate.is_wiring() && !is_leaf ? vertex(gate.operands[0]) : static_cast<int>(dataflow.vertices.size());
    if (gate.is_wiring() && !is_leaf) continue;
    scalars::Dataflow::Vertex made{
        Role::Operation, std::string(class_of(gate.kind)), {}, circuit.pipeline.stage_of(net)};
    if (gate.kind == Gate::Kind::Constant) made = {Role::Constant, fmt::format("{}", gate.range.low)};
    if (gate.kind == Gate::Kind::Source)
      made = {Role::Input, name_of(circuit.graph, circuit.graph.cell(gate.cell)), {}, made.stage};
    for (const Net operand : gate.operands) {
      if (operand != kNone) made.operands.push_back(vertex(operand));
    }
    dataflow.vertices.push_back(std::move(made));
  }
  for (size_t n = 0; n < circuit.ports.size(); ++n) {
    const scalars::ScalarPort& port = circuit.graph.ports[n];
    for (size_t k = 0; k < port.outgoing.size(); ++k) {
      const int state = port.kind == Kind::State ? vertex(circuit.ports[n].incoming[k]) : kNone;
      if (state != kNone) dataflow.vertices[static_cast<size_t>(state)].role = Role::State;
      dataflow.results.push_back(
          {scalars::element_name(port.name, port.type, port.shape, static_cast<int64_t>(k)),
           vertex(circuit.ports[n].outgoing[k]), state});
    }
  }
  if (circuit.failure != kNone) dataflow.results.push_back({"failure", vertex(circuit.failure)});
  return dataflow;
}

CircuitModel::CircuitModel(const Circuit& circuit) : circuit_(circuit), values_(circuit.gates.all.size()) {
  for (const Words& words : circuit.ports) {
    for (size_t n = 0; n < words.initial.size(); ++n)
      values_[static_cast<size_t>(words.incoming[n])] = words.initial[n];
  }
}

std::vector<Wide> CircuitModel::run(std::span<const Wide> inputs) {
  auto given = inputs.begin();
  for (const Words& words : circuit_.ports) {
    for (size_t n = words.initial.size(); n < words.incoming.size(); ++n)
      values_[static_cast<size_t>(words.incoming[n])] = *given++;
  }
  circuit_.gates.evaluate(values_);
  const std::vector<Wide> results = values_;
  std::vector<Wide> outputs;
  for (const Words& words : circuit_.ports) {
    for (size_t n = 0; n < words.outgoing.size(); ++n)
      (words.incoming.empty() ? outputs.emplace_back() : values_[static_cast<size_t>(words.incoming[n])]) =
          results[static_cast<size_t>(words.outgoing[n])];
  }
  if (circuit_.failure != kNone) outputs.push_back(results[static_cast<size_t>(circuit_.failure)]);
  return outputs;
}

std::vector<OutputFile> write_verilog(const Circuit& circuit, const std::string& name) {
  using Json = nlohmann::ordered_json;
  const Signals signals(circuit, name);
  Manifest manifest = scalars::manifest_of(circuit.graph, name, "verilog");
  manifest.statuses = {"success"};
  for (const auto& [condition, failure] : circuit.graph.failures)
    manifest.statuses->push_back(failure.main.message);
  Json json = Json::parse(to_json(manifest));
  json["fixed"] =
      circuit.fixed ? Json{{"bits", circuit.fixed->bits}, {"fraction", circuit.fixed->fraction}} : Json();
  json["latency"] = circuit.pipeline.latency();
  json["initiation_interval"] = circuit.pipeline.interval;
  json["pins"] = Json::object();
  for (const Pin& pin : signals.pins) {
    if (pin.port < circuit.ports.size())
      json["pins"][circuit.graph.ports[pin.port].name] = {
          {"name", pin.name}, {"word_bits", pin.word_bits}, {"words", pin.words}};
  }
  return {{name + ".v", write_module(circuit, signals)},
          {name + "_tb.v", write_testbench(circuit, signals)},
          {name + ".json", json.dump(2) + "\n"}};
}

}  // namespace hdfg::verilog
