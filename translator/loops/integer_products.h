// Runs sums of products of 8-bit and 16-bit integers on the CPU's dot-product instructions.
#pragma once

#include "translator/loops/nest.h"

namespace hdfg::loops {

/// Whether `sum`, one of `sums_in(nest)`, is such a product, and large enough.
///
/// A factor is any expression whose values span at most 16 bits, plus or minus a zero point that does not
/// change along the depth. Zero points are multiplied out, which wrapping keeps exact.
[[nodiscard]] bool is_integer_product(Builder& builder, const Nest& nest, const Expr& sum);

void add_integer_product(Builder& builder, const Nest& nest, const Expr& sum, Sharing sharing);

}  // namespace hdfg::loops
