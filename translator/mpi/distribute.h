// From a flat program to the one program that every rank runs on its own blocks.
#pragma once

#include "translator/mpi/axis_classes.h"
#include "translator/mpi/pins.h"

namespace hdfg::mpi {

struct Distributed {
  /// Its symbols are the design's, then those of `blocks`. Each transfer is a call.
  Program local;
  Blocks blocks;
  std::vector<Transfer> transfers = {};
  std::map<const Graph*, size_t> transfer_of = {};  ///< By callee.
  std::map<std::string, Layout> ports = {};         ///< Inputs, outputs and state.
  std::set<ValueId> proven = {};                    ///< As in loops::Machine.
  /// The equations that every rank computes whole, with the reason. Those of one element are left out.
  std::vector<Remark> replicated = {};
};

/// Takes a program whose params are constants. Its tensors follow `pins`, and else their classes.
[[nodiscard]] Distributed distribute(const Program& program, const Grid& grid, const Pins& pins,
                                     const AxisClasses& classes, const ClassPlacement& placement);

/// The same, with the classes placed as the pinned tensors are, or with no pins in the way that is estimated
/// fastest.
[[nodiscard]] Distributed distribute(const Program& program, const Grid& grid, const Pins& pins);

}  // namespace hdfg::mpi
