// Matrix products on a register tile, with the right operand packed into panels.
#pragma once

#include "translator/runtime/native.h"
#include "translator/runtime/parallel.h"

namespace {
namespace rt {

/// The tile's sums, two vectors of the panel and one factor all fit in registers.
inline constexpr int kTileRows = kVectorRegisters == 32 ? 8 : 6;
template <class T>
inline constexpr int kPanelColumns = 2 * kLanes<T>;

/// A block is what one thread finishes at a time. Its columns are whole panels at any vector width.
inline constexpr int kBlockRows = 96;
inline constexpr int kBlockColumns = 64;
/// So much of a panel stays in the first-level cache while the block's rows pass over it.
inline constexpr int kBlockDepth = 256;

template <class T>
struct Matrix {
  const T* data;
  int64_t row_stride;
  int64_t column_stride;
};
template <class T>
Matrix(const T*, int64_t, int64_t) -> Matrix<T>;

/// What `pack` made of a matrix.
template <class T>
struct Panels {
  const T* data;
};
template <class T>
Panels(const T*) -> Panels<T>;

/// Finished sums. That of `row` and `column` is at `kBlockColumns * (row - top) + column - left`.
template <class T>
using Finish = void (*)(const void* body, int64_t top, int64_t bottom, int64_t left, int64_t right,
                        const T* sums);

/// Lays `depth` rows of one panel out one after another, with zeros past `columns`.
template <class T, class From>
void pack_panel(T* __restrict panel, Matrix<From> from, int64_t depth, int64_t columns) {
  constexpr int kWidth = kPanelColumns<T>;
  if (columns >= kWidth && from.column_stride == 1) {
    for (int64_t k = 0; k < depth; ++k) {
      for (int j = 0; j < kWidth; ++j) panel[k * kWidth + j] = T(from.data[k * from.row_stride + j]);
    }
    return;
  }
  if (columns < kWidth && depth > 0) __builtin_memset(panel, 0, size_t(depth) * kWidth * sizeof(T));
  for (int64_t j = 0; j < min(columns, kWidth); ++j) {
    for (int64_t k = 0; k < depth; ++k) {
      panel[k * kWidth + j] = T(from.data[k * from.row_stride + j * from.column_stride]);
    }
  }
}

template <class T>
Matrix<T> corner(Matrix<T> matrix, int64_t row, int64_t column) {
  matrix.data += row * matrix.row_stride + column * matrix.column_stride;
  return matrix;
}

/// `panels` has room for `depth` rows of `columns`, rounded up to a multiple of 128 bytes.
template <class T, class From>
void pack(T* panels, Matrix<From> from, int64_t depth, int64_t columns) {
  for (int64_t j = 0; j < columns; j += kPanelColumns<T>)
    pack_panel(panels + j * depth, corner(from, 0, j), depth, columns - j);
}

/// Adds to `sums`, or sets them. Past `rows` it repeats the last row, which is cheaper than a tile of each
/// height.
template <class T>
HDFG_KERNEL void multiply_tile(T* sums, bool adds, Matrix<T> left, int64_t rows, const T* panel,
                               int64_t depth) {
  // Integers are unsigned here, so that they wrap.
  using Lane = std::conditional_t<std::is_integral_v<T>, Wrapping<T>, T>;
  using V = Native<Lane>;
  const T* row[kTileRows];
  V sum[kTileRows][2];
  HDFG_UNROLL
  for (int i = 0; i < kTileRows; ++i) {
    row[i] = left.data + min(i, rows - 1) * left.row_stride;
    sum[i][0] = adds ? native::load<V>(sums + i * kBlockColumns) : V{};
    sum[i][1] = adds ? native::load<V>(sums + i * kBlockColumns + kLanes<T>) : V{};
  }
#pragma GCC unroll 4
  for (int64_t k = 0; k < depth; ++k) {
    const V low = native::load<V>(panel + k * kPanelColumns<T>);
    const V high = native::load<V>(panel + k * kPanelColumns<T> + kLanes<T>);
    HDFG_UNROLL
    for (int i = 0; i < kTileRows; ++i) {
      const auto factor = Lane(row[i][k * left.column_stride]);
      sum[i][0] += factor * low;
      sum[i][1] += factor * high;
    }
  }
  HDFG_UNROLL
  for (int i = 0; i < kTileRows; ++i) {
    native::store(sums + i * kBlockColumns, sum[i][0]);
    native::store(sums + i * kBlockColumns + kLanes<T>, sum[i][1]);
  }
}

struct ProductSizes {
  int64_t rows;
  int64_t columns;
  int64_t depth;
};

/// The part of the right operand's panel at `column` that starts at row `k`; `spare` has room to pack it.
template <class T>
const T* panel_at(Panels<T> right, ProductSizes sizes, int64_t k, int64_t column, T* /*spare*/) {
  return right.data + column * sizes.depth + k * kPanelColumns<T>;
}

template <class T, class From>
const T* panel_at(Matrix<From> right, ProductSizes sizes, int64_t k, int64_t column, T* spare) {
  pack_panel(spare, corner(right, k, column), min(kBlockDepth, sizes.depth - k), sizes.columns - column);
  return spare;
}

template <class T, class Right>
void multiply_block(T* sums, ProductSizes sizes, Matrix<T> left, int64_t rows, Right right, int64_t column) {
  alignas(64) T spare[kBlockDepth * kPanelColumns<T>];
  if (sizes.depth <= 0) __builtin_memset(sums, 0, sizeof(T) * kBlockRows * kBlockColumns);
  for (int64_t k = 0; k < sizes.depth; k += kBlockDepth) {
    for (int64_t j = 0; j < min(kBlockColumns, sizes.columns - column); j += kPanelColumns<T>) {
      const T* panel = panel_at(right, sizes, k, column + j, spare);
      for (int64_t i = 0; i < rows; i += kTileRows) {
        multiply_tile(sums + i * kBlockColumns + j, k > 0, corner(left, i, k), rows - i, panel,
                      min(kBlockDepth, sizes.depth - k));
      }
    }
  }
}

/// One copy serves every product of these types, whatever finishes it.
template <class T, class Right>
HDFG_KERNEL void multiply_blocks(int64_t workers, ProductSizes sizes, Matrix<T> left, Right right,
                                 const void* body, Finish<T> finish) {
  if (sizes.rows <= 0 || sizes.columns <= 0) return;
  const int64_t tiles = (sizes.rows - 1) / kTileRows + 1;
  const int64_t across = (sizes.columns - 1) / kBlockColumns + 1;
  int64_t down = (sizes.rows - 1) / kBlockRows + 1;
  // Few blocks keep all workers busy only if they divide evenly.
  while (down < tiles && down * across < 4 * workers && down * across % workers != 0) ++down;
  const double cycles =
      double(tiles * kTileRows) * double(sizes.columns) * double(sizes.depth) / (2 * kLanes<T>);
  parallel(workers, cycles, down * across, 1, [=](int64_t first, int64_t last, int64_t /*worker*/) {
    alignas(64) T sums[kBlockRows * kBlockColumns];
    for (int64_t block = first; block < last; ++block) {
      const int64_t top = block / across * tiles / down * kTileRows;
      const int64_t bottom = min((block / across + 1) * tiles / down * kTileRows, sizes.rows);
      const int64_t column = block % across * kBlockColumns;
      multiply_block(sums, sizes, corner(left, top, 0), bottom - top, right, column);
      finish(body, top, bottom, column, min(column + kBlockColumns, sizes.columns), sums);
    }
  });
}

/// Multiplies `left` by `right`, a Matrix or Panels, and hands each block of sums to
/// `body(top, bottom, left, right, sums)` while it is still in the cache.
template <class T, class Right, class Body>
void multiply(int64_t workers, ProductSizes sizes, Matrix<T> left, Right right, const Body& body) {
  const Finish<T> finish = [](const void* shared, int64_t top, int64_t bottom, int64_t first, int64_t last,
                              const T* sums) {
    const Body own = *static_cast<const Body*>(shared);
    own(top, bottom, first, last, sums);
  };
  multiply_blocks(workers, sizes, left, right, &body, finish);
}

}  // namespace rt
}  // namespace
