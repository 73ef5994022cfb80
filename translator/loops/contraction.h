// Runs sums of products as matrix products, whatever their indices are called and however many they have.
#pragma once

#include "translator/loops/nest.h"

namespace hdfg::loops {

/// Adds the nest as a call of `rt::multiply`, with the rest of its value as the body, if it has that form and
/// is large enough. Says whether it did. The nest is as `schedule` takes it.
///
/// An index of the target that only one factor uses is a row or a column; those of the sum are the depth, and
/// the others a batch. A factor is read where it lies, a convolution's windows too; only one that is more
/// than a read is first copied.
bool lower_contraction(Builder& builder, const Nest& nest, Sharing sharing);

}  // namespace hdfg::loops
