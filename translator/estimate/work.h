// Counts the arithmetic and the memory traffic of parts of a flat graph.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "hdfg/graph.h"

namespace hdfg::report {

/// Of one run. Both sides of a branch count, and a loop whose bounds read data counts once.
struct Work {
  /// Each once for every combination of the indices that it depends on; a multiply-add is two. Casts,
  /// subscripts and conditions on indices are free.
  double operations = 0;
  /// What the part reads from outside itself, and writes for others; no element twice.
  double bytes = 0;

  [[nodiscard]] double intensity() const { return bytes == 0 ? 0 : operations / bytes; }
};

/// A tree of parts, where part 0 is the whole and `parents[n]` comes before `n`.
struct Parts {
  std::vector<int> parents;
  std::function<int(const Node&)> of;
};

/// The work of each part, with that of the parts inside it. `symbols` has a value for each of the graph's.
[[nodiscard]] std::vector<Work> work_of(const Graph& graph, const Parts& parts, const SymbolValues& symbols);

/// The same for the opened instances of a graph, by InstanceId.
[[nodiscard]] std::vector<Work> work_of_instances(const Graph& graph, const SymbolValues& symbols);

[[nodiscard]] double bytes_of(DType type, const Shape& shape, const SymbolValues& symbols);

}  // namespace hdfg::report
