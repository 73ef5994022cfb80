// Runs a program on sample inputs.
#pragma once

#include <string>
#include <vector>

#include "hdfg/graph.h"

namespace hdfg::edit {

/// Inputs by name. An input may have one more leading axis than it declares, or a multiple of a fixed batch:
/// it is then run a part at a time, and state carries over.
struct Samples {
  std::string origin;  ///< For messages.
  NamedTensors inputs;
};

/// For each of `samples`, every output and the final state. Throws Error where they do not fit the inputs.
[[nodiscard]] std::vector<NamedTensors> run_samples(const Program& program,
                                                    const std::vector<Samples>& samples,
                                                    const std::string& target);

/// The arithmetic of those runs.
[[nodiscard]] double operations_of(const Program& program, const std::vector<Samples>& samples);

}  // namespace hdfg::edit
