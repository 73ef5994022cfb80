// Leaves the schedule fewer forms of expression to know.
#pragma once

#include "hdfg/facts.h"
#include "translator/loops/ir.h"

namespace hdfg::loops {

/// Gives the indices of each reduction fresh names.
[[nodiscard]] Expr with_fresh_indices(Module& module, const Expr& root);

/// A Pick becomes Selects, a mean a sum, a small power products, and a filter a Select where that is exact.
/// Reductions lose their ranges of one value. `root` already has its checks.
[[nodiscard]] Expr normalized(const Expr& root, const Facts& facts);

/// Takes out the ranges that have one value, and puts that value into the later ranges and into `exprs`.
void drop_unit_ranges(std::vector<Range>& ranges, std::span<Expr* const> exprs);

/// Whether one of them is known to be empty, and reading the bounds before it cannot fail.
[[nodiscard]] bool has_empty_range(std::span<const Range> ranges);

}  // namespace hdfg::loops
