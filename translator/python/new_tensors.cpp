#include "translator/python/new_tensors.h"

#include <algorithm>

#include "translator/python/draft.h"
#include "translator/python/ownership.h"

namespace hdfg::python {

bool NewTensors::Sources::is_new(ValueId id) const {
  const ValueId source = of_value[static_cast<size_t>(id)];
  return source != kNone &&
         std::ranges::find(function.arguments, source, &arrays::Port::incoming) == function.arguments.end();
}

ValueId NewTensors::source(arrays::FunctionId function, ValueId id) {
  Sources& found = sources(function);
  return found.is_new(id) ? found[id] : kNone;
}

NewTensors::Sources& NewTensors::sources(arrays::FunctionId function) {
  const arrays::Function& traced = module_.function(function);
  const auto [entry, is_first] = sources_.try_emplace(function, Sources{traced, {}});
  Sources& found = entry->second;
  if (!is_first) return found;
  found.of_value.assign(traced.values.size(), kNone);
  for (const arrays::Port& port : traced.arguments) {
    if (port.incoming != kNone) found[port.incoming] = port.incoming;
  }
  trace(traced.nodes, found);
  return found;
}

void NewTensors::trace(const std::vector<arrays::Node>& nodes, Sources& found) {
  for (const arrays::Node& node : nodes) {
    for (const ValueId output : node.outputs) found[output] = output;
    if (node.as<arrays::Loop>() != nullptr) {
      trace_loop(node, found);
    } else if (node.as<arrays::Call>() != nullptr) {
      trace_call(node, found);
    } else if (node.as<arrays::Branch>() != nullptr) {
      for (const arrays::Block* arm : arrays::blocks_of(node)) {
        trace(arm->nodes, found);
        for (size_t n = 0; n < node.outputs.size(); ++n) {
          if (!found.is_new(arm->results[n])) found[node.outputs[n]] = kNone;
        }
      }
    } else if (const auto* constant = node.as<Constant>()) {
      if (is_stored(constant->data)) found[node.outputs[0]] = kNone;
    } else if (node.is(arrays::Primitive::Broadcast) != nullptr) {
      found[node.outputs[0]] = kNone;  // Its elements share memory with each other.
    } else if (node.as<arrays::Operation>() != nullptr && may_share_operand(found.function, node)) {
      found[node.outputs[0]] = found[node.inputs[0]];
    }
  }
}

void NewTensors::trace_loop(const arrays::Node& node, Sources& found) {
  const arrays::Loop& loop = *node.as<arrays::Loop>();
  for (size_t n = 0; n < loop.carried.size(); ++n) {
    found[loop.carried[n]] = found.is_new(node.inputs[n]) ? found[node.inputs[n]] : kNone;
  }
  // What starts new is taken to stay so, until a pass shows otherwise.
  for (bool is_settled = false; !is_settled;) {
    is_settled = true;
    trace(loop.body.nodes, found);
    for (size_t n = 0; n < loop.carried.size(); ++n) {
      if (found[loop.carried[n]] == kNone || found.is_new(loop.body.results[n])) continue;
      found[loop.carried[n]] = kNone;
      is_settled = false;
    }
  }
  for (size_t n = 0; n < loop.carried.size(); ++n) {
    if (found[loop.carried[n]] == kNone) found[node.outputs[n]] = kNone;
  }
}

void NewTensors::trace_call(const arrays::Node& node, Sources& found) {
  Sources& inside = sources(node.as<arrays::Call>()->callee);
  std::map<ValueId, ValueId> outside = {{kNone, kNone}};
  auto input = node.inputs.begin();
  for (const arrays::Port& port : inside.function.arguments) {
    if (port.incoming != kNone) outside[port.incoming] = found[*input++];
  }
  auto output = node.outputs.begin();
  for (const arrays::Port& port : inside.function.arguments) {
    if (port.outgoing == kNone) continue;
    found[*output] = outside.emplace(inside[port.outgoing], *output).first->second;
    ++output;
  }
}

}  // namespace hdfg::python
