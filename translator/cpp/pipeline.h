// The table of passes that take a flat program to the loops of the cpp target.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hdfg/graph.h"
#include "translator/cpp/components.h"
#include "translator/loops/entry.h"
#include "translator/loops/machine.h"
#include "translator/target/options.h"

namespace hdfg::cpp {

struct Stage {
  std::string_view name;
  std::string_view summary;
  bool is_optional = true;
  /// A pass on the graph has this. Schedules are applied together, as each equation is lowered.
  Program (*rewrite)(const Program&) = nullptr;
  std::optional<loops::Schedule> schedule = {};
};

/// In the order in which they run. A name may come twice.
[[nodiscard]] std::vector<Stage> all_stages();
[[nodiscard]] std::string_view name_of(loops::Schedule schedule);

/// Throws Error unless there is a pass of that name.
[[nodiscard]] Stage find_stage(const std::string& name);
/// The same, and also unless each can be turned off.
void check_disabled_passes(const std::vector<std::string>& names);

/// Throws Error for a name that is no identifier, and for rules that C++ or the design has no use for.
void check_request(std::span<const Program> programs, const TargetConfig& config, const std::string& name);

/// Runs the passes on the graph that `options` leaves on, and verifies it after each. Stops after the last
/// run of the pass `last`, if one is named.
[[nodiscard]] Program rewritten(Program program, const TranslateOptions& options, std::string_view last = {});

/// The same with the pass `first`, and those that first run after it.
[[nodiscard]] Program rewritten_from(std::string_view first, Program program,
                                     const TranslateOptions& options);

/// A CPU, with the schedules that `options` leaves on. It refers to `config`.
[[nodiscard]] loops::Machine machine_for(const TargetConfig& config, const TranslateOptions& options,
                                         std::string_view last = {});

struct LoweredTops {
  loops::Module module;
  std::vector<loops::Entry> entries;  ///< One for each top.
};

/// Lowers what `rewritten` gave, with no schedule that comes after `last`, and verifies the loops.
[[nodiscard]] LoweredTops lowered(std::span<const MappedProgram> tops, const TargetConfig& config,
                                  const TranslateOptions& options, std::string_view last = {});
[[nodiscard]] LoweredTops lowered_on(loops::Machine machine, std::span<const MappedProgram> tops,
                                     const TranslateOptions& options, std::string_view last = {});

}  // namespace hdfg::cpp
