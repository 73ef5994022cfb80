// Products of a few rows and a matrix. Each reads the matrix once, in the order in which it lies in memory.
//
// They set `Rows` rows of `sums`, whose stride is a multiple of kStreamColumns. The rows of `left` are
// contiguous.
#pragma once

#include "translator/runtime/lanes.h"

namespace {
namespace rt {

inline constexpr int kStreamColumns = 32;

/// Lays a matrix out as panels of kStreamColumns, each row after row, with zeros past `columns`.
template <class T>
HDFG_KERNEL void pack_stream(T* panels, const T* right, int64_t depth_stride, int64_t column_stride,
                             int64_t depth, int64_t columns) {
  for (int64_t first = 0; first < columns; first += kStreamColumns) {
    for (int64_t k = 0; k < depth; ++k) {
      for (int64_t j = first; j < first + kStreamColumns; ++j)
        *panels++ = j < columns ? right[k * depth_stride + j * column_stride] : T(0);
    }
  }
}

/// Adds to the sums of kStreamColumns, or sets them, with as many at once as the registers hold.
template <int Rows, class T>
HDFG_INLINE void stream_columns(T* sums, int64_t sums_stride, bool adds, const T* left, int64_t row_stride,
                                const T* right, int64_t depth_stride, int64_t depth) {
  using V = Native<T>;
  constexpr int kAll = kStreamColumns / kLanes<T>;
  constexpr int kRoom = (kVectorRegisters - 4) / Rows;
  constexpr int kFitting = kRoom >= 8 ? 8 : kRoom >= 4 ? 4 : 2;
  constexpr int kVectors = kAll < kFitting ? kAll : kFitting;
  for (int j = 0; j < kStreamColumns; j += kVectors * kLanes<T>) {
    V sum[Rows][kVectors];
    HDFG_UNROLL
    for (int i = 0; i < Rows; ++i) {
      HDFG_UNROLL
      for (int n = 0; n < kVectors; ++n)
        sum[i][n] = adds ? native::load<V>(sums + i * sums_stride + j + n * kLanes<T>) : V{};
    }
    for (int64_t k = 0; k < depth; ++k) {
      HDFG_UNROLL
      for (int n = 0; n < kVectors; ++n) {
        const V factors = native::load<V>(right + k * depth_stride + j + n * kLanes<T>);
        HDFG_UNROLL
        for (int i = 0; i < Rows; ++i) sum[i][n] += left[i * row_stride + k] * factors;
      }
    }
    HDFG_UNROLL
    for (int i = 0; i < Rows; ++i) {
      HDFG_UNROLL
      for (int n = 0; n < kVectors; ++n) native::store(sums + i * sums_stride + j + n * kLanes<T>, sum[i][n]);
    }
  }
}

/// For what `pack_stream` made.
template <int Rows, class T>
HDFG_KERNEL void multiply_stream(T* sums, int64_t sums_stride, const T* left, int64_t row_stride,
                                 const T* panels, int64_t columns, int64_t depth) {
  for (int64_t j = 0; j < columns; j += kStreamColumns)
    stream_columns<Rows>(sums + j, sums_stride, false, left, row_stride, panels + j * depth, kStreamColumns,
                         depth);
}

/// For a matrix whose rows are contiguous.
template <int Rows, class T>
HDFG_KERNEL void multiply_along_columns(T* sums, int64_t sums_stride, const T* left, int64_t row_stride,
                                        const T* right, int64_t depth_stride, int64_t columns,
                                        int64_t depth) {
  // No more streams than a cache has ways.
  constexpr int64_t kStreams = 8;
  const int64_t whole = columns / kStreamColumns * kStreamColumns;
  for (int64_t k = 0; k == 0 || k < depth; k += kStreams) {
    const int64_t count = min(kStreams, depth - k);
    for (int64_t j = 0; j < whole; j += kStreamColumns)
      stream_columns<Rows>(sums + j, sums_stride, k > 0, left + k, row_stride, right + k * depth_stride + j,
                           depth_stride, count);
    for_lanes<T>(whole, columns, [=](int64_t j, auto lanes) HDFG_BODY {
      for (int i = 0; i < Rows; ++i) {
        auto sum = k > 0 ? lanes.load(sums + i * sums_stride + j) : lanes.splat(T(0));
        for (int64_t n = k; n < k + count; ++n)
          sum += left[i * row_stride + n] * lanes.load(right + n * depth_stride + j);
        lanes.store(sums + i * sums_stride + j, sum);
      }
    });
  }
}

/// For a matrix whose columns are contiguous.
template <int Rows, class T>
HDFG_KERNEL void multiply_along_depth(T* sums, int64_t sums_stride, const T* left, int64_t row_stride,
                                      const T* right, int64_t column_stride, int64_t columns, int64_t depth) {
  using V = Native<T>;
  constexpr int kColumns = Rows == 1 ? 8 : 4 * Rows + 4 <= kVectorRegisters ? 4 : 2;
  for (int64_t j = 0; j < columns; j += kColumns) {
    const T* column[kColumns];
    HDFG_UNROLL
    for (int n = 0; n < kColumns; ++n) column[n] = right + min(j + n, columns - 1) * column_stride;
    V sum[Rows][kColumns] = {};
    for_lanes<T>(0, depth, [&](int64_t k, auto lanes) HDFG_BODY {
      HDFG_UNROLL
      for (int n = 0; n < kColumns; ++n) {
        const V factors = lanes.load(column[n] + k).part[0];
        HDFG_UNROLL
        for (int i = 0; i < Rows; ++i) sum[i][n] += lanes.load(left + i * row_stride + k).part[0] * factors;
      }
    });
    HDFG_UNROLL
    for (int i = 0; i < Rows; ++i) {
      HDFG_UNROLL
      for (int n = 0; n < kColumns; ++n)
        sums[i * sums_stride + j + n] = join_lanes(sum[i][n], [](auto a, auto b) HDFG_BODY { return a + b; });
    }
  }
}

}  // namespace rt
}  // namespace
