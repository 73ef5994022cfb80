// Translates a program for a grid, builds it, and runs it under `mpirun` on this machine.
#pragma once

#include "translator/run/runner.h"

namespace hdfg {

/// Runs as Interpreter does, on whole tensors, which rank 0 scatters and gathers.
class MpiKernel : public Runner {
 public:
  /// In bytes, since the instance was made.
  struct Usage {
    int64_t held;
    int64_t sent;
    int64_t received;
  };

  /// `symbols` gives a size for each of the program's symbols. `$MPICXX` and `$MPIRUN` may name the commands.
  /// Throws Error where translation refuses or they do not start.
  MpiKernel(const Program& program, const SymbolValues& symbols, TranslateOptions options);
  ~MpiKernel() override;

  NamedTensors run(const NamedTensors& inputs) override;
  [[nodiscard]] NamedTensors state() const override;
  [[nodiscard]] std::function<void()> bind(const NamedTensors& inputs) override;
  /// The ranks time themselves, without the scatter and the gather.
  [[nodiscard]] std::function<double(int64_t)> stopwatch(const NamedTensors& inputs) override;
  /// For each rank.
  [[nodiscard]] std::vector<Usage> usage() const;

 private:
  class Ranks;
  std::unique_ptr<Ranks> ranks_;
};

}  // namespace hdfg
