// Equations on whole tensors that have axes of size 1.
#pragma once

#include <optional>

#include "translator/arrays/builder.h"

namespace hdfg::arrays {

/// An elementwise equation or a transposition, on its inputs as they are; nothing for any other equation.
/// An axis of size 1 is subscripted by 0, so the general lowering would drop it and then add it again.
[[nodiscard]] std::optional<ValueId> lower_on_whole_tensors(Builder& builder, const Values& inputs,
                                                            const Equation& equation, const Shape& shape);

}  // namespace hdfg::arrays
