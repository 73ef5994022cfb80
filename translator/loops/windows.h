// Schedule::Windows: depthwise convolutions and pools, with vectors across the channels.
#pragma once

#include "translator/loops/nest.h"

namespace hdfg::loops {

/// Adds the nest's loops if its one reduction slides a window of one or two axes over an image, whose
/// channels are the last range and lie side by side. The image may stand under the guard of its padding.
/// Says whether it did.
[[nodiscard]] bool lower_windows(Builder& builder, const Nest& given, Sharing sharing);

}  // namespace hdfg::loops
