// Runs a product with constant weights without their blocks of zeros.
#pragma once

#include "translator/loops/nest.h"

namespace hdfg::loops {

/// Adds the nest so, if enough of its weights lie in such blocks to pay for it. Says whether it did. The
/// dense weights are then unused, and so are not stored.
bool lower_sparse_product(Builder& builder, const Nest& nest, Sharing sharing);

}  // namespace hdfg::loops
