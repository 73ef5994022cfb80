// One function as a draft: how it makes and reads its variables, checks its inputs, and gives its results.
#pragma once

#include "translator/python/draft.h"

namespace hdfg::python {

/// Its callees must be in `context.callees`. Throws Error for control flow that the dialect lacks.
[[nodiscard]] Draft draft_function(Context& context, arrays::FunctionId id);

}  // namespace hdfg::python
