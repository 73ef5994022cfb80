// Rearranges an imported model's weights at translation, into the layout of the operators that read them.
#pragma once

#include "translator/arrays/ir.h"

namespace hdfg::arrays {

/// Where adapters only slice, reorder or reshape a weight, the results become the variables and it goes. Each
/// has a new name, so that no name stands for two layouts. A weight that is also read as it is stays, so that
/// it is trained as one. Requires Module::values.
void fold_adapted_weights(Module& module);

}  // namespace hdfg::arrays
