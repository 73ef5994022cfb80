// Bounds checks. They are written into an expression once, with all that is known of it; the schedule can
// then rearrange it freely, and needs a proof only to compute something that the design would have skipped.
#pragma once

#include <functional>
#include <span>

#include "hdfg/facts.h"
#include "translator/loops/ir.h"

namespace hdfg::loops {

/// Until it becomes a Require, a check is a Read of a negative slot. Its arguments are a subscript, which is
/// also its value, and the size that this must be below.
[[nodiscard]] inline bool is_check(const Expr& expr) { return expr->op == Op::Read && expr->slot < 0; }
[[nodiscard]] inline int failure_of(const Expr& check) { return -1 - check->slot; }
[[nodiscard]] bool has_checks(const Expr& root);
/// `0 <= subscript and subscript < size`
[[nodiscard]] Expr is_within(const Expr& subscript, const Expr& size);

/// Gives the failure for a bad subscript of a buffer, or of a list where that is kNone. It gives kNone
/// where the subscript needs no check.
using FailureFor = std::function<int(BufferId)>;

/// Puts a check around each subscript that `facts` cannot show to be inside its axis.
[[nodiscard]] Expr with_checks(const Module& module, const Expr& root, const Facts& facts,
                               const FailureFor& failure_for);

/// Takes out of `exprs` the checks that every combination of `ranges` makes on a linear subscript, and gives
/// statements that test only its two extremes.
[[nodiscard]] Body hoist_checks(std::span<const Range> ranges, std::span<Expr* const> exprs,
                                const Facts& facts);

/// Whether `root` can be computed wherever `facts` holds, with no failure and no read outside a buffer.
[[nodiscard]] bool is_safe(const Module& module, const Expr& root, const Facts& facts);

}  // namespace hdfg::loops
