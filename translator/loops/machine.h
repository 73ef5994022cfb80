// What the lowering needs to know of a target.
#pragma once

#include <functional>
#include <set>

#include "hdfg/op.h"
#include "translator/loops/schedule.h"

namespace hdfg {
struct ComponentRule;
struct Graph;
}  // namespace hdfg

namespace hdfg::loops {

/// As it is made, it asks for plain scalar loops in the design's order.
struct Machine {
  /// Whether loops may be shared, reordered, vectorised and threaded.
  bool schedules = false;
  /// Whether an operation on this type can be done on vectors.
  std::function<bool(Op, DType)> has_vectors = {};
  /// Whether it can run a VectorReduce of this kind.
  std::function<bool(Reduction)> joins_lanes = {};
  /// Less work than this is never a Parallel.
  double least_shared_cycles = 8000;
  /// The rule for the callee of a call that is left in the graph.
  std::function<const ComponentRule&(const Graph&)> rule_of = {};
  std::set<Schedule> disabled = {};

  [[nodiscard]] bool allows(Schedule schedule) const { return schedules && !disabled.contains(schedule); }
};

}  // namespace hdfg::loops
