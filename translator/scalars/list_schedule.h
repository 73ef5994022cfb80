// Runs a graph of operations on some processing elements, each of which does any one in a cycle.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "translator/scalars/graph.h"

namespace hdfg::scalars {

/// What the schedule, the report and the picture need of a scalar graph, a TABLA graph or a circuit.
struct Dataflow {
  struct Vertex {
    enum class Role : uint8_t { Constant, Input, State, Operation };
    Role role;
    std::string label;  ///< An operation, a leaf's name or a number.
    std::vector<int> operands = {};
    int stage = 0;
  };
  /// An element of an output, or the next value of the state `feeds`.
  struct Result {
    std::string name;
    int vertex;
    int feeds = kNone;
  };
  std::vector<Vertex> vertices;  ///< Each comes after its operands.
  std::vector<Result> results;
};

[[nodiscard]] Dataflow dataflow_of(const ScalarGraph& graph);

/// For each vertex, the most operations on a way from it to a result, its own included.
[[nodiscard]] std::vector<int> heights_in(const Dataflow& dataflow);

/// Sets each vertex's stage to its cycle. The leaves take cycle 0, and of the operations that are ready,
/// those furthest from the results go first. Gives the number of cycles.
int list_schedule(Dataflow& dataflow, std::optional<int64_t> elements);

}  // namespace hdfg::scalars
