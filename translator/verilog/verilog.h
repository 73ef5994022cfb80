// The verilog target: a design as one pipelined module.
#pragma once

#include "hdfg/graph.h"
#include "translator/config/config.h"
#include "translator/scalars/list_schedule.h"
#include "translator/target/options.h"
#include "translator/target/output_file.h"
#include "translator/verilog/gates.h"

namespace hdfg::verilog {

/// A port or a state, with a word for each position of its ScalarPort.
struct Words {
  Interval range;  ///< Of each word.
  std::vector<Net> incoming = {};
  std::vector<Net> outgoing = {};
  std::vector<Wide> initial = {};
};

struct Pipeline {
  /// By net. A run is in stage `s` for the clock `s` after it was taken. A state's is where it is read.
  std::vector<int> stages;
  std::vector<int> last_stages;  ///< By net: the last that reads it, or kNone where nothing needs it.
  int last = 0;                  ///< Its results go to the output registers.
  int interval = 1;              ///< The fewest clocks from one run to the next.
  int64_t logic_depth = 0;       ///< The greatest delay in a stage.
  int64_t critical_path = 0;     ///< The greatest delay from an input or a state to a result.

  [[nodiscard]] int stage_of(Net net) const { return stages[static_cast<size_t>(net)]; }
  /// At whose end a word of state takes its next value.
  [[nodiscard]] int stage_of_update(const Words& state, size_t n) const {
    return std::max(stage_of(state.incoming[n]), stage_of(state.outgoing[n]));
  }
  [[nodiscard]] int latency() const { return last + 1; }
};

struct Circuit {
  scalars::ScalarGraph graph;
  std::optional<FixedFormat> fixed;
  Gates gates = {};
  std::vector<Words> ports = {};  ///< As the graph's.
  /// 0, or one more than the position of the graph's first failure. kNone where there are none.
  Net failure = kNone;
  std::map<Net, scalars::CellId> elements = {};  ///< The nets that are elements of tensors.
  Pipeline pipeline = {};
};

/// Throws Error for floats with no format, and for a param with no value.
[[nodiscard]] Circuit plan_circuit(const Program& program, const TargetConfig& config,
                                   const TranslateOptions& options);
[[nodiscard]] std::vector<OutputFile> write_verilog(const Circuit& circuit, const std::string& name);

/// The pipeline's, the state's, and those of the outputs and the handshake.
[[nodiscard]] int64_t register_bits(const Circuit& circuit);
/// Its gates by stage, without those that are only wires.
[[nodiscard]] scalars::Dataflow dataflow_of(const Circuit& circuit);

/// A real element as a word: rounded to the nearest. Infinities saturate, and what else does not fit has
/// none.
[[nodiscard]] std::optional<Wide> word_of(const Scalar& value, const std::optional<FixedFormat>& fixed);
[[nodiscard]] Scalar element_of(Wide word, DType type, const std::optional<FixedFormat>& fixed);
/// `--fixed 16.8, which holds from -128 to below 128`
[[nodiscard]] std::string describe(const FixedFormat& format);

/// What the circuit computes, bit for bit, with no clock.
class CircuitModel {
 public:
  explicit CircuitModel(const Circuit& circuit);
  /// Takes the words of all inputs in order, and gives those of all outputs, then the failure if there is
  /// one.
  std::vector<Wide> run(std::span<const Wide> inputs);

 private:
  const Circuit& circuit_;
  std::vector<Wide> values_;
};

// The steps of `plan_circuit`.
void synthesize(Circuit& circuit, const TranslateOptions& options);
[[nodiscard]] Pipeline pipeline_for(const Circuit& circuit,
                                    const std::map<std::string, int64_t, std::less<>>& delays,
                                    int64_t logic_depth);

}  // namespace hdfg::verilog
