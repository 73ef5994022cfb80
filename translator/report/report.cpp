#include "translator/report/report.h"

#include <algorithm>
#include <unordered_map>

#include "hdfg/flatten/flatten.h"
#include "translator/cpp/pipeline.h"
#include "translator/cpp/target.h"
#include "translator/estimate/stand_ins.h"
#include "translator/loops/memory_plan.h"
#include "translator/loops/owners.h"

namespace hdfg::report {
namespace {

using namespace loops;

std::vector<TensorRow> tensor_rows(const Graph& flat, const SymbolValues& sizes) {
  std::vector<TensorRow> rows;
  for (const std::vector<Port>* ports : {&flat.arguments, &flat.variables}) {
    for (const Port& port : *ports) {
      const Value& value = flat.value(port.value());
      rows.push_back(
          {port.name, port.kind, value.type, value.shape, bytes_of(value.type, value.shape, sizes)});
    }
  }
  return rows;
}

std::vector<InstanceRow> instance_rows(const Graph& flat, const SymbolValues& sizes) {
  std::vector<InstanceRow> rows;
  for (const Work& work : work_of_instances(flat, sizes)) {
    const auto id = static_cast<InstanceId>(rows.size());
    rows.push_back({scope_path(flat, id), flat.instance(id).signature->component, work});
  }
  return rows;
}

/// Lists the statements of the run that do work or hold others.
class StepLister {
 public:
  StepLister(const cpp::Plan& plan, const SymbolValues& sizes)
      : graph_(*plan.program.top),
        module_(plan.module),
        sizes_(sizes),
        owners_(owners_of_kernels(module_, graph_)) {
    std::unordered_map<const Node*, int> part_of;
    Parts parts{{kNone}, [&](const Node& node) { return part_of.contains(&node) ? part_of.at(&node) : 0; }};
    for (const std::vector<const Node*>& nodes : nodes_of_kernels(module_, graph_)) {
      for (const Node* node : nodes) part_of.emplace(node, static_cast<int>(parts.parents.size()));
      parts.parents.push_back(0);
    }
    work_ = work_of(graph_, parts, sizes);
    add(module_.run, 0);
  }

  std::vector<StepRow> rows;
  /// For each statement, the last row that is not after it.
  std::unordered_map<const Statement*, int> row_of;

 private:
  [[nodiscard]] StepRow moving(std::string kind, int depth, BufferId id, double trips) const {
    const Buffer& buffer = module_.buffer(id);
    return {.kind = std::move(kind),
            .depth = depth,
            .name = buffer.name,
            .work = {0, trips * bytes_of(buffer.type, buffer.shape, sizes_)}};
  }

  [[nodiscard]] StepRow kernel_row(size_t index, int depth) const {
    const Kernel& kernel = module_.kernels[index];
    StepRow row{"kernel", depth, kernel.name, scope_path(graph_, owners_[index]), {}, work_[index + 1]};
    for (const Schedule schedule : kernel.schedules) row.schedules.emplace_back(cpp::name_of(schedule));
    return row;
  }

  void add(const Body& body, int depth) {
    for (const Statement& statement : body) {
      if (const auto* invoke = statement.as<Invoke>()) rows.push_back(kernel_row(invoke->kernel, depth));
      if (const auto* copy = statement.as<Copy>()) rows.push_back(moving("copy", depth, copy->to, 2));
      if (const auto* clear = statement.as<Clear>()) rows.push_back(moving("clear", depth, clear->buffer, 1));
      if (const auto* call = statement.as<External>()) rows.push_back({"call", depth, call->call.value.text});
      if (const auto* loop = statement.as<For>())
        rows.push_back({"loop", depth, std::string(stem_of(loop->range.index))});
      if (statement.as<If>() != nullptr) rows.push_back({"branch", depth});
      row_of.emplace(&statement, std::max(static_cast<int>(rows.size()) - 1, 0));
      for (const Body* held : bodies_of(statement)) add(*held, depth + 1);
    }
  }

  const Graph& graph_;
  const Module& module_;
  const SymbolValues& sizes_;
  std::vector<InstanceId> owners_;
  std::vector<Work> work_;  ///< Of the whole, then of each kernel.
};

}  // namespace

KernelPlan plan_kernel(const Program& program, const TranslateOptions& target, const Setting& setting) {
  const cpp::Plan plan = cpp::plan_for_cpp(with_stand_ins(program), *with_config(target).config, target);
  const Module& module = plan.module;
  StepLister steps(plan, setting.sizes);
  const MemoryPlan memory = plan_memory(module);
  const MemoryUse use = memory_use(module, memory, setting.sizes, setting.threads);
  const std::vector<const Statement*> statements = steps_of(module);
  const auto row_at = [&](int step) { return steps.row_of.at(statements.at(static_cast<size_t>(step))); };
  std::vector<BufferRow> buffers;
  for (const auto& [id, place] : use.temporaries) {
    const Life life = memory.lives.at(id);
    buffers.push_back({module.buffer(id).name, module.buffer(id).type, place.offset, place.bytes,
                       row_at(life.first), row_at(life.last)});
  }
  std::ranges::stable_sort(buffers, {}, &BufferRow::first_step);
  return {std::move(steps.rows), std::move(buffers), use.arena_bytes,    use.peak_bytes,
          use.no_reuse_bytes,    use.state_bytes,    use.constant_bytes, use.prepared_bytes};
}

Report make_report(const Program& program, const Setting& setting) {
  const Program flat = flatten(program);
  return {setting, tensor_rows(*flat.top, setting.sizes), instance_rows(*flat.top, setting.sizes), {}};
}

Report make_report(const Program& program, const TranslateOptions& target, const Setting& setting,
                   std::vector<Diagnostic>& warnings) {
  Report report = make_report(program, setting);
  try {
    report.plan = plan_kernel(program, target, setting);
  } catch (const Error& error) {
    warnings.push_back(error.diagnostic());
    warnings.back().main.message.insert(0, "the report has no schedule: ");
  }
  return report;
}

}  // namespace hdfg::report
