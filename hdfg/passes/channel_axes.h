// Decides which tensors are better off with their channels innermost.
#pragma once

#include <map>
#include <set>

#include "hdfg/graph.h"

namespace hdfg {

/// Fewer channels than this do not fill a vector.
inline constexpr double kFewestChannels = 8;

struct ChannelAxes {
  /// The axis of each value that should come last. Values that share their memory have the same.
  std::map<ValueId, size_t> wanted;
  /// Those whose layout cannot change: ports, what calls take and give, and what shares memory with them.
  std::set<ValueId> pinned;
  std::set<ValueId> constants;
};

/// Follows the channels of each convolution with a window through the equations around it, and takes the
/// whole region if its convolutions gain more than transposing at its edges costs.
[[nodiscard]] ChannelAxes choose_channel_axes(const Graph& graph);

/// Whether moving `axis` to the end would move no element.
[[nodiscard]] bool is_innermost(const Shape& shape, size_t axis);

}  // namespace hdfg
