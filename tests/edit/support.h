#pragma once

#include <doctest/doctest.h>

#include "frontends/yaml/modules.h"
#include "hdfg/fix_symbols.h"
#include "hdfg/interpret/interpreter.h"
#include "hdfg/store/store.h"
#include "tests/support/behaviour.h"
#include "tests/support/refusal.h"

namespace hdfg::testing {

using Texts = std::vector<std::string>;

/// With its sizes fixed and a value for each param.
inline Program runnable(const Program& program) {
  return with_made_up_params(fix_symbols(program, usual_sizes(program)));
}

inline const std::vector<NamedProgram>& runnable_samples() {
  static const std::vector<NamedProgram> samples = [] {
    std::vector<NamedProgram> all = sample_programs();
    for (NamedProgram& sample : all) sample.program = runnable(sample.program);
    return all;
  }();
  return samples;
}

/// Reading it back verifies it.
inline Program through_store(const Program& program) {
  return std::get<Program>(
      decode_stored(encode_program(program, StoredFormat::Binary), StoredFormat::Binary, "edited.hdfg"));
}

inline Texts arguments_of(const Program& program) {
  Texts names;
  for (const Port& port : program.top->arguments) names.push_back(port.name);
  return names;
}

/// `scope: component` for each instance.
inline Texts instances_of(const Program& program) {
  const Program flat = flatten(program);
  Texts names;
  for (InstanceId id = 1; id < std::ssize(flat.top->instances); ++id)
    names.push_back(scope_path(*flat.top, id) + ": " + flat.top->instance(id).signature->component);
  return names;
}

/// Of three runs, without the state.
inline Behaviour outputs_of(const Program& program) {
  Behaviour behaviour = behaviour_of(program);
  for (const Variable& variable : variables_of(*program.top)) {
    for (NamedTensors& step : behaviour) step.erase(variable.name);
  }
  return behaviour;
}

}  // namespace hdfg::testing
