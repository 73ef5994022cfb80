// The two modules that drive a circuit: the testbench that goes with it, and that of hdfg-run.
#include <algorithm>
#include <random>

#include "translator/verilog/signals.h"

namespace hdfg::verilog {
namespace {

/// What both have: the circuit, and a handshake that stalls at random. `tb_clk` and `tb_runs` are there.
std::string driver(const Signals& signals) {
  std::string text = R"(  reg tb_rst = 1'b1;
  reg tb_in_valid = 1'b0;
  reg tb_out_ready = 1'b0;
  wire tb_in_ready;
  wire tb_out_valid;
  integer tb_sent = 0;
  integer tb_received = 0;
  reg [31:0] tb_dice = 32'd1;
)";
  std::vector<std::string> connections;
  for (const char* own : {"clk", "rst", "in_valid", "in_ready", "out_valid", "out_ready"})
    connections.push_back(fmt::format(".{0}(tb_{0})", own));
  for (const Pin& pin : signals.pins) {
    text += fmt::format("  {} {}{};\n", pin.is_input ? "reg" : "wire", declared(pin.bits()), pin.name);
    connections.push_back(fmt::format(".{0}({0})", pin.name));
  }
  return text + fmt::format(R"(
  {} tb_circuit ({});

  wire tb_offers = !tb_rst && (!tb_in_valid || tb_in_ready) && tb_sent < tb_runs && {{16'd0, tb_dice[31:16]}} % 100 >= tb_stall;
  wire tb_takes = tb_out_valid && tb_out_ready;
  always @(posedge tb_clk) begin
    tb_rst <= 1'b0;
    tb_dice <= tb_dice * 32'd1664525 + 32'd1013904223;
    tb_out_ready <= {{16'd0, tb_dice[23:8]}} % 100 >= tb_stall;
    if (!tb_in_valid || tb_in_ready) tb_in_valid <= tb_offers;
    if (tb_offers) tb_sent <= tb_sent + 1;
    if (tb_takes) tb_received <= tb_received + 1;
  end
)",
                            signals.module_word(), wrapped_list(connections, "      "));
}

/// By net.
std::vector<bool> nets_that_decide_failure(const Circuit& circuit) {
  std::vector<bool> decides(circuit.gates.all.size());
  if (circuit.failure != kNone) decides[static_cast<size_t>(circuit.failure)] = true;
  for (size_t net = decides.size(); net-- > 0;) {
    for (const Net operand : circuit.gates.all[net].operands) {
      if (decides[net] && operand != kNone) decides[static_cast<size_t>(operand)] = true;
    }
  }
  return decides;
}

/// A float is from -1 to 1. An integer that may fail a run is mostly small, as a subscript must be.
Wide made_up_word(const Circuit& circuit, const Pin& pin, bool may_fail, std::mt19937_64& random) {
  constexpr int kSmallBits = 4;
  const Interval& range = circuit.ports[pin.port].range;
  const auto bits = static_cast<Wide>(random());
  if (!is_discrete(circuit.graph.ports[pin.port].type))
    return Interval::of_bits(circuit.fixed->fraction + 1, true).wrapped(bits);
  return range.wrapped(may_fail && random() % 64 != 0 ? bits % (2 << random() % kSmallBits) : bits);
}

}  // namespace

std::string write_testbench(const Circuit& circuit, const Signals& signals) {
  constexpr int kRuns = 12;
  std::string tables;
  std::string loads;
  std::string checks;
  for (const Pin& pin : signals.pins) {
    tables += fmt::format("  reg {}tb_all_{} [0:tb_runs - 1];\n", declared(pin.bits()), pin.name);
    if (pin.is_input) loads += fmt::format("    if (tb_offers) {0} <= tb_all_{0}[tb_sent];\n", pin.name);
    if (!pin.is_input)
      checks += fmt::format(
          "    if (tb_takes && {0} !== tb_all_{0}[tb_received]) $fatal(1, \"FAIL: {0} is wrong in run %0d\", "
          "tb_received);\n",
          pin.name);
  }
  tables += "  initial begin\n";
  std::mt19937_64 random(1);
  CircuitModel model(circuit);
  const std::vector<bool> decides_failure = nets_that_decide_failure(circuit);
  for (int run = 0; run < kRuns; ++run) {
    std::vector<Wide> words;
    for (const Pin& pin : signals.pins) {
      for (size_t n = 0; pin.is_input && n < pin.words; ++n) {
        const auto net = static_cast<size_t>(circuit.ports[pin.port].incoming[n]);
        words.push_back(made_up_word(circuit, pin, decides_failure[net], random));
      }
    }
    std::ranges::copy(model.run(words), std::back_inserter(words));
    auto word = words.begin();
    for (const Pin& pin : signals.pins) {
      std::vector<std::string> literals(pin.words);
      for (auto last = literals.rbegin(); last != literals.rend(); ++last)
        *last = literal(*word++, pin.word_bits);
      tables +=
          fmt::format("    tb_all_{}[{}] = {{{}}};\n", pin.name, run, wrapped_list(literals, "        "));
    }
  }
  return fmt::format(
      R"(// Checks {0}.v on {1} made-up runs, while both sides stall at random, and prints PASS. Written by hdfg.
//   iverilog -o {0}_tb {0}_tb.v {0}.v && vvp {0}_tb
/* verilator lint_off SYMRSVDWORD */
module {0}_tb;
  localparam tb_runs = {1};
  parameter tb_stall = 30;  // In 100 clocks.

  reg tb_clk = 1'b0;
  initial forever #5 tb_clk = !tb_clk;
{2}
  // The inputs of each run, and the outputs that it must give. The last element comes first.
{3}  end

  integer tb_clocks = 0;
  always @(posedge tb_clk) begin
{4}{5}    tb_clocks <= tb_clocks + 1;
    if (tb_clocks > {6}) $fatal(1, "FAIL: the results did not come");
    if (tb_received == tb_runs) begin
      $display("PASS: %0d runs in %0d clocks", tb_runs, tb_clocks);
      $finish;
    end
  end
endmodule
)",
      signals.module, kRuns, driver(signals), tables, loads, checks,
      200 * (kRuns * circuit.pipeline.interval + circuit.pipeline.latency()));
}

std::string write_harness(const Circuit& circuit, const Signals& signals) {
  std::string reads;
  std::string writes;
  std::string staged;
  for (const Pin& pin : signals.pins) {
    const std::string each = fmt::format("      for (tb_n = 0; tb_n < {}; tb_n = tb_n + 1) ", pin.words);
    const std::string word = pin.bits() == 1 ? "" : fmt::format("[tb_n * {0} +: {0}]", pin.word_bits);
    if (pin.is_input) staged += fmt::format("  reg {}tb_next_{};\n", declared(pin.bits()), pin.name);
    if (pin.is_input)
      reads += fmt::format(
          "{0}begin\n        if ($fscanf(tb_in, \"%h\", tb_word) != 1) $stop;\n        tb_next_{1}{2} = "
          "tb_word[{3}:0];\n      end\n      {1} <= tb_next_{1};\n",
          each, pin.name, word, pin.word_bits - 1);
    if (!pin.is_input) writes += fmt::format("{}$fdisplay(tb_out, \"%h\", {}{});\n", each, pin.name, word);
  }
  std::string state;
  for (const Words& words : circuit.ports) {
    for (size_t n = 0; n < words.initial.size(); ++n)
      state += fmt::format("      $fdisplay(tb_out, \"%h\", tb_circuit.{});\n",
                           signals.states.at(words.incoming[n]));
  }
  return fmt::format(R"(module tb_run (input wire tb_clk);
  integer tb_runs, tb_stall, tb_in, tb_out, tb_n;
  reg [63:0] tb_word;
{}{}
  initial begin
    if (!$value$plusargs("runs=%d", tb_runs) || !$value$plusargs("stall=%d", tb_stall)) $stop;
    tb_in = $fopen("inputs", "r");
    tb_out = $fopen("outputs", "w");
    if (tb_in == 0 || tb_out == 0) $stop;
  end

  always @(posedge tb_clk) begin
    if (tb_offers) begin
{}    end
    if (tb_takes) begin
{}    end
    if (!tb_rst && tb_received == tb_runs) begin
{}      $fclose(tb_in);
      $fclose(tb_out);
      $finish;
    end
  end
endmodule
)",
                     driver(signals), staged, reads, writes, state);
}

}  // namespace hdfg::verilog
