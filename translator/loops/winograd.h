// 3 by 3 convolutions with fewer products, by Winograd's minimal filtering.
#pragma once

#include "translator/loops/nest.h"

namespace hdfg::loops {

/// Adds the nest if it has this form, and says whether it did.
bool lower_winograd(Builder& builder, const Nest& nest, Sharing sharing);

}  // namespace hdfg::loops
