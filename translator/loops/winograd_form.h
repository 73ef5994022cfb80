// Finds the 3 by 3 convolution in a sum of products, whatever the order of its ranges and of its tensors'
// axes.
#pragma once

#include <array>
#include <optional>

#include "translator/loops/product_form.h"

namespace hdfg::loops {

/// A range of results, and the range of three taps that slides along it.
struct SlidingAxis {
  Range results;
  Range taps;
};

/// `sum[taps, channels](input * weight)`, for each of groups, images, rows, columns and filters.
struct Convolution3x3 {
  Expr sum;
  Expr input;     ///< Uses no filter, and of each axis only the sum of its two indices.
  Expr weight;    ///< A read that is known at setup. Uses no image, row or column.
  Ranges groups;  ///< Both factors use them.
  Ranges images;
  std::array<SlidingAxis, 2> axes;
  Range channels;
  Range filters;
};

/// `sum` is one of `sums_in(nest)`.
[[nodiscard]] std::optional<Convolution3x3> convolution_3x3_of(const Module& module, const Nest& nest,
                                                               const Expr& sum);

/// A read that stands for zero unless each of two indices is inside its range.
struct BoxedRead {
  Expr read;
  std::array<Range, 2> box;
};

/// `value` in that form, with `whole` narrowed by the conditions around the read. Nothing if one of them says
/// anything else.
[[nodiscard]] std::optional<BoxedRead> as_boxed_read(const Expr& value, const std::array<Range, 2>& whole);

}  // namespace hdfg::loops
