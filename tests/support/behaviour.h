// What a program does on made-up values, so that two forms of it can be compared.
#pragma once

#include <string>
#include <vector>

#include "hdfg/flatten/flatten.h"
#include "hdfg/graph.h"

namespace hdfg::testing {

/// The outputs and the state after each of three runs. Values depend only on their names, types and shapes.
using Behaviour = std::vector<NamedTensors>;
[[nodiscard]] Behaviour behaviour_of(const Program& program);
/// What that runs on.
[[nodiscard]] SymbolValues usual_sizes(const Program& program);
[[nodiscard]] Program with_made_up_params(const Program& original);
[[nodiscard]] NamedTensors made_up_inputs(const Program& program, const std::string& seed);

/// Verifies `changed`, and checks that it behaves as `expected`, bit for bit but for the payloads of NaNs.
void check_behaves_as(const Program& changed, const Behaviour& expected);

/// The program written as a YAML design, and loaded again.
[[nodiscard]] Program through_yaml(const Program& program);

struct NamedProgram {
  std::string name;
  Program program;
};
/// The examples and the corner cases, with the sizes fixed that recursion and unrolling need.
[[nodiscard]] std::vector<NamedProgram> sample_programs();
/// `path` is relative to the project's root.
[[nodiscard]] Program load_sample(const std::string& path);
[[nodiscard]] Program program_of(const std::string& yaml);

[[nodiscard]] inline FlattenOptions keeping(const std::string& component) {
  return {.keep = [component](const Graph& callee) { return callee.signature().component == component; }};
}

/// The nodes of one kind, those in blocks too.
template <class T>
int count_nodes(const Program& program) {
  int count = 0;
  for_each_node(program.top->nodes, [&](const Node& node) { count += node.as<T>() != nullptr ? 1 : 0; });
  return count;
}

/// Compares `actual` with tests/golden/NAME. UPDATE_GOLDEN=1 rewrites the file; review the difference.
void check_golden(const std::string& name, const std::string& actual);

}  // namespace hdfg::testing
