// Runs a program on any target, through one interface.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "hdfg/graph.h"
#include "translator/translate.h"

namespace hdfg {

/// The name under which the reference interpreter is a target.
inline constexpr std::string_view kReferenceTarget = "ref";

class Runner {
 public:
  virtual ~Runner() = default;

  /// Takes every input, of its exact type and shape, and gives every output.
  virtual NamedTensors run(const NamedTensors& inputs) = 0;
  /// Whether a run may start before the last has ended, so that `run_all` is more than a loop.
  [[nodiscard]] virtual bool overlaps_runs() const { return false; }
  virtual std::vector<NamedTensors> run_all(const std::vector<NamedTensors>& runs);
  [[nodiscard]] virtual NamedTensors state() const = 0;
  /// A call that runs once on `inputs` and does as little else as it can. The runner must outlive it.
  [[nodiscard]] virtual std::function<void()> bind(const NamedTensors& inputs) = 0;
  /// A call that gives the seconds that so many runs on `inputs` take.
  [[nodiscard]] virtual std::function<double(int64_t)> stopwatch(const NamedTensors& inputs);
};

/// `program` has no symbols.
[[nodiscard]] std::unique_ptr<Runner> make_runner(const Program& program, const TranslateOptions& options);

/// What a program is run on.
struct Feed {
  NamedTensors steady = {};           ///< The same for every step.
  NamedTensors stepped = {};          ///< With a leading axis, of which each step takes one slice.
  std::optional<int64_t> steps = {};  ///< Absent: one run, and results have no axis of steps.

  [[nodiscard]] NamedTensors inputs_of(int64_t step) const;
};

/// Every output, with a leading axis if the feed has steps, and every state's final value.
[[nodiscard]] NamedTensors run_steps(Runner& runner, const Feed& feed);

/// Seconds for one run.
struct Timing {
  double median;
  double least;
  int64_t runs;
};

/// Runs on the first step's inputs for about a second. State moves on as it does.
[[nodiscard]] Timing time_runs(Runner& runner, const Feed& feed);

}  // namespace hdfg
