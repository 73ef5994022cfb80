// Recognises convolutions of any rank and layout by the structure of their equations.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "hdfg/graph.h"

namespace hdfg {

/// A sum of products of an image and a filter, which is the same at each position of the image.
struct Convolution {
  Expr sum;
  Expr image;  ///< A Read, as is `filter`. Their factors may also convert them, or subtract from them.
  Expr filter;
  Range channel;                     ///< That of the equation's ranges which runs over the filters.
  std::optional<size_t> image_axis;  ///< Of its channels, unless it has just one.
  bool has_window;                   ///< A 1x1 convolution has none.
  bool is_depthwise;
};

/// The first in an equation's value. Where either factor could be the filter, one of `constants` is.
[[nodiscard]] std::optional<Convolution> find_convolution(const Node& node,
                                                          const std::set<ValueId>& constants);

/// Whether a subscript of `access` slides: it uses both an index of `positions` and one of `window`.
[[nodiscard]] bool has_sliding_subscript(const Expr& access, std::span<const Range> positions,
                                         std::span<const Range> window);

/// The last axis of an access whose subscript uses `index`.
[[nodiscard]] std::optional<size_t> axis_along(std::span<const Expr> subscripts, const std::string& index);

/// A size with a middling value for each symbol, to weigh costs by.
[[nodiscard]] double middling_size(const Dim& size);

}  // namespace hdfg
