// The loops of equations that run row by row together.
#pragma once

#include <vector>

#include "translator/loops/nest.h"

namespace hdfg::loops {

struct RowMember {
  Nest nest;  ///< Its ranges start with the shared ones.
  FailureFor failure_for;
  bool is_inner;  ///< Only later members read it, so its buffer has just the axes after the shared ones.
};

/// Adds one loop over `shared`, in which each member computes its part of a row, or of a few short rows.
void lower_rows(Builder& builder, std::vector<Range> shared, std::vector<RowMember> members);

}  // namespace hdfg::loops
