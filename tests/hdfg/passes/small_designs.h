// Small designs for the tests of the passes, and what becomes of them.
#pragma once

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "hdfg/passes/passes.h"
#include "hdfg/print/equation.h"
#include "hdfg/verify.h"
#include "tests/support/behaviour.h"

namespace hdfg::small_designs {

using testing::count_nodes;
using Words = std::vector<std::string>;

inline Program flat_program(const Words& args, const Words& body, const Words& locals = {}) {
  std::string text = "import: [array, nn]\ncomponents:\n  main:\n";
  for (const auto& [key, items] :
       {std::pair("args", args), std::pair("locals", locals), std::pair("body", body)}) {
    if (!items.empty()) text += fmt::format("    {}:\n", key);
    for (const std::string& item : items) text += fmt::format("      - {}\n", item);
  }
  return flatten(testing::program_of(text));
}

/// Runs the pass, and checks that the results stay the same to the bit.
inline Program after(Program (*pass)(const Program&), const Program& program) {
  Program changed = pass(program);
  testing::check_behaves_as(changed, testing::behaviour_of(program));
  return changed;
}

inline std::string last_equation(const Program& program) {
  return equation_text(*program.top, program.top->nodes.back());
}

/// Gives each param that has no default values from 0.5 to 1.5, or small integers, and makes it a constant.
inline Program with_weights(Program program) {
  int64_t state = 1;
  for (const Variable& variable : variables_of(*program.top)) {
    if (!is_param(variable.port->kind) || !std::holds_alternative<std::monostate>(variable.port->initial))
      continue;
    Tensor data(variable.type, *constant_sizes(variable.shape));
    for (int64_t offset = 0; offset < data.size(); ++offset) {
      state = state * 75 % 65537;
      data.set(offset, real_scalar(is_float(variable.type) ? 0.5 + static_cast<double>(state) / 65537
                                                           : static_cast<double>(state % 7)));
    }
    program.values.emplace(variable.name, data);
  }
  return params_to_constants(program);
}

/// Runs the passes that keep each tensor's axes as the design has them.
inline Program simplified_graph(Program program) {
  for (const Pass& pass : all_passes()) {
    if (pass.name == "channels-last") break;
    program = pass.run(program);
    verify(program);
  }
  return program;
}

/// For passes that change rounding.
inline void check_nearly_as(const Program& changed, const Program& original) {
  verify(changed);
  const NamedTensors actual = testing::behaviour_of(changed).front();
  const NamedTensors wanted = testing::behaviour_of(original).front();
  for (const auto& entry : wanted) {
    for (int64_t offset = 0; offset < entry.second.size(); ++offset) {
      const Scalar got = actual.at(entry.first).at(offset);
      const Scalar want = entry.second.at(offset);
      if (got != want) REQUIRE(got.real == doctest::Approx(want.real).epsilon(1e-5));
    }
  }
}

/// How many equations hold the operation.
inline int count_equations_with(const Program& program, Op op) {
  int count = 0;
  for_each_node(program.top->nodes, [&](const Node& node) {
    count += node.as<Equation>() != nullptr && contains(node.as<Equation>()->value, op) ? 1 : 0;
  });
  return count;
}

}  // namespace hdfg::small_designs
