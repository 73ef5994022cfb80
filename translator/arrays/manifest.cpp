#include "translator/arrays/manifest.h"

#include "translator/target/manifest.h"

namespace hdfg::arrays {

std::string manifest(const Module& module, const std::string& name, const std::string& target,
                     const std::string& weights) {
  Manifest manifest{.name = name, .target = target, .dims = module.symbols, .weights = weights};
  const Function& top = module.function(module.top);
  for (const Port& port : top.arguments) {
    const bool is_input = port.kind == Kind::Input;
    const Value& value = top.value(is_input ? port.incoming : port.outgoing);
    (is_input ? manifest.inputs : manifest.outputs).push_back({port.name, value.type, value.shape});
  }
  for (const ModuleVariable& variable : variables_of(module)) {
    if (variable.kind != Kind::State) continue;
    const Tensor& initial = module.values.at(variable.name);
    manifest.state.push_back(
        {variable.name, initial.type(), {initial.shape().begin(), initial.shape().end()}});
  }
  return to_json(manifest);
}

}  // namespace hdfg::arrays
