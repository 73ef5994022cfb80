#include <fmt/format.h>

#include <sstream>
#include <thread>

#include "hdfg/activity.h"
#include "translator/run/hardware_kernels.h"
#include "translator/run/process.h"
#include "translator/verilog/signals.h"

namespace hdfg {
namespace {

constexpr std::string_view kClockSource = R"(#include <unistd.h>

#include "Vtb_run.h"
#include "verilated.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

int main(int argc, char** argv) {
  if (chdir(argv[1]) != 0) return 1;
  VerilatedContext context;
  context.commandArgs(argc, argv);
  context.randReset(2);  // What no reset reaches starts as garbage.
  context.randSeed(1);
  context.traceEverOn(VM_TRACE);
  Vtb_run top(&context);
#if VM_TRACE
  VerilatedVcdC waves;
  top.trace(&waves, 99);
  waves.open("waves.vcd");
#endif
  for (top.tb_clk = 0; !context.gotFinish(); top.tb_clk = !top.tb_clk, context.timeInc(5)) {
    top.eval();
#if VM_TRACE
    waves.dump(context.time());
#endif
  }
  top.final();
}
)";

/// Each simulation starts at the reset, and so repeats the runs before.
class VerilogKernel : public Runner {
 public:
  VerilogKernel(const Program& program, const TranslateOptions& options)
      : circuit_(verilog::plan_circuit(program, *options.config, options)),
        signals_(circuit_, "hdfg_circuit"),
        hardware_(options.hardware) {
    write_file(folder_ / "circuit.v", write_module(circuit_, signals_));
    write_file(folder_ / "run.v", write_harness(circuit_, signals_));
    write_file(folder_ / "clock.cpp", kClockSource);
    std::vector<std::string> words = command_in("VERILATOR", "verilator");
    // A few clocks are simulated, so the time to compile is all that counts.
    words.insert(words.end(), {"--cc",
                               "--exe",
                               "--build",
                               "-j",
                               std::to_string(std::max(std::thread::hardware_concurrency(), 1U)),
                               "--top-module",
                               "tb_run",
                               "--timescale",
                               "1ns/1ns",
                               "-Wno-fatal",
                               "-Wno-lint",
                               "--unroll-count",
                               "1",
                               "--output-split",
                               "100000",
                               "--output-split-cfuncs",
                               "2000",
                               "-MAKEFLAGS",
                               "OPT_FAST=-O0 OPT_GLOBAL=-O0",
                               "--Mdir",
                               folder_ / "build",
                               folder_ / "run.v",
                               folder_ / "circuit.v",
                               folder_ / "clock.cpp"});
    if (!hardware_.waveform_file.empty())
      words.insert(words.end(), {"--trace", "--trace-max-width", "1000000"});
    try {
      succeed(words);
    } catch (Error& error) {
      error.note({},
                 "the verilog target is simulated with Verilator: install verilator and make, or name it in "
                 "VERILATOR");
      throw;
    }
    for (const scalars::ScalarPort& port : circuit_.graph.ports) {
      if (port.kind == Kind::State) state_.emplace(port.name, port.initial);
    }
  }

  NamedTensors run(const NamedTensors& inputs) override { return run_all({inputs}).front(); }

  std::vector<NamedTensors> run_all(const std::vector<NamedTensors>& runs) override {
    std::string words = earlier_words_;
    for (const NamedTensors& inputs : runs) words += words_of(inputs);
    write_file(folder_ / "inputs", words);
    succeed({folder_ / "build/Vtb_run", folder_ / "", fmt::format("+runs={}", earlier_runs_ + runs.size()),
             fmt::format("+stall={}", hardware_.stall_percent)});
    if (!hardware_.waveform_file.empty())
      write_file(hardware_.waveform_file, read_file(folder_ / "waves.vcd"));
    std::istringstream answers(read_file(folder_ / "outputs"));
    std::vector<NamedTensors> results;
    for (size_t run = 0; run < earlier_runs_ + runs.size(); ++run) {
      NamedTensors outputs = read_tensors(answers, Kind::Output);
      if (const uint64_t failure = circuit_.failure == kNone ? 0 : read_word(answers); failure != 0)
        throw Error(circuit_.graph.failures.at(failure - 1).second);
      if (run >= earlier_runs_) results.push_back(std::move(outputs));
    }
    state_ = read_tensors(answers, Kind::State);
    earlier_words_ = std::move(words);
    earlier_runs_ += runs.size();
    return results;
  }

  [[nodiscard]] bool overlaps_runs() const override { return true; }
  [[nodiscard]] NamedTensors state() const override { return state_; }
  [[nodiscard]] std::function<void()> bind(const NamedTensors& /*inputs*/) override {
    throw Error({}, "a simulation's time says nothing of the circuit; hdfg-report gives its latency");
  }

 private:
  static void succeed(const std::vector<std::string>& words) {
    const Activity activity("simulating");
    constexpr size_t kLongestReport = 4000;
    const ProcessResult result = run_process(words);
    if (!result.succeeded)
      throw InternalError(
          "the simulation failed:\n" +
          result.output.substr(result.output.size() - std::min(result.output.size(), kLongestReport)));
  }

  [[nodiscard]] std::string words_of(const NamedTensors& inputs) const {
    std::string text;
    for (const scalars::ScalarPort& port : circuit_.graph.ports) {
      for (int64_t n = 0; port.kind == Kind::Input && n < std::ssize(port.incoming); ++n) {
        const Scalar part = scalars::part_at(inputs.at(port.name), n);
        const std::optional<verilog::Wide> word = verilog::word_of(part, circuit_.fixed);
        if (!word)
          throw Error(port.at, "{} is {}, which does not fit {}",
                      scalars::element_name(port.name, port.type, port.shape, n), to_string(part),
                      verilog::describe(*circuit_.fixed));
        text += fmt::format("{:x}\n", static_cast<uint64_t>(*word));
      }
    }
    return text;
  }

  static uint64_t read_word(std::istream& answers) {
    uint64_t word = 0;
    ensure(static_cast<bool>(answers >> std::hex >> word), "a simulation gives each word");
    return word;
  }

  NamedTensors read_tensors(std::istream& answers, Kind kind) const {
    NamedTensors tensors;
    for (size_t n = 0; n < circuit_.ports.size(); ++n) {
      const scalars::ScalarPort& port = circuit_.graph.ports[n];
      if (port.kind != kind) continue;
      Tensor& tensor = tensors.try_emplace(port.name, port.type, port.shape).first->second;
      for (int64_t k = 0; k < std::ssize(port.outgoing); ++k)
        scalars::set_part(tensor, k,
                          verilog::element_of(circuit_.ports[n].range.wrapped(read_word(answers)), port.type,
                                              circuit_.fixed));
    }
    return tensors;
  }

  verilog::Circuit circuit_;
  verilog::Signals signals_;
  HardwareOptions hardware_;
  TemporaryFolder folder_;
  std::string earlier_words_;
  size_t earlier_runs_ = 0;
  NamedTensors state_;
};

}  // namespace

std::unique_ptr<Runner> make_verilog_kernel(const Program& program, const TranslateOptions& options) {
  return std::make_unique<VerilogKernel>(program, with_config(options));
}

}  // namespace hdfg
