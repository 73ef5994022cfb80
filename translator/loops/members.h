// What the loops of each kind of group are made from.
#pragma once

#include <optional>
#include <vector>

#include "translator/loops/nest.h"

namespace hdfg::loops {

struct Member {
  Nest nest;
  FailureFor failure_for;
  bool is_inner;  ///< Nothing after the group reads its buffer.
};

[[nodiscard]] std::vector<Expr*> exprs_of(std::vector<Member>& members);
[[nodiscard]] Work work_of(Builder& builder, const std::vector<Member>& members);
/// Takes out the nest's ranges at these positions, and uses the indices of `shared` for them.
void take_out_ranges(Nest& nest, std::span<const size_t> positions, std::span<const Range> shared);

/// A range that starts at 0, in blocks.
struct Blocks {
  Range range;  ///< Of the blocks.
  Dim first;    ///< The values of one block.
  Dim end;
};
[[nodiscard]] Blocks blocks_of(Module& module, const Range& whole, int64_t size);

/// The part of an axis that a buffer holds. With no size it is one element, and the buffer loses the axis.
struct AxisPart {
  Dim origin;
  std::optional<Dim> size = {};
};
/// Makes a buffer hold just these parts of its axes, and all of the others.
void shrink(Module& module, BufferId buffer, std::span<const std::optional<AxisPart>> parts,
            std::vector<Member>& members);

}  // namespace hdfg::loops
