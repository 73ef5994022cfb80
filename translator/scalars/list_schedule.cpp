#include "translator/scalars/list_schedule.h"

#include <algorithm>
#include <queue>

namespace hdfg::scalars {

using Role = Dataflow::Vertex::Role;

Dataflow dataflow_of(const ScalarGraph& graph) {
  Dataflow dataflow;
  for (const Cell& cell : graph.cells) {
    dataflow.vertices.push_back(
        cell.kind == Cell::Kind::Constant ? Dataflow::Vertex{Role::Constant, to_string(cell.value)}
        : cell.kind == Cell::Kind::Leaf
            ? Dataflow::Vertex{Role::Input, name_of(graph, cell)}
            : Dataflow::Vertex{Role::Operation, std::string(operation_of(cell)), cell.operands});
  }
  for (const ScalarPort& port : graph.ports) {
    for (size_t n = 0; n < port.outgoing.size(); ++n) {
      const int state = port.kind == Kind::State ? port.incoming[n] : kNone;
      if (state != kNone) dataflow.vertices[static_cast<size_t>(state)].role = Role::State;
      dataflow.results.push_back(
          {element_name(port.name, port.type, port.shape, static_cast<int64_t>(n)), port.outgoing[n], state});
    }
  }
  return dataflow;
}

std::vector<int> heights_in(const Dataflow& dataflow) {
  std::vector<int> heights(dataflow.vertices.size());
  for (size_t n = heights.size(); n-- > 0;) {
    heights[n] += dataflow.vertices[n].role == Role::Operation ? 1 : 0;
    for (const int operand : dataflow.vertices[n].operands)
      heights[static_cast<size_t>(operand)] = std::max(heights[static_cast<size_t>(operand)], heights[n]);
  }
  return heights;
}

int list_schedule(Dataflow& dataflow, std::optional<int64_t> elements) {
  const std::vector<int> heights = heights_in(dataflow);
  std::vector<std::vector<size_t>> readers(heights.size());
  std::vector<size_t> missing(heights.size());
  std::vector<size_t> running;
  for (size_t n = 0; n < heights.size(); ++n) {
    missing[n] = dataflow.vertices[n].operands.size();
    for (const int operand : dataflow.vertices[n].operands)
      readers[static_cast<size_t>(operand)].push_back(n);
    if (missing[n] == 0) running.push_back(n);
  }
  std::priority_queue<std::pair<int, int64_t>> ready;
  int cycle = 0;
  for (; !running.empty(); ++cycle) {
    for (const size_t done : running) {
      dataflow.vertices[done].stage = cycle;
      for (const size_t reader : readers[done]) {
        if (--missing[reader] == 0) ready.emplace(heights[reader], -static_cast<int64_t>(reader));
      }
    }
    for (running.clear(); !ready.empty() && std::ssize(running) < elements.value_or(INT64_MAX); ready.pop())
      running.push_back(static_cast<size_t>(-ready.top().second));
  }
  return cycle;
}

}  // namespace hdfg::scalars
