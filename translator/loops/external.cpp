#include "translator/loops/external.h"

namespace hdfg::loops {

Statement external_call(const Node& node, const ComponentRule& rule, const Placement& placement,
                        Module& module) {
  const Call& call = *node.as<Call>();
  std::vector<Range> loops;
  for (const MapAxis& axis : rule.is_batched ? std::span<const MapAxis>() : call.axes)
    loops.push_back({module.fresh_index(axis.index), poly(0), poly(axis.size)});
  const auto row_of = [&](const Port& port, uint32_t mapped) {
    Dim row = 0;
    for (size_t axis = 0; axis < loops.size(); ++axis) {
      if ((mapped >> axis & 1U) != 0) row = row * call.axes[axis].size + Dim::index(loops[axis].index);
    }
    return row * product(call.callee->value(port.value()).shape);
  };

  External external{rule.call};
  std::vector<std::string> results;
  size_t input = 0;
  for (const Port& port : call.callee->arguments) {
    const bool is_result = port.outgoing != kNone;
    const ValueId value = is_result ? node.outputs[results.size()] : node.inputs[input];
    external.tensors[port.name] = {placement.buffer_of(value),
                                   row_of(port, is_result ? ~0U : call.mapped[input]), is_result};
    if (is_result) results.push_back(port.name);
    if (port.incoming != kNone) ++input;
  }
  for (const int result : rule.results)
    external.results.push_back(result < 0 ? "" : results[static_cast<size_t>(result)]);

  Statement statement{std::move(external)};
  for (auto range = loops.rbegin(); range != loops.rend(); ++range) statement = {For{*range, {statement}}};
  return statement;
}

}  // namespace hdfg::loops
