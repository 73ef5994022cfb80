// Runs reductions over pairs of rows, such as `sum[d]((x[n, d] - c[k, d]) ** 2)`, on a register tile.
#pragma once

#include "translator/loops/nest.h"

namespace hdfg::loops {

/// Adds the nest if it has this form and is large enough, and says whether it did.
///
/// The term is any that runs on vectors, and is computed as written: no square is expanded. `k` runs along
/// the target, or is the index of a reduction around this one, such as `argmin`, which then follows each
/// block of rows. A plain product is taken only in the second case.
bool lower_distances(Builder& builder, const Nest& nest, Sharing sharing);

}  // namespace hdfg::loops
