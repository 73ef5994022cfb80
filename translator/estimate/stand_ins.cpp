#include "translator/estimate/stand_ins.h"

#include "hdfg/passes/given_values.h"
#include "translator/estimate/random_tensors.h"
#include "translator/estimate/work.h"

namespace hdfg::report {

std::vector<Variable> params_without_values(const Program& program) {
  std::vector<Variable> variables = variables_of(*program.top);
  std::erase_if(variables, [&](const Variable& variable) {
    return !is_param(variable.port->kind) ||
           !std::holds_alternative<std::monostate>(variable.port->initial) ||
           program.values.contains(variable.name);
  });
  return variables;
}

Program with_stand_ins(Program program) {
  constexpr int64_t kMostGibibytes = 2;
  const std::vector<Variable> missing = params_without_values(program);
  double bytes = 0;
  for (const Variable& variable : missing) {
    if (!constant_sizes(variable.shape)) {
      throw Error(variable.port->at, "the size of param '{}' is open; give --dim {}=SIZE", variable.name,
                  *symbols_of(variable).begin());
    }
    bytes += bytes_of(variable.type, variable.shape, {});
  }
  if (bytes > static_cast<double>(kMostGibibytes << 30))
    throw Error({}, "more than {} GiB of params have no value; give them with --params", kMostGibibytes);
  if (missing.empty()) return program;
  // Zeros would not do: the passes would find them all equal, and fold them away.
  const RandomTensors random(program, 0);
  for (const Variable& variable : missing)
    program.values.emplace(variable.name,
                           random.param(variable.name, variable.type, *constant_sizes(variable.shape)));
  return program;
}

}  // namespace hdfg::report
