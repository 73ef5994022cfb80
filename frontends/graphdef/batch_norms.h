// Finds the batch normalisations that Keras writes out as arithmetic.
#pragma once

#include "frontends/model/model.h"

namespace hdfg::importing::graphdef {

/// Replaces the last of the seven operations of `tf.nn.batch_normalization` by a FusedBatchNorm, where the
/// statistics are constant vectors. The layer is then one line, its weights have their names, and a framework
/// gets its own operator. The other six stay, for whatever else reads them.
void fuse_batch_norms(Model& model);

}  // namespace hdfg::importing::graphdef
