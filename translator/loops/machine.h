// What the lowering needs to know of a target.
#pragma once

#include <functional>
#include <set>

#include "translator/loops/ir.h"

namespace hdfg {
struct ComponentRule;
}  // namespace hdfg

namespace hdfg::loops {

class Device;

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
  /// Makes the kernels, in the place of the CPU's schedules.
  const Device* device = nullptr;
  /// Whether a call moves a tensor between processes, and its statements. Setup runs those on a constant.
  std::function<bool(const Graph& callee)> is_transfer = {};
  std::function<Body(Module&, const Graph& callee, BufferId from, BufferId to)> transfer = {};
  /// The results of equations whose subscripts are known to be inside their axes, by a proof made earlier.
  std::set<ValueId> proven = {};
  /// The states that Module::reset leaves to the target.
  std::set<std::string> reset_elsewhere = {};

  [[nodiscard]] bool allows(Schedule schedule) const { return schedules && !disabled.contains(schedule); }
};

}  // namespace hdfg::loops
