// A circuit as a Verilog module. Each operand is brought to its gate's width, so no rule for widths or signs
// of the language is relied on.
#include <algorithm>
#include <bitset>
#include <filesystem>
#include <sstream>
#include <utility>

#include "hdfg/print/equation.h"
#include "translator/verilog/signals.h"

namespace hdfg::verilog {
namespace {

class ModuleWriter {
 public:
  ModuleWriter(const Circuit& circuit, Signals signals)
      : circuit_(circuit),
        graph_(circuit.graph),
        gates_(circuit.gates),
        pipeline_(circuit.pipeline),
        signals_(std::move(signals)),
        stages_(static_cast<size_t>(pipeline_.last) + 1) {}

  std::string write() {
    name_wires();
    std::string body = handshake() + state_registers();
    for (int stage = 0; stage <= pipeline_.last; ++stage) body += stage_text(stage);
    return fmt::format("{}`default_nettype none\n\n{}{}{}{}endmodule\n\n`default_nettype wire\n", heading(),
                       ports(), tables_, body, unused_bits());
  }

 private:
  /// A net, as one stage has it.
  struct Wire {
    std::string name;
    int bits;
    std::bitset<128> used = {};
  };

  [[nodiscard]] std::string heading() const {
    std::string text;
    std::istringstream doc(graph_.program.top->signature().doc);
    for (std::string line; std::getline(doc, line);) text += "// " + remark(line) + "\n";
    text += fmt::format(
        "// Written by hdfg. It takes a run {}, and gives its results {} clock{} later.\n",
        pipeline_.interval == 1 ? "on each clock" : fmt::format("every {} clocks", pipeline_.interval),
        pipeline_.latency(), pipeline_.last == 0 ? "" : "s");
    text +=
        "// A tensor's elements lie in row-major order, from the lowest bits up. The reset is synchronous.\n";
    if (circuit_.fixed)
      text += fmt::format("// A float is a signed number of {} bits, {} of them after the point.\n",
                          circuit_.fixed->bits, circuit_.fixed->fraction);
    for (size_t n = 0; n < graph_.failures.size(); ++n)
      text += fmt::format("// failure = {}: {}\n", n + 1, remark(graph_.failures[n].second.main.message));
    return text;
  }

  [[nodiscard]] std::string ports() const {
    std::vector<std::pair<std::string, std::string>> rows;
    for (const char* own :
         {"input  wire clk", "input  wire rst", "input  wire in_valid", "output wire in_ready"})
      rows.emplace_back(own, "");
    for (const bool is_input : {true, false}) {
      if (!is_input) rows.insert(rows.end(), {{"output reg  out_valid", ""}, {"input  wire out_ready", ""}});
      for (const Pin& pin : signals_.pins) {
        if (pin.is_input != is_input) continue;
        const scalars::ScalarPort* port = pin.port < graph_.ports.size() ? &graph_.ports[pin.port] : nullptr;
        rows.emplace_back(
            fmt::format("{} {}{}", is_input ? "input  wire" : "output reg ", declared(pin.bits()), pin.name),
            port == nullptr ? "" : "  // " + hdfg::describe(port->type, port->shape));
      }
    }
    std::string text =
        fmt::format("/* verilator lint_off SYMRSVDWORD */  // A name may be a word of C++.\nmodule {} (\n",
                    signals_.module_word());
    for (size_t n = 0; n < rows.size(); ++n)
      text += fmt::format("  {}{}{}\n", rows[n].first, n + 1 < rows.size() ? "," : "", rows[n].second);
    return text + ");\n";
  }

  [[nodiscard]] std::string handshake() const {
    std::string text =
        "  // The whole pipeline waits while its result does.\n  wire advance = !out_valid || out_ready;\n";
    std::string ready = "advance && !rst";
    std::string resets;
    std::string steps;
    for (int stage = 1; stage <= pipeline_.latency(); ++stage) {
      const std::string valid = stage > pipeline_.last ? "out_valid" : fmt::format("valid_{}", stage);
      if (stage <= pipeline_.last) text += fmt::format("  reg {};\n", valid);
      if (stage < pipeline_.interval)
        ready += fmt::format("{}&& !{}", stage % 8 == 0 ? "\n      " : " ", valid);
      resets += fmt::format("      {} <= 1'b0;\n", valid);
      steps += fmt::format("      {} <= valid_{};\n", valid, stage - 1);
    }
    return text + fmt::format("  assign in_ready = {};\n  wire valid_0 = in_valid && in_ready;\n{}", ready,
                              clocked(resets, "advance", steps));
  }

