// Products with a constant matrix whose blocks of zeros are left out.
#pragma once

#include "translator/runtime/lanes.h"

namespace {
namespace rt {

/// The matrix is cut into panels of `Width` columns, and each keeps only its rows that are not all zero.
template <class T>
struct SparsePanels {
  const T* weights;       ///< `Width` for each kept row.
  const int32_t* steps;   ///< Where in the depth each kept row is.
  const int32_t* starts;  ///< The first kept row of each panel, and the end of the last.
};

/// A stride of the left operand that is known lets all its rows share one address; 0 stands for any other.
template <class T, int Width, int64_t RowStride, int64_t DepthStride>
class SparseProduct {
 public:
  /// Sets `rows` of `sums`, in whole panels.
  HDFG_KERNEL static void multiply(T* sums, int64_t sums_stride, const T* left, int64_t row_stride,
                                   int64_t depth_stride, SparsePanels<T> right, int64_t rows, int64_t columns,
                                   int64_t depth) {
    Operands all{sums, sums_stride, left, row_stride, depth_stride, right, columns};
    int64_t i = 0;
    for (; i + kRows <= rows; i += kRows) strip<kRows, 1>(all, i);
    for (; i + 4 <= rows; i += 4) strip<4, 1>(all, i);
    for (; i < rows; ++i) strip<1, 4>(all, i);
    for (i = 0; i < rows; ++i) {
      if (!is_finite(left + i * row_stride, depth_stride, depth)) add_zeros(all, i, depth);
    }
  }

 private:
  static constexpr int kWidth = Width < kLanes<T> ? Width : kLanes<T>;
  static constexpr int kParts = Width > kWidth ? 2 : 1;
  static constexpr int kRows = kParts == 1 || kVectorRegisters == 32 ? 8 : 6;
  using V = Native<T, kWidth>;

  struct Operands {
    T* sums;
    int64_t sums_stride;
    const T* left;
    int64_t row_stride;
    int64_t depth_stride;
    SparsePanels<T> right;
    int64_t columns;
  };

  /// One row has too few sums to keep the CPU busy, so it takes `Ways` kept rows at a time.
  template <int Rows, int Ways>
  HDFG_KERNEL static void strip(const Operands& shared, int64_t top) {
    const Operands all = shared;  // Which the stores below cannot then change.
    const int64_t row_stride = RowStride != 0 ? RowStride : all.row_stride;
    const int64_t depth_stride = DepthStride != 0 ? DepthStride : all.depth_stride;
    const T* const left = all.left + top * row_stride;
    for (int64_t j = 0; j < all.columns; j += kParts * kWidth) {
      V sum[Ways][Rows][kParts] = {};
      const auto add = [&](int way, int64_t kept) HDFG_BODY {
        const T* factors = left + all.right.steps[kept] * depth_stride;
        __asm__("" : "+r"(factors));  // Or each row gets an address of its own.
        V weights[kParts];
        HDFG_UNROLL
        for (int n = 0; n < kParts; ++n)
          weights[n] = native::load<V>(all.right.weights + kept * Width + j % Width + n * kWidth);
        HDFG_UNROLL
        for (int i = 0; i < Rows; ++i) {
          HDFG_UNROLL
          for (int n = 0; n < kParts; ++n) sum[way][i][n] += factors[i * row_stride] * weights[n];
        }
      };
      int64_t kept = all.right.starts[j / Width];
      const int64_t end = all.right.starts[j / Width + 1];
      for (; kept + Ways <= end; kept += Ways) {
        HDFG_UNROLL
        for (int way = 0; way < Ways; ++way) add(way, kept + way);
      }
      for (; Ways > 1 && kept < end; ++kept) add(0, kept);
      T* const to = all.sums + top * all.sums_stride + j;
      HDFG_UNROLL
      for (int i = 0; i < Rows; ++i) {
        HDFG_UNROLL
        for (int n = 0; n < kParts; ++n) {
          HDFG_UNROLL
          for (int way = 1; way < Ways; ++way) sum[0][i][n] += sum[way][i][n];
          native::store(to + i * all.sums_stride + n * kWidth, sum[0][i][n]);
        }
      }
    }
  }

  /// It may also say no where a sum of large elements overflows.
  static HDFG_INLINE bool is_finite(const T* row, int64_t stride, int64_t depth) {
    constexpr int kSums = 4;
    Native<T> sums[kSums] = {};
    int64_t k = 0;
    for (; stride == 1 && k + kSums * kLanes<T> <= depth; k += kSums * kLanes<T>) {
      HDFG_UNROLL
      for (int n = 0; n < kSums; ++n) sums[n] += native::load<Native<T>>(row + k + n * kLanes<T>);
    }
    T sum =
        join_lanes(sums[0] + sums[1] + (sums[2] + sums[3]), [](auto a, auto b) HDFG_BODY { return a + b; });
    for (; k < depth; ++k) sum += row[k * stride];
    return sum * 0 == 0;
  }

  /// Zero times an infinity or NaN is NaN, also where the zero is left out.
  static void add_zeros(const Operands& all, int64_t row, int64_t depth) {
    for (int64_t j = 0; j < all.columns; j += Width) {
      T missing = 0;
      int64_t kept = all.right.starts[j / Width];
      for (int64_t k = 0; k < depth; ++k) {
        const bool is_kept = kept < all.right.starts[j / Width + 1] && all.right.steps[kept] == k;
        if (!is_kept) missing += all.left[row * all.row_stride + k * all.depth_stride] * 0;
        kept += is_kept ? 1 : 0;
      }
      for (int64_t n = j; n < min(j + Width, all.columns); ++n)
        all.sums[row * all.sums_stride + n] += missing;
    }
  }
};

template <class T, int Width, int64_t RowStride, int64_t DepthStride>
inline constexpr auto multiply_sparse = SparseProduct<T, Width, RowStride, DepthStride>::multiply;

}  // namespace rt
}  // namespace
