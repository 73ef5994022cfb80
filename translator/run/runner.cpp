#include "translator/run/runner.h"

#include <algorithm>
#include <chrono>

#include "hdfg/activity.h"
#include "hdfg/interpret/interpreter.h"
#include "translator/config/config.h"
#include "translator/run/cpp_kernel.h"
#include "translator/run/framework_kernel.h"
#include "translator/run/hardware_kernels.h"
#include "translator/run/mpi_kernel.h"

namespace hdfg {
namespace {

class ReferenceRunner : public Runner {
 public:
  explicit ReferenceRunner(const Program& program) : interpreter_(program, {}) {}

  NamedTensors run(const NamedTensors& inputs) override { return interpreter_.run(inputs); }
  [[nodiscard]] NamedTensors state() const override { return interpreter_.state(); }
  [[nodiscard]] std::function<void()> bind(const NamedTensors& inputs) override {
    return [this, inputs] { interpreter_.run(inputs); };
  }

 private:
  Interpreter interpreter_;
};

class CppRunner : public Runner {
 public:
  CppRunner(const Program& program, const TranslateOptions& options) : kernel_(program, {}, options) {}

  NamedTensors run(const NamedTensors& inputs) override { return kernel_.run(inputs); }
  [[nodiscard]] NamedTensors state() const override { return kernel_.state(); }
  [[nodiscard]] std::function<void()> bind(const NamedTensors& inputs) override {
    return kernel_.bind(inputs);
  }

 private:
  CppKernel kernel_;
};

}  // namespace

std::function<double(int64_t)> Runner::stopwatch(const NamedTensors& inputs) {
  return [run = bind(inputs)](int64_t count) {
    const auto start = std::chrono::steady_clock::now();
    for (int64_t n = 0; n < count; ++n) run();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
}

std::vector<NamedTensors> Runner::run_all(const std::vector<NamedTensors>& runs) {
  std::vector<NamedTensors> results;
  results.reserve(runs.size());
  for (const NamedTensors& inputs : runs) results.push_back(run(inputs));
  return results;
}

std::unique_ptr<Runner> make_runner(const Program& program, const TranslateOptions& options) {
  if (options.target == kReferenceTarget) return std::make_unique<ReferenceRunner>(program);
  const TranslateOptions loaded = with_config(options);
  if (loaded.config->writer == "mpi") return std::make_unique<MpiKernel>(program, SymbolValues(), loaded);
  if (loaded.config->writer == "tabla") return make_tabla_kernel(program, loaded);
  if (loaded.config->writer == "verilog") return make_verilog_kernel(program, loaded);
  if (!loaded.config->writes_loops()) return make_framework_kernel(program, {}, loaded);
  return std::make_unique<CppRunner>(program, loaded);
}

NamedTensors Feed::inputs_of(int64_t step) const {
  NamedTensors inputs = steady;
  for (const auto& [name, tensor] : stepped) inputs.emplace(name, tensor.row(step));
  return inputs;
}

NamedTensors run_steps(Runner& runner, const Feed& feed) {
  Activity activity("running", feed.steps.value_or(0));
  NamedTensors results;
  if (!feed.steps) results = runner.run(feed.steady);
  std::vector<NamedTensors> overlapped;
  while (runner.overlaps_runs() && std::ssize(overlapped) < feed.steps.value_or(0))
    overlapped.push_back(feed.inputs_of(std::ssize(overlapped)));
  if (!overlapped.empty()) overlapped = runner.run_all(overlapped);
  for (int64_t step = 0; step < feed.steps.value_or(0); ++step, activity.advance()) {
    try {
      for (const auto& [name, output] :
           overlapped.empty() ? runner.run(feed.inputs_of(step)) : overlapped[static_cast<size_t>(step)]) {
        Sizes shape = output.shape();
        shape.insert(shape.begin(), *feed.steps);
        results.try_emplace(name, output.type(), shape).first->second.set_row(step, output);
      }
    } catch (Error& error) {
      error.note({}, fmt::format("in step {}", step));
      throw;
    }
  }
  results.merge(NamedTensors(runner.state()));
  return results;
}

Timing time_runs(Runner& runner, const Feed& feed) {
  constexpr double kShortestSample = 1e-3;  // Far above the cost of reading the clock.
  constexpr double kTotal = 1;
  constexpr size_t kFewestSamples = 3;
  const std::function<double(int64_t)> seconds_for = runner.stopwatch(feed.inputs_of(0));
  const Activity activity("timing");
  int64_t batch = 1;
  while (seconds_for(batch) < kShortestSample) batch *= 2;
  std::vector<double> samples;
  for (double total = 0; total < kTotal || samples.size() < kFewestSamples;) {
    const double seconds = seconds_for(batch);
    samples.push_back(seconds / static_cast<double>(batch));
    total += seconds;
  }
  std::ranges::sort(samples);
  return {samples[samples.size() / 2], samples.front(), batch * std::ssize(samples)};
}

}  // namespace hdfg