  static std::string clocked(const std::string& resets, const std::string& enable, const std::string& steps) {
    if (steps.empty()) return "";
    return fmt::format("  always @(posedge clk) begin\n    {}if ({}) begin\n{}    end\n  end\n",
                       resets.empty() ? "" : "if (rst) begin\n" + resets + "    end else ", enable, steps);
  }

  std::string wanted_name(Net net) const {
    if (const auto element = circuit_.elements.find(net); element != circuit_.elements.end()) {
      const std::string name = name_of(graph_, graph_.cell(element->second));
      return std::ranges::count(signals_.pins, name, &Pin::name) > 0 ? name + "_value" : name;
    }
    const Gate& gate = gates_[net];
    const Node* origin = gate.cell == kNone ? nullptr : graph_.cell(gate.cell).origin;
    const std::string tensor = origin == nullptr || origin->outputs.empty()
                                   ? "check"
                                   : graph_.program.top->value(origin->outputs[0]).name;
    return fmt::format("{}_{}{}", tensor.substr(tensor.rfind('/') + 1),
                       gate.is_wiring() ? "bits" : class_of(gate.kind), net);
  }

  void name_wires() {
    for (const Pin& pin : signals_.pins) {
      for (size_t n = 0; pin.is_input && n < pin.words; ++n) {
        const Net net = circuit_.ports[pin.port].incoming[n];
        pipeline_.last_stages[static_cast<size_t>(net)] == kNone
            ? unused_.push_back(pin.word(n))
            : static_cast<void>(inputs_.emplace(net, pin.word(n)));
      }
    }
    for (Net net = 0; net < std::ssize(gates_.all); ++net) {
      const int last = pipeline_.last_stages[static_cast<size_t>(net)];
      if (last == kNone || gates_.is_constant(net)) continue;
      const std::string name =
          signals_.states.contains(net) ? signals_.states.at(net) : signals_.unique(wanted_name(net));
      for (int stage = pipeline_.stage_of(net); stage <= last; ++stage) {
        wires_[{net, stage}] = {
            stage == pipeline_.stage_of(net) ? name : signals_.unique(fmt::format("{}_s{}", name, stage)),
            gates_.range(net).bits()};
        stages_[static_cast<size_t>(stage)].push_back(net);
      }
    }
  }

  [[nodiscard]] std::string type_of(Net net) const {
    return declared(gates_.range(net).bits(), gates_.range(net).is_signed());
  }

  static std::string slice(const Wire& wire, int first, int count) {
    if (count == wire.bits) return wire.name;
    return count == 1 ? fmt::format("{}[{}]", wire.name, first)
                      : fmt::format("{}[{}:{}]", wire.name, first + count - 1, first);
  }

  /// So many bits of the number, from `first` up, with its sign or zeros past its end.
  std::string bits(Net net, int stage, int count, int first = 0) {
    const Interval range = gates_.range(net);
    if (gates_.is_constant(net)) return literal(range.low >> first, count);
    Wire& wire = wires_.at({net, stage});
    const int own = std::clamp(wire.bits - first, 0, count);
    for (int bit = first; bit < first + own; ++bit) wire.used.set(static_cast<size_t>(bit));
    if (own == count) return slice(wire, first, own);
    if (range.is_signed()) wire.used.set(static_cast<size_t>(wire.bits - 1));
    const std::string sign = slice(wire, wire.bits - 1, 1);
    const std::string padding = !range.is_signed() ? literal(0, count - own)
                                : count - own == 1 ? sign
                                                   : fmt::format("{{{}{{{}}}}}", count - own, sign);
    return own == 0 ? padding : fmt::format("{{{}, {}}}", padding, slice(wire, first, own));
  }

  std::string as_signed(Net net, int stage, int count) {
    if (gates_.is_constant(net)) return literal(gates_.range(net).low, count, true);
    const std::string text = bits(net, stage, count);
    return gates_.range(net).is_signed() && gates_.range(net).bits() == count ? text
                                                                              : "$signed(" + text + ")";
  }

