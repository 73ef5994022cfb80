// The names and the literals of a module, which its testbenches need too.
#pragma once

#include "hdfg/names.h"
#include "translator/verilog/verilog.h"

namespace hdfg::verilog {

/// `16'd5`, `-16'd5`. With `is_signed`, `16'sd5`.
[[nodiscard]] std::string literal(Wide value, int bits, bool is_signed = false);
/// `[15:0] `, with `signed` if asked; nothing for one unsigned bit.
[[nodiscard]] std::string declared(int64_t bits, bool is_signed = false);
/// A comment's text, which no tool can take for a directive.
[[nodiscard]] std::string remark(const std::string& text);
/// The items with commas between them, on as many lines as they need.
[[nodiscard]] std::string wrapped_list(const std::vector<std::string>& items, std::string_view indent);

struct Pin {
  std::string name;
  size_t port;  ///< Of the circuit; past its ports for the failure.
  bool is_input;
  int word_bits;
  size_t words;

  [[nodiscard]] int64_t bits() const { return word_bits * static_cast<int64_t>(words); }
  /// `x[31:16]`
  [[nodiscard]] std::string word(size_t n) const;
};

class Signals {
 public:
  /// Throws Error if the name cannot be a module's.
  Signals(const Circuit& circuit, const std::string& name);

  /// A new identifier like `wanted`.
  std::string unique(const std::string& wanted);

  /// A keyword is escaped, since the module must keep the name of its file.
  [[nodiscard]] std::string module_word() const;

  std::string module;
  /// Inputs, outputs, and last the failure. An empty tensor has none.
  std::vector<Pin> pins;
  std::map<Net, std::string> states;

 private:
  NameSet names_;
};

[[nodiscard]] std::string write_module(const Circuit& circuit, Signals signals);
/// Checks some seeded runs against CircuitModel, under random stalls on both sides.
[[nodiscard]] std::string write_testbench(const Circuit& circuit, const Signals& signals);
/// The module `tb_run`, whose one port is the clock. It reads the words of `+runs` runs from the file
/// `inputs`, and writes to `outputs` their words and then the state's, all in hexadecimal. Each side stalls
/// in `+stall` of 100 clocks.
[[nodiscard]] std::string write_harness(const Circuit& circuit, const Signals& signals);

}  // namespace hdfg::verilog
