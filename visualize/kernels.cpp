#include "visualize/kernels.h"

#include "hdfg/print/notation.h"
#include "translator/cpp/pipeline.h"
#include "translator/cpp/target.h"
#include "translator/estimate/stand_ins.h"
#include "translator/loops/owners.h"
#include "visualize/costs.h"

namespace hdfg {

Diagram kernel_diagram(const Program& program, const TranslateOptions& target, const SymbolValues* sizes) {
  const cpp::Plan plan =
      cpp::plan_for_cpp(report::with_stand_ins(program), *with_config(target).config, target);
  const Graph& graph = *plan.program.top;
  const std::vector<InstanceId> owners = loops::owners_of_kernels(plan.module, graph);
  std::vector<FusedKernel> kernels;
  for (std::vector<const Node*>& nodes : loops::nodes_of_kernels(plan.module, graph)) {
    const loops::Kernel& kernel = plan.module.kernels[kernels.size()];
    std::vector<std::string> schedules;
    for (const loops::Schedule schedule : kernel.schedules) schedules.emplace_back(cpp::name_of(schedule));
    const std::string scope = scope_path(graph, owners[kernels.size()]);
    kernels.push_back({{"kernel " + kernel.name, print::comma_list(schedules)}, scope, std::move(nodes)});
  }
  if (sizes == nullptr) return diagram_of(graph, false, {}, nullptr, kernels);
  const Costs costs = costs_of(plan.program, *sizes, kernels);
  return diagram_of(graph, false, {}, &costs, kernels);
}

}  // namespace hdfg
