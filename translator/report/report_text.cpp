// A report as tables.
#include <fmt/format.h>

#include "translator/estimate/text_table.h"
#include "translator/report/report.h"

namespace hdfg::report {
namespace {

using Cells = std::vector<std::string>;

Cells with_work(Cells before, const Work& work, const Cells& after) {
  before.insert(before.end(), {count_text(work.operations), count_text(work.bytes),
                               fmt::format("{:.2f}", work.intensity())});
  before.insert(before.end(), after.begin(), after.end());
  return before;
}

std::string bytes_text(int64_t bytes) { return count_text(static_cast<double>(bytes)); }

std::string tensors_text(const std::vector<TensorRow>& tensors) {
  std::vector<Cells> rows = {{"kind", "bytes", "name", "type"}};
  for (const TensorRow& row : tensors)
    rows.push_back(
        {std::string(name_of(row.kind)), count_text(row.bytes), row.name, describe(row.type, row.shape)});
  return "Ports, params and state\n" + text_table(std::move(rows), "<><<");
}

std::string instances_text(const std::vector<InstanceRow>& instances) {
  std::vector<Cells> rows = {{"operations", "bytes", "intensity", "instance", "component"}};
  for (const InstanceRow& row : instances)
    rows.push_back(with_work({}, row.work, {row.scope.empty() ? "(top)" : row.scope, row.component}));
  return "\nInstances\n" + text_table(std::move(rows), ">>><<");
}

std::string steps_text(const std::vector<StepRow>& steps) {
  std::vector<Cells> rows = {{"step", "operations", "bytes", "intensity", "does", "schedules"}};
  for (const StepRow& row : steps) {
    const std::string does = std::string(2 * static_cast<size_t>(row.depth), ' ') +
                             (row.kind == "kernel" ? "" : row.kind + " ") + row.name;
    rows.push_back(with_work({std::to_string(rows.size() - 1)}, row.work,
                             {does, fmt::format("{}", fmt::join(row.schedules, ", "))}));
  }
  return "\nSchedule\n" + text_table(std::move(rows), ">>>><<");
}

std::string arena_text(const std::vector<BufferRow>& buffers) {
  if (buffers.empty()) return "";
  std::vector<Cells> rows = {{"from step", "to step", "offset", "bytes", "temporary"}};
  for (const BufferRow& row : buffers)
    rows.push_back({std::to_string(row.first_step), std::to_string(row.last_step), bytes_text(row.offset),
                    bytes_text(row.bytes), row.name});
  return "\nArena\n" + text_table(std::move(rows), ">>>><");
}

std::string memory_text(const KernelPlan& plan, int64_t threads) {
  return fmt::format("\nMemory in bytes, with {} thread{}\n", threads, threads == 1 ? "" : "s") +
         text_table({{"arena", bytes_text(plan.arena_bytes)},
                     {"peak of live bytes", bytes_text(plan.peak_bytes)},
                     {"with no reuse", bytes_text(plan.no_reuse_bytes)},
                     {"efficiency", fmt::format("{:.1f}%", 100 * plan.efficiency())},
                     {"persistent", bytes_text(plan.persistent_bytes())},
                     {"  state", bytes_text(plan.state_bytes)},
                     {"  constants", bytes_text(plan.constant_bytes)},
                     {"  packed weights and tables", bytes_text(plan.prepared_bytes)}},
                    "<>");
}

}  // namespace

std::string to_text(const Report& report) {
  std::vector<Cells> sizes;
  for (const auto& [name, size] : report.setting.sizes) sizes.push_back({name, std::to_string(size)});
  std::string text = sizes.empty() ? ""
                                   : "Open sizes, as they are counted here (--at changes them)\n" +
                                         text_table(sizes, "<>") + "\n";
  text += tensors_text(report.tensors) + instances_text(report.instances);
  if (!report.plan) return text;
  return text + steps_text(report.plan->steps) + arena_text(report.plan->buffers) +
         memory_text(*report.plan, report.setting.threads);
}

}  // namespace hdfg::report
