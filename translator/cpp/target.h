// The cpp target: a standalone kernel with a C interface.
#pragma once

#include <span>
#include <vector>

#include "hdfg/graph.h"
#include "translator/config/config.h"
#include "translator/loops/ir.h"
#include "translator/target/options.h"
#include "translator/target/output_file.h"

namespace hdfg::cpp {

struct Translation {
  loops::Module module;  ///< What the files compute.
  std::vector<OutputFile> files;
};

/// As `translate`, for a config whose writer is `cpp`.
[[nodiscard]] Translation translate_to_cpp(const Program& program, const TargetConfig& config,
                                           const TranslateOptions& options);

/// The same with an entry point for each program.
[[nodiscard]] std::vector<OutputFile> translate_tops_to_cpp(std::span<const Program> programs,
                                                            const TargetConfig& config,
                                                            const TranslateOptions& options);

/// Its two halves, for those who study or change the loops in between.
struct Plan {
  Program program;  ///< As the passes left it.
  loops::Module module;
};
[[nodiscard]] Plan plan_for_cpp(const Program& program, const TargetConfig& config,
                                const TranslateOptions& options);
[[nodiscard]] std::vector<OutputFile> write_cpp(const loops::Module& module, const TargetConfig& config,
                                                const std::string& name);

/// The listing of the graph after the last run of that pass; for a schedule, the source with no later one.
[[nodiscard]] std::string dump_after(const std::string& pass, std::span<const Program> programs,
                                     const TargetConfig& config, const TranslateOptions& options);

}  // namespace hdfg::cpp
