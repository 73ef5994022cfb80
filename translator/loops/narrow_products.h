// Sums that the float tile suits badly: of small integers, of a matrix and a vector, and of distances.
#pragma once

#include "translator/loops/nest.h"

namespace hdfg::loops {

/// Adds the nest if it has this form, and says whether it did.
bool lower_narrow_product(Builder& builder, const Nest& nest, Sharing sharing);

}  // namespace hdfg::loops
