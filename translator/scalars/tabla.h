// The tabla target: the JSON graph that the TABLA accelerator's compiler takes.
#pragma once

#include "hdfg/graph.h"
#include "translator/config/config.h"
#include "translator/scalars/list_schedule.h"
#include "translator/target/manifest.h"
#include "translator/target/options.h"
#include "translator/target/output_file.h"

namespace hdfg::scalars {

struct TablaGraph {
  ScalarGraph scalars;
  Dataflow dataflow;                    ///< Its labels are TABLA's. It has no vertex that is not needed.
  std::vector<std::string> data_types;  ///< For each vertex; empty for none.
  std::map<std::string, std::string> operations = {};  ///< Our name for each label.
};

/// Throws a located Error for an operation that TABLA lacks.
[[nodiscard]] TablaGraph plan_for_tabla(const Program& program, const TargetConfig& config,
                                        const TranslateOptions& options);
[[nodiscard]] std::vector<OutputFile> write_tabla(const TablaGraph& graph, const std::string& name);

/// Its inputs, outputs and state.
[[nodiscard]] Manifest manifest_of(const ScalarGraph& graph, const std::string& name,
                                   const std::string& target);

}  // namespace hdfg::scalars