  std::string table_function(const Gate& gate) {
    const auto [known, is_new] = table_names_.try_emplace(gate.number);
    if (!is_new) return known->second;
    const std::string& name = known->second =
        signals_.unique(fmt::format("table_{}", table_names_.size() - 1));
    const std::vector<Wide>& entries = gates_.tables[static_cast<size_t>(gate.number)];
    const int width = Interval{0, std::ssize(entries) - 1}.bits();
    tables_ += fmt::format("  function {}{}(input {}table_position);\n    case (table_position)\n",
                           declared(gate.range.bits()), name, declared(width));
    for (size_t n = 0; n < entries.size(); ++n)
      tables_ += fmt::format("      {}: {} = {};\n", literal(static_cast<Wide>(n), width), name,
                             literal(entries[n], gate.range.bits()));
    tables_ += fmt::format("      default: {} = {};\n    endcase\n  endfunction\n\n", name,
                           literal(0, gate.range.bits()));
    return name;
  }

  std::string saturation(const Gate& gate, int stage) {
    const Net a = gate.operands[0];
    const Interval own = gates_.range(a);
    const int width = gate.range.bits();
    const auto beyond = [&](char sign, Wide bound) {
      return fmt::format("{} {} {} ? {} : ", bits(a, stage, own.bits()), sign,
                         literal(bound, own.bits(), own.is_signed()), literal(bound, width));
    };
    return (own.high > gate.range.high ? beyond('>', gate.range.high) : "") +
           (own.low < gate.range.low ? beyond('<', gate.range.low) : "") + bits(a, stage, width);
  }

  std::string expression(const Gate& gate, int stage) {
    using enum Gate::Kind;
    const Net a = gate.operands[0];
    const Net b = gate.operands[1];
    const int width = gate.range.bits();
    const auto whole = [&](Net net) { return bits(net, stage, gates_.range(net).bits()); };
    const auto infix = [&](std::string_view symbol, int count, bool is_signed = false) {
      return fmt::format("{} {} {}", is_signed ? as_signed(a, stage, count) : bits(a, stage, count), symbol,
                         is_signed ? as_signed(b, stage, count) : bits(b, stage, count));
    };
    const Interval both = hull(gates_.range(a), gates_.range(b == kNone ? a : b));
    switch (gate.kind) {
      case Up:
        return gate.number >= width
                   ? literal(0, width)
                   : fmt::format("{{{}, {}}}", bits(a, stage, width - gate.number), literal(0, gate.number));
      case Down: return bits(a, stage, width, gate.number);
      case Add: return infix("+", width);
      case Sub: return gates_.range(a) == Interval() ? "-" + bits(b, stage, width) : infix("-", width);
      // Synthesis finds the narrow factors only where their padding is said to be a sign.
      case Mul: return infix("*", width, both.is_signed());
      case And: return infix("&", width);
      case Or: return infix("|", width);
      case Xor:
        return gates_.is_constant(b) && Interval::of_bits(width, true).wrapped(gates_.range(b).low) == -1
                   ? "~" + bits(a, stage, width)
                   : infix("^", width);
      case Less: return infix("<", both.bits(), both.is_signed());
      case Equal: return infix("==", both.bits());
      case Mux:
        return fmt::format("{} ? {} : {}", whole(a), bits(b, stage, width),
                           bits(gate.operands[2], stage, width));
      case UpBy: return fmt::format("{} << {}", bits(a, stage, width), whole(b));
      case DownBy:
        return gate.range.is_signed() ? fmt::format("{} >>> {}", as_signed(a, stage, width), whole(b))
                                      : fmt::format("{} >> {}", bits(a, stage, width), whole(b));
      case Saturate: return saturation(gate, stage);
      case Table:
        return fmt::format(
            "{}({})", table_function(gate),
            bits(a, stage,
                 Interval{0, std::ssize(gates_.tables[static_cast<size_t>(gate.number)]) - 1}.bits()));
      default: return bits(a, stage, width);
    }
  }

  [[nodiscard]] std::string state_registers() const {
    std::string text;
    for (const auto& [net, name] : signals_.states) text += fmt::format("  reg {}{};\n", type_of(net), name);
    return text.empty() ? "" : "\n  // State\n" + text;
  }

