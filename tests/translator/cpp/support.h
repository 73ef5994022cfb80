// What the tests of the cpp target share.
#pragma once

#include <doctest/doctest.h>

#include <map>
#include <string>
#include <vector>

#include "frontends/load.h"
#include "translator/loops/schedule.h"
#include "translator/run/process.h"
#include "translator/run/runner.h"

namespace hdfg {

/// A design whose one component has these declarations and statements.
[[nodiscard]] std::string design_of(const std::vector<std::string>& args,
                                    const std::vector<std::string>& body,
                                    const std::vector<std::string>& locals = {});

/// Whole numbers from -4 to 4, on which sums and products are exact in any order.
[[nodiscard]] Tensor small_numbers(DType type, const Sizes& shape, uint64_t seed);
[[nodiscard]] NamedTensors small_inputs(const Program& program, const SymbolValues& symbols,
                                        uint64_t seed = 1);

/// Runs the program twice on the interpreter and as C++. They must both fail, or give equal outputs and
/// state; floats may differ by rounding only where the name starts with `rough`. Says whether they ran.
bool check_equals_reference(const Program& program, const SymbolValues& symbols = {},
                            const TranslateOptions& options = {});

/// The same, built three ways: for this CPU, for the plainest with no threads, and by Clang on 64-byte
/// vectors.
void check_on_every_cpu(const Program& program, const SymbolValues& symbols = {},
                        const TranslateOptions& options = {});

/// How often each schedule is used.
[[nodiscard]] std::map<loops::Schedule, int> schedules_of(const Program& program,
                                                          const TranslateOptions& options = {});

/// As `check_equals_reference`, for any other target.
bool check_equals_reference(Runner& target, const Program& program, const SymbolValues& symbols);

/// The text of `model.cpp`.
[[nodiscard]] std::string source_of(const Program& program, const TranslateOptions& options = {});
[[nodiscard]] size_t count_of(const std::string& text, const std::string& part);
void translate_into(const TemporaryFolder& folder, const Program& program,
                    const TranslateOptions& options = {});

/// Runs a command, which must succeed, and gives its output.
std::string succeed(const std::vector<std::string>& words);

}  // namespace hdfg
