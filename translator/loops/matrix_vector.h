// Runs the product of a few rows and a matrix, whose speed is that at which the matrix can be read.
#pragma once

#include "translator/loops/nest.h"

namespace hdfg::loops {

/// Whether `sum`, one of `sums_in(nest)`, is such a product of floats, and large enough. The few may be the
/// target's rows or its columns, and may be any expression, such as the windows of a short convolution.
[[nodiscard]] bool is_matrix_vector(Builder& builder, const Nest& nest, const Expr& sum);

/// Workers share the matrix, so that each finds its part in its own cache in the next run.
void add_matrix_vector(Builder& builder, const Nest& nest, const Expr& sum, Sharing sharing);

}  // namespace hdfg::loops
