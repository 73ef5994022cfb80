// Translates a program to C++ or CUDA, builds it, and runs it in this process.
#pragma once

#include <functional>
#include <memory>

#include "hdfg/graph.h"
#include "translator/translate.h"

namespace hdfg {

struct CppBuild {
  /// The compiler and its options. By default `$CXX`, else `c++`, optimising for this CPU with OpenMP.
  /// For `cuda` it is `$NVCC`, else `nvcc`.
  std::vector<std::string> command = {};
  bool times_steps = false;
};

/// Seconds that the runs so far have spent in the kernels of a scope, without those of the scopes inside it.
using ScopeTimes = std::vector<std::pair<std::string, double>>;

/// Runs as Interpreter does, and keeps its state from one run to the next.
class CppKernel {
 public:
  /// `symbols` gives a size for each of the program's symbols.
  /// Throws Error where translation refuses or no compiler starts, and InternalError for code that does not
  /// build.
  CppKernel(const Program& program, const SymbolValues& symbols, const TranslateOptions& options = {},
            const CppBuild& build = {});
  CppKernel(const CppKernel&) = delete;
  CppKernel& operator=(const CppKernel&) = delete;
  ~CppKernel();

  /// Takes every input, of its exact type and shape, and gives every output.
  /// A bad subscript or size, or a failed check, is an Error at its equation.
  NamedTensors run(const NamedTensors& inputs);
  /// Every state, by flat name.
  [[nodiscard]] NamedTensors state() const;

  /// A call that runs the kernel once on `inputs` and does nothing else, for timing. The kernel must outlive
  /// it.
  [[nodiscard]] std::function<void()> bind(const NamedTensors& inputs);

  /// In the order of the run. Needs `times_steps`.
  [[nodiscard]] ScopeTimes scope_times() const;

 private:
  class Loaded;
  std::unique_ptr<Loaded> loaded_;
};

}  // namespace hdfg
