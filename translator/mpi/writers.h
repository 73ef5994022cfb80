// The files of the mpi target.
#pragma once

#include "translator/cpp/source.h"
#include "translator/mpi/mpi.h"

namespace hdfg::mpi {

/// The lengths of the axes that MPI must describe, for which it has only an `int`.
[[nodiscard]] std::set<Dim> transferred_sizes(const Distributed& distributed);

[[nodiscard]] cpp::WrittenSource write_source(const Plan& plan, const cpp::Constants& constants,
                                              const TargetConfig& config, const std::string& name);
[[nodiscard]] std::string write_header(const Plan& plan, const TargetConfig& config, const std::string& name,
                                       bool has_weights);
[[nodiscard]] std::string write_manifest(const Plan& plan, const std::string& name, bool has_weights);

}  // namespace hdfg::mpi
