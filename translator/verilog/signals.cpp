#include "translator/verilog/signals.h"

#include <fmt/format.h>

#include <algorithm>

#include "hdfg/print/notation.h"

namespace hdfg::verilog {
namespace {

/// Of SystemVerilog too, and what Icarus and Verilator add, since tools read a `.v` file as either.
constexpr std::string_view kKeywords =
    " accept_on alias always always_comb always_ff always_latch and assert assign assume automatic before "
    "begin bind bins binsof bit bool break buf bufif0 bufif1 byte case casex casez cell chandle checker "
    "class clocking cmos config const constraint context continue cover covergroup coverpoint cross deassign "
    "default defparam design disable dist do edge else end endcase endchecker endclass endclocking endconfig "
    "endfunction endgenerate endgroup endinterface endmodule endpackage endprimitive endprogram endproperty "
    "endsequence endspecify endtable endtask enum event eventually expect export extends extern final "
    "first_match for force foreach forever fork forkjoin function generate genvar global highz0 highz1 if "
    "iff ifnone ignore_bins illegal_bins implements implies import incdir include initial inout input inside "
    "instance int integer interconnect interface intersect join join_any join_none large let liblist library "
    "local localparam logic longint macromodule mailbox matches medium modport module nand negedge nettype "
    "new nexttime nmos nor noshowcancelled not notif0 notif1 null or output package packed parameter pmos "
    "posedge primitive priority process program property protected pull0 pull1 pulldown pullup "
    "pulsestyle_ondetect pulsestyle_onevent pure rand randc randcase randsequence rcmos real realtime ref "
    "reg reject_on release repeat restrict return rnmos rpmos rtran rtranif0 rtranif1 s_always s_eventually "
    "s_nexttime s_until s_until_with scalared semaphore sequence shortint shortreal showcancelled signed "
    "small soft solve specify specparam static std string strong strong0 strong1 struct super supply0 "
    "supply1 sync_accept_on sync_reject_on table tagged task this throughout time timeprecision timeunit "
    "tran tranif0 tranif1 tri tri0 tri1 triand trior trireg type typedef union unique unique0 unsigned until "
    "until_with untyped use uwire var vectored virtual void wait wait_order wand weak weak0 weak1 while "
    "wildcard wire with within wone wor wreal xnor xor ";

bool is_keyword(const std::string& name) {
  return kKeywords.find(" " + name + " ") != std::string_view::npos;
}

}  // namespace

std::string literal(Wide value, int bits, bool is_signed) {
  const Wide own = Interval::of_bits(bits, value < 0).wrapped(value);
  return fmt::format("{}{}'{}d{}", own < 0 ? "-" : "", bits, is_signed ? "s" : "", own < 0 ? -own : own);
}

std::string declared(int64_t bits, bool is_signed) {
  return bits == 1 && !is_signed ? "" : fmt::format("{}[{}:0] ", is_signed ? "signed " : "", bits - 1);
}

std::string remark(const std::string& text) {
  std::string safe = print::one_line(text);
  std::ranges::replace(safe, '`', '\'');
  while (safe.ends_with('\\') || safe.ends_with(' ')) safe.pop_back();
  const std::string lowered = lower_case(safe);
  for (const char* directive :
       {"verilator", "synopsys", "synthesis", "pragma", "cadence", "ambit", "translate_o"}) {
    if (lowered.find(directive) != std::string::npos) return '"' + safe + '"';
  }
  return safe;
}

std::string wrapped_list(const std::vector<std::string>& items, std::string_view indent) {
  constexpr size_t kLineWidth = 100;
  std::string text;
  size_t line_start = 0;
  for (const std::string& item : items) {
    const bool breaks = !text.empty() && text.size() - line_start + item.size() > kLineWidth;
    if (!text.empty()) text += breaks ? fmt::format(",\n{}", indent) : ", ";
    if (breaks) line_start = text.size();
    text += item;
  }
  return text;
}

std::string Pin::word(size_t n) const {
  const int64_t low = word_bits * static_cast<int64_t>(n);
  return words == 1       ? name
         : word_bits == 1 ? fmt::format("{}[{}]", name, n)
                          : fmt::format("{}[{}:{}]", name, low + word_bits - 1, low);
}

std::string Signals::module_word() const { return is_keyword(module) ? '\\' + module : module; }

Signals::Signals(const Circuit& circuit, const std::string& name) : module(name) {
  for (const char* own : {"clk", "rst", "in_valid", "in_ready", "out_valid", "out_ready", "failure",
                          "advance", "table_position", "unused", "tb_run"})
    names_.reserve(own);
  for (int stage = 0; stage <= circuit.pipeline.last; ++stage) names_.reserve(fmt::format("valid_{}", stage));
  if (identifier_from_stem(name) != name || !names_.reserve(name))
    throw Error({}, "a Verilog module cannot be called '{}'; give another name with --name", name);
  for (const Kind kind : {Kind::Input, Kind::Output, Kind::State}) {
    for (size_t n = 0; n < circuit.ports.size(); ++n) {
      const scalars::ScalarPort& port = circuit.graph.ports[n];
      const Words& words = circuit.ports[n];
      const size_t count = std::max(words.incoming.size(), words.outgoing.size());
      if (port.kind != kind || count == 0) continue;
      if (kind != Kind::State)
        pins.push_back({unique(port.name), n, kind == Kind::Input, words.range.bits(), count});
      for (size_t k = 0; kind == Kind::State && k < count; ++k)
        states.emplace(words.incoming[k], unique(scalars::element_name(port.name, port.type, port.shape,
                                                                       static_cast<int64_t>(k))));
    }
  }
  if (circuit.failure != kNone)
    pins.push_back(
        {"failure", circuit.ports.size(), false, Interval{0, std::ssize(circuit.graph.failures)}.bits(), 1});
}

std::string Signals::unique(const std::string& wanted) {
  constexpr size_t kLongest = 200;
  std::string name = identifier_from_stem(wanted.substr(0, kLongest));
  if (wanted.ends_with(']') && name.size() > 1) name.pop_back();
  // The testbench's own names start so.
  if (name.starts_with("tb_")) name.insert(0, "_");
  return names_.unique(is_keyword(name) ? name + "_" : name);
}

}  // namespace hdfg::verilog
