// What the language defines and a primitive leaves open: division by zero, long shifts, saturating casts.
#pragma once

#include "translator/arrays/builder.h"

namespace hdfg::arrays {

/// `op` with the language's meaning for every operand. Where the second is a constant that needs no guard,
/// it is the bare primitive.
[[nodiscard]] ValueId apply_guarded(Builder& builder, Op op, const Values& operands);

/// The language's cast.
[[nodiscard]] ValueId cast_guarded(Builder& builder, DType type, ValueId x);

}  // namespace hdfg::arrays
