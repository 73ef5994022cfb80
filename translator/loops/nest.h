// One equation on buffers, and the choice of its loops.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "translator/loops/bounds.h"
#include "translator/loops/builder.h"

namespace hdfg::loops {

/// For each combination of `ranges`, in order: `target = value`, where `target` is a Read.
/// Where `value` reads the target's buffer, it sees what earlier combinations wrote.
struct Nest {
  std::vector<Range> ranges;
  Expr target;
  Expr value;
};

/// Whether loops may be shared among workers, or are inside loops that are.
enum class Sharing : uint8_t { Allowed, Taken };

/// Adds the checks and the loops of a nest. Combinations that write different elements must not read each
/// other's.
void lower_nest(Builder& builder, Nest nest, const FailureFor& failure_for, Sharing sharing);

/// Adds the loops of a nest that is normalised, has its checks, and writes each element once.
void schedule(Builder& builder, const Nest& nest, Sharing sharing);

/// About what the nest will cost.
[[nodiscard]] Work work_of(Builder& builder, const Nest& nest);

/// Loops whose passes are independent, with the leading ones shared among workers if `cycles` may pay for
/// that.
void shared_loops(Builder& builder, std::span<const Range> ranges, const Expr& cycles,
                  const Builder::Fill& fill);

/// Gives the indices of rectangular ranges their values at the `position`-th combination.
void bind_indices(Builder& builder, std::span<const Range> ranges, const Dim& position);

}  // namespace hdfg::loops
