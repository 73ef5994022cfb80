// The ways to run equations that are faster than plain loops.
#pragma once

#include <cstdint>

namespace hdfg::loops {

/// Each is a pass of `hdfg-translate --list-passes`, and can be turned off alone.
enum class Schedule : uint8_t {
  Rows,
  Attention,
  Siblings,
  Stencils,
  Products,
  IntegerProducts,
  MatrixVector,
  Distances,
  Winograd,
  Windows,
  InPlace,
  SparseProducts,
};

}  // namespace hdfg::loops
