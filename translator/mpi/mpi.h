// The mpi target: one C++ kernel that each process of a grid runs on its own blocks.
#pragma once

#include "translator/config/config.h"
#include "translator/loops/entry.h"
#include "translator/mpi/distribute.h"
#include "translator/target/output_file.h"

namespace hdfg::mpi {

struct Plan {
  Distributed distributed;
  loops::Module module;  ///< Of one rank.
  loops::Entry entry;    ///< Its symbols are the design's alone.
  /// The ports and the state, with their whole shapes.
  loops::Module interface;
};

/// Gives `options.tell` the placement, if it had to choose one, and the equations that are replicated.
[[nodiscard]] Plan plan_for_mpi(const Program& program, const TargetConfig& config,
                                const TranslateOptions& options);
[[nodiscard]] std::vector<OutputFile> write_mpi(const Plan& plan, const TargetConfig& config,
                                                const std::string& name);

}  // namespace hdfg::mpi
