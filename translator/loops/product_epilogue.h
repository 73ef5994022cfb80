// The rest of a nest's value, as the body that a matrix product calls on its finished sums.
#pragma once

#include "translator/loops/product_form.h"

namespace hdfg::loops {

/// A call of the product that suits the epilogue, with its body and no arguments yet. A light epilogue of a
/// shallow product runs on the tile's registers; any other on a few stored rows. Requires `epilogue_of`.
[[nodiscard]] Routine multiply_with_epilogue(Builder& builder, const Nest& nest, const Contraction& product);

}  // namespace hdfg::loops
