// Translates a program with the `python` or the `onnx` writer, and runs it in a Python process.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "translator/run/process.h"
#include "translator/run/runner.h"

namespace hdfg {

/// driver.py under `$HDFG_PYTHON`, else `python3`. It serves the kernel that was made last.
class PythonDriver {
 public:
  /// Throws Error, which says what to install, if Python does not start.
  PythonDriver();

  /// A line of JSON each way. Throws InternalError if the process ends.
  [[nodiscard]] std::string ask(const std::string& request);

 private:
  TemporaryFolder folder_;
  std::unique_ptr<ChildProcess> child_;
};

/// Runs as Interpreter does, with the same errors, and keeps its state from one run to the next.
/// `symbols` gives a size for each of the program's symbols. With no `driver`, it starts its own.
///
/// Throws Error where translation refuses or a module is missing, and InternalError for code that is broken.
[[nodiscard]] std::unique_ptr<Runner> make_framework_kernel(const Program& program,
                                                            const SymbolValues& symbols,
                                                            TranslateOptions options,
                                                            std::shared_ptr<PythonDriver> driver = {});

}  // namespace hdfg
