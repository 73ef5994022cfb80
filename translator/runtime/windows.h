// Slides a window over an image whose channels lie side by side: depthwise convolutions and pools.
#pragma once

#include "translator/runtime/lanes.h"

namespace {
namespace rt {

/// How a window moves along a row, in columns. It reaches at most `Overhang` columns past either end.
template <int Width, int Stride, int Dilation, int Overhang>
struct Window {
  int64_t height;

  static constexpr int kWidth = Width;
  static constexpr int kStride = Stride;
  static constexpr int kDilation = Dilation;

  /// Whether one of the columns under `positions` neighbouring windows could be outside the image.
  static constexpr bool may_overhang(int column, int positions) {
    return column < Overhang || column + Overhang > (positions - 1) * Stride + (Width - 1) * Dilation;
  }
};

/// The rows of an image that one row of windows covers, counted from the corner of its first window.
/// Only rows [top, bottom) and columns [left, right) are in memory; `padding` stands for the rest.
template <class T>
struct ImageRows {
  const T* data;
  int64_t offset;
  int64_t row_stride;
  int64_t column_stride;
  int64_t top;
  int64_t bottom;
  int64_t left;
  int64_t right;
  T padding;
};

/// Weighs each element of a window, for each channel in its own way.
template <class T>
struct Taps {
  const T* data;
  int64_t row_stride;
  int64_t column_stride;

  template <class Lanes, class V>
  HDFG_INLINE V operator()(Lanes lanes, const V& total, const V& element, int64_t row, int column,
                           int64_t channel) const {
    return total + element * lanes.load(&data[row * row_stride + column * column_stride + channel]);
  }
};

// Defines a pool, which joins the elements of a window as they are.
#define HDFG_POOL(Name, joined)                                                                      \
  struct Name {                                                                                      \
    template <class Lanes, class V>                                                                  \
    HDFG_INLINE V operator()(Lanes, const V& total, const V& element, int64_t, int, int64_t) const { \
      return joined;                                                                                 \
    }                                                                                                \
  };
HDFG_POOL(SumPool, total + element)
HDFG_POOL(MaxPool, max(total, element))
HDFG_POOL(MinPool, min(total, element))
#undef HDFG_POOL

/// Takes `Positions` neighbouring windows at once, so that they share their loads.
template <int Positions, class Shape, class T, class Step, class Finish>
HDFG_INLINE void slide_over(int64_t position, int64_t channels, Shape window, const ImageRows<T>& rows,
                            T start, const Step& step, const Finish& finish) {
  const int64_t corner = position * Shape::kStride;
  for_lanes<T>(0, channels, [&](int64_t channel, auto lanes) HDFG_BODY {
    const auto padding = lanes.splat(rows.padding);
    decltype(lanes.splat(start)) totals[Positions];
    HDFG_UNROLL
    for (auto& total : totals) total = start;
    const auto add_row = [&](int64_t row, const auto& element_at) HDFG_BODY {
      HDFG_UNROLL
      for (int n = 0; n < Positions; ++n) {
        HDFG_UNROLL
        for (int tap = 0; tap < Shape::kWidth; ++tap) {
          const auto element = element_at(n * Shape::kStride + tap * Shape::kDilation);
          totals[n] = step(lanes, totals[n], element, row, tap, channel);
        }
      }
    };
    _Pragma("GCC unroll 1") for (int64_t row = 0; row < window.height; ++row) {
      if (row < rows.top || row >= rows.bottom) {
        add_row(row, [&](int) HDFG_BODY { return padding; });
        continue;
      }
      const int64_t offset = rows.offset + row * rows.row_stride + corner * rows.column_stride + channel;
      add_row(row, [&](int column) HDFG_BODY {
        const bool is_outside = Shape::may_overhang(column, Positions) &&
                                (corner + column < rows.left || corner + column >= rows.right);
        return is_outside ? padding : lanes.load(&rows.data[offset + column * rows.column_stride]);
      });
    }
    HDFG_UNROLL
    for (int n = 0; n < Positions; ++n) finish(position + n, channel, lanes, totals[n]);
  });
}

/// Calls `finish(position, channel, lanes, totals)` for the windows at positions [first, last) of one row.
/// Each total begins as `start`, and takes its window's elements row by row through `step`.
template <int Positions, class Shape, class T, class Step, class Finish>
HDFG_INLINE void slide(int64_t first, int64_t last, int64_t channels, Shape window, const ImageRows<T>& rows,
                       T start, const Step& step, const Finish& finish) {
  const int64_t rest = last - (last - first) % Positions;
  for (int64_t position = first; position < rest; position += Positions)
    slide_over<Positions>(position, channels, window, rows, start, step, finish);
  for (int64_t position = rest; position < last; ++position)
    slide_over<1>(position, channels, window, rows, start, step, finish);
}

}  // namespace rt
}  // namespace