  std::string origin_text(const Node& node) const {
    const Graph& top = *graph_.program.top;
    const std::string place =
        node.at.source ? fmt::format("{}:{}", std::filesystem::path(node.at.source->path).filename().string(),
                                     node.at.line)
                       : "";
    const std::string text =
        node.as<Equation>() == nullptr
            ? ""
            : ": " + equation_text(top, node, [&](ValueId value) { return top.value(value).name; });
    constexpr size_t kLongestRemark = 160;
    return fmt::format("  // {}\n", remark(text.size() > kLongestRemark ? place : place + text));
  }

  std::string state_updates(int stage) {
    std::string resets;
    std::string steps;
    for (const Words& words : circuit_.ports) {
      for (size_t n = 0; n < words.initial.size(); ++n) {
        if (pipeline_.stage_of_update(words, n) != stage) continue;
        const std::string& name = signals_.states.at(words.incoming[n]);
        resets += fmt::format("      {} <= {};\n", name, literal(words.initial[n], words.range.bits()));
        steps += fmt::format("      {} <= {};\n", name, bits(words.outgoing[n], stage, words.range.bits()));
      }
    }
    return clocked(resets, fmt::format("advance && valid_{}", stage), steps);
  }

  std::string stage_text(int stage) {
    std::string text = fmt::format("\n  // Stage {}\n", stage);
    std::string registers;
    std::string steps;
    const Node* origin = nullptr;
    for (const Net net : stages_[static_cast<size_t>(stage)]) {
      const Gate& gate = gates_[net];
      if (pipeline_.stage_of(net) == stage && !signals_.states.contains(net)) {
        const Node* own = gate.cell == kNone ? nullptr : graph_.cell(gate.cell).origin;
        if (own != nullptr && std::exchange(origin, own) != own) text += origin_text(*own);
        text += fmt::format("  wire {}{} = {};\n", type_of(net), wires_.at({net, stage}).name,
                            gate.kind == Gate::Kind::Source ? inputs_.at(net) : expression(gate, stage));
      }
      if (const auto next = wires_.find({net, stage + 1}); next != wires_.end()) {
        registers += fmt::format("  reg {}{};\n", type_of(net), next->second.name);
        steps += fmt::format("      {} <= {};\n", next->second.name, bits(net, stage, next->second.bits));
      }
    }
    for (const Pin& pin : signals_.pins) {
      for (size_t n = 0; stage == pipeline_.last && !pin.is_input && n < pin.words; ++n)
        steps += fmt::format(
            "      {} <= {};\n", pin.word(n),
            bits(pin.port < circuit_.ports.size() ? circuit_.ports[pin.port].outgoing[n] : circuit_.failure,
                 stage, pin.word_bits));
    }
    return text + registers + clocked("", "advance", steps) + state_updates(stage);
  }

  std::string unused_bits() {
    for (const auto& [place, wire] : wires_) {
      for (int first = 0, end = 0; first < wire.bits; first = end + 1) {
        for (end = first; end < wire.bits && !wire.used[static_cast<size_t>(end)];) ++end;
        if (end > first) unused_.push_back(slice(wire, first, end - first));
      }
    }
    // Verilator takes very long over one wide list.
    constexpr size_t kLongestList = 64;
    std::string text =
        unused_.empty()
            ? ""
            : "\n  // Bits that are dropped on purpose, as in rounding. Lint tools know the name.\n";
    for (size_t first = 0; first < unused_.size(); first += kLongestList) {
      const std::vector<std::string> part(
          unused_.begin() + static_cast<ptrdiff_t>(first),
          unused_.begin() + static_cast<ptrdiff_t>(std::min(first + kLongestList, unused_.size())));
      text += fmt::format("  wire {} = &{{1'b0, {}}};\n", first == 0 ? "unused" : signals_.unique("unused"),
                          wrapped_list(part, "      "));
    }
    return text;
  }

  const Circuit& circuit_;
  const scalars::ScalarGraph& graph_;
  const Gates& gates_;
  const Pipeline& pipeline_;
  Signals signals_;
  std::vector<std::vector<Net>> stages_;  ///< The nets that each makes or is handed.
  std::map<std::pair<Net, int>, Wire> wires_;
  std::map<Net, std::string> inputs_;
  std::map<int, std::string> table_names_;
  std::string tables_;
  std::vector<std::string> unused_;
};

}  // namespace

std::string write_module(const Circuit& circuit, Signals signals) {
  return ModuleWriter(circuit, std::move(signals)).write();
}

}  // namespace hdfg::verilog
