// Translates a program to C++, builds it, and runs it in this process.
#pragma once

#include <functional>
#include <memory>

#include "hdfg/graph.h"
#include "translator/translate.h"

namespace hdfg {

/// Runs as Interpreter does, and keeps its state from one run to the next.
class CppKernel {
 public:
  /// `symbols` gives a size for each of the program's symbols. Builds with `$CXX`, else `c++`.
  /// Throws Error where translation refuses or no compiler starts, and InternalError for code that does not
  /// build.
  CppKernel(const Program& program, const SymbolValues& symbols, const TranslateOptions& options = {});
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

 private:
  class Loaded;
  std::unique_ptr<Loaded> loaded_;
};

}  // namespace hdfg
