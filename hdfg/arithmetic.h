// What each operation computes. Constant folding and the interpreter both end here.
#pragma once

#include <cstdint>
#include <span>

#include "hdfg/dim.h"
#include "hdfg/op.h"
#include "hdfg/scalar.h"

namespace hdfg {

/// `op` on operands of one type, which is of a family that it takes. Never traps: integers wrap, and division
/// by zero gives 0. Floats are computed in `double` and rounded to their type.
[[nodiscard]] Scalar evaluate(Op op, std::span<const Scalar> operands);

/// The same for `bool` and integer operands, held as in Scalar::integer. A unary `op` ignores `b`.
[[nodiscard]] int64_t evaluate_integer(Op op, DType type, int64_t a, int64_t b);

/// The same for float operands, before rounding. A test gives 0 or 1. Not for Op::Complex.
[[nodiscard]] double evaluate_real(Op op, double a, double b);

/// The operation of an atom that is no name.
[[nodiscard]] Op op_of(Atom::Kind kind);

/// What a reduction of `type` terms gives over nothing.
[[nodiscard]] Scalar identity(Reduction reduction, DType type);

}  // namespace hdfg
