#include "translator/loops/ports.h"

#include <algorithm>

#include "hdfg/passes/given_values.h"

namespace hdfg::loops {
namespace {

Statement reset_of(Module& module, BufferId state, Tensor initial) {
  if (std::ranges::all_of(initial.bytes(), [](std::byte byte) { return byte == std::byte{0}; }))
    return {Clear{state}};
  const Buffer like = module.buffer(state);
  return {Copy{state, module.add({like.name + "_initial", like.type, like.shape, Storage::Constant,
                                  std::move(initial)})}};
}

}  // namespace

std::vector<PortBuffer> add_ports(const Program& program, Module& module, Placement& placement,
                                  const std::set<std::string>& reset_elsewhere) {
  const Graph& graph = *program.top;
  std::map<std::string, BufferId> shared;
  for (const BufferId id : module.buffers_in(Storage::State)) shared.emplace(module.buffer(id).name, id);
  std::vector<PortBuffer> added;
  for (const std::vector<Port>* ports : {&graph.arguments, &graph.variables}) {
    for (const Port& port : *ports) {
      ensure(!is_param(port.kind), "params are constants before lowering");
      const Value& value = graph.value(port.value());
      const Storage storage = port.kind == Kind::Input    ? Storage::Input
                              : port.kind == Kind::Output ? Storage::Output
                                                          : Storage::State;
      const bool is_shared = storage == Storage::State && shared.contains(port.name);
      added.push_back({&port, is_shared ? shared.at(port.name)
                                        : module.add({port.name, value.type, value.shape, storage})});
    }
  }
  for (const auto& [port, buffer] : added) {
    if (port->incoming != kNone) placement.put(port->incoming, buffer);
    if (port->kind != Kind::State) continue;
    placement.aim(port->outgoing, buffer);
    if (shared.contains(port->name) || reset_elsewhere.contains(port->name)) continue;
    const Value& state = graph.value(port->incoming);
    module.reset.push_back(
        reset_of(module, buffer, initial_state(program, {port->name, port, state.type, state.shape})));
  }
  // State was aimed first: a value that is also an output can then be updated in place.
  for (const auto& [port, buffer] : added) {
    if (port->kind == Kind::Output) placement.aim(port->outgoing, buffer);
  }
  return added;
}

}  // namespace hdfg::loops
