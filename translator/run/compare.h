// Compares results: with stored ones, and a target's with the reference interpreter's.
#pragma once

#include <optional>
#include <string>

#include "translator/run/runner.h"

namespace hdfg {

/// How far a float may be off, as a share of the largest finite magnitude in the wanted tensor.
/// If absent, it follows the less precise of the two types. Integers and bools must be equal.
using Tolerance = std::optional<double>;

/// What is wrong with `got`, if anything: "y[1, 0] is 2.5, not 3.0 (1 of 6 elements differ)".
[[nodiscard]] std::optional<std::string> difference(const std::string& name, const Tensor& got,
                                                    const Tensor& wanted, Tolerance tolerance);

/// Throws Error, placed in `path`, unless each of `expected` is among `results` and matches.
void check_expected(const NamedTensors& results, const NamedTensors& expected, const std::string& path,
                    Tolerance tolerance);

/// For a target that rounds on purpose. Gives `tell` a table of each result's error, and throws Error where
/// one is off by more than the tolerance, which is 1% by default.
void check_errors(const Program& program, const Feed& feed, const NamedTensors& results, Tolerance tolerance,
                  const std::function<void(std::string_view)>& tell);

/// Throws Error unless `results`, which the target gave for `feed`, are what the reference interpreter gives.
/// The error stands at the first node whose output differs.
void check_against_reference(const Program& program, const TranslateOptions& target, const Feed& feed,
                             const NamedTensors& results, Tolerance tolerance);

}  // namespace hdfg
