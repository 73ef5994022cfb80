#include "translator/cpp/pipeline.h"

#include <algorithm>
#include <array>

#include "hdfg/activity.h"
#include "hdfg/passes/passes.h"
#include "hdfg/verify.h"
#include "translator/config/idle_rules.h"
#include "translator/cpp/expressions.h"
#include "translator/loops/lower.h"
#include "translator/loops/verify.h"

namespace hdfg::cpp {
namespace {

using loops::Schedule;

struct ScheduleRow {
  Schedule schedule;
  std::string_view name;
  std::string_view summary;
};

constexpr auto kScheduleRows = std::to_array<ScheduleRow>({
    {Schedule::Products, "products", "Runs sums of products on a register tile, with packed operands"},
    {Schedule::IntegerProducts, "integer-products",
     "Multiplies small integers with dot-product instructions"},
    {Schedule::SparseProducts, "sparse-products", "Leaves out the blocks of zeros in constant weights"},
    {Schedule::MatrixVector, "matrix-vector", "Streams a matrix past one vector, or a few"},
    {Schedule::Distances, "distances", "Runs distances between two sets of rows on a register tile"},
    {Schedule::Winograd, "winograd", "Computes 3 by 3 convolutions with fewer products"},
    {Schedule::Windows, "windows", "Runs depthwise convolutions and pools on several positions at once"},
    {Schedule::Rows, "fuse-rows", "Runs row reductions and their neighbours row by row"},
    {Schedule::Attention, "fuse-attention", "Runs products and the rows between them block by block"},
    {Schedule::Siblings, "fuse-siblings", "Runs equations over one range in one loop"},
    {Schedule::Stencils, "fuse-stencils", "Tiles chained stencils together, with halos"},
    {Schedule::InPlace, "in-place", "Writes a result over an input that dies there"},
});

constexpr std::string_view kShareFunctions = "share-functions";

/// The table, with only the passes that will run.
std::vector<Stage> chosen_stages(const TranslateOptions& options, std::string_view last) {
  check_disabled_passes(options.disabled_passes);
  std::vector<Stage> stages = all_stages();
  while (!last.empty() && !stages.empty() && stages.back().name != last) stages.pop_back();
  std::erase_if(stages, [&](const Stage& stage) {
    return stage.is_optional &&
           (!options.optimize || std::ranges::count(options.disabled_passes, stage.name) > 0);
  });
  return stages;
}

Program after_stages(Program program, std::span<const Stage> stages) {
  for (const Stage& stage : stages) {
    if (stage.rewrite == nullptr) continue;
    const Activity activity(stage.name);
    program = stage.rewrite(program);
    try {
      verify(program);
    } catch (const InternalError& error) {
      throw InternalError(fmt::format("after the pass {}: {}", stage.name, error.what()));
    }
  }
  return program;
}

}  // namespace

std::vector<Stage> all_stages() {
  std::vector<Stage> stages;
  for (const Pass& pass : all_passes())
    stages.push_back({pass.name, pass.summary, pass.is_optional, pass.run});
  for (const ScheduleRow& row : kScheduleRows)
    stages.push_back({.name = row.name, .summary = row.summary, .schedule = row.schedule});
  stages.push_back({kShareFunctions, "Prints one function for kernels that differ only in their tensors"});
  return stages;
}

std::string_view name_of(Schedule schedule) {
  return std::ranges::find(kScheduleRows, schedule, &ScheduleRow::schedule)->name;
}

Stage find_stage(const std::string& name) {
  std::vector<std::string> names;
  for (const Stage& stage : all_stages()) {
    if (stage.name == name) return stage;
    names.emplace_back(stage.name);
  }
  const std::string advice = did_you_mean(name, names);
  throw Error({}, "there is no pass '{}'{}", name,
              advice.empty() ? "; hdfg-translate --list-passes names them" : advice);
}

void check_disabled_passes(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (!find_stage(name).is_optional)
      throw Error({}, "the pass '{}' cannot be turned off: the others rely on it", name);
  }
}

void check_request(std::span<const Program> programs, const TargetConfig& config, const std::string& name) {
  if (identifier_from_stem(name) != name) {
    throw Error({}, "the name '{}' is not an identifier of C; '{}' would be one", name,
                identifier_from_stem(name));
  }
  check_operators(config);
  refuse_misspelt_operations(config, programs);
}

Program rewritten(Program program, const TranslateOptions& options, std::string_view last) {
  return after_stages(std::move(program), chosen_stages(options, last));
}

Program rewritten_from(std::string_view first, Program program, const TranslateOptions& options) {
  const std::vector<Stage> all = all_stages();
  std::vector<Stage> stages = chosen_stages(options, {});
  std::erase_if(stages, [&](const Stage& stage) {
    return std::ranges::find(all, stage.name, &Stage::name) < std::ranges::find(all, first, &Stage::name);
  });
  return after_stages(std::move(program), stages);
}

loops::Machine machine_for(const TargetConfig& config, const TranslateOptions& options,
                           std::string_view last) {
  loops::Machine machine{
      .schedules = options.optimize,
      .has_vectors =
          [&config](Op op, DType type) {
            const OpRule* rule = config.rule_for(op, type);
            return rule != nullptr && rule->takes_vectors;
          },
      .joins_lanes = [&config](Reduction reduction) { return config.reductions.contains(reduction); }};
  for (const ScheduleRow& row : kScheduleRows) machine.disabled.insert(row.schedule);
  for (const Stage& stage : chosen_stages(options, last)) {
    if (stage.schedule) machine.disabled.erase(*stage.schedule);
  }
  return machine;
}

LoweredTops lowered(std::span<const MappedProgram> tops, const TargetConfig& config,
                    const TranslateOptions& options, std::string_view last) {
  return lowered_on(machine_for(config, options, last), tops, options, last);
}

LoweredTops lowered_on(loops::Machine machine, std::span<const MappedProgram> tops,
                       const TranslateOptions& options, std::string_view last) {
  const Activity activity("scheduling");
  LoweredTops all;
  all.module.shares_functions =
      std::ranges::count(chosen_stages(options, last), kShareFunctions, &Stage::name) > 0;
  for (const MappedProgram& top : tops) {
    machine.rule_of = [&top](const Graph& callee) -> const ComponentRule& { return top.rules.at(&callee); };
    all.entries.push_back(lower_into(all.module, top.program, machine));
  }
  if (tops.size() == 1) all.entries.front().name.clear();
  if (tops.size() == 1) all.module.doc = all.entries.front().doc;
  loops::verify(all.module);
  return all;
}

}  // namespace hdfg::cpp
