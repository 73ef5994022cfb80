// Runs a design as hardware. Both take a program that has no symbols.
#pragma once

#include "translator/run/runner.h"

namespace hdfg {

/// Evaluates the graph that TABLA would be given, in `f64`.
[[nodiscard]] std::unique_ptr<Runner> make_tabla_kernel(const Program& program,
                                                        const TranslateOptions& options);

/// Simulates the module with `$VERILATOR`, else `verilator`. Runs that are given together follow each other
/// through the pipeline.
[[nodiscard]] std::unique_ptr<Runner> make_verilog_kernel(const Program& program,
                                                          const TranslateOptions& options);

}  // namespace hdfg
