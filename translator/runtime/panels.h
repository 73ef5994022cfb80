// The operands of matrix products, and the packing of a right one into panels that a tile reads in order.
#pragma once

#include "translator/runtime/native.h"

namespace {
namespace rt {

template <class T>
inline constexpr int kPanelColumns = 2 * kLanes<T>;

template <class T>
struct Matrix {
  const T* data;
  int64_t row_stride;
  int64_t column_stride;

  int64_t row(int64_t i) const { return i * row_stride; }
  int64_t column(int64_t j) const { return j * column_stride; }
};

/// A matrix with a table of offsets for its rows and one for its columns, such as a convolution's windows.
template <class T>
struct Gathered {
  const T* data;
  const int64_t* rows;
  const int64_t* columns;

  int64_t row(int64_t i) const { return rows[i]; }
  int64_t column(int64_t j) const { return columns[j]; }
};

template <class Source>
bool has_adjacent_columns(const Source& from, int64_t first, int count) {
  for (int j = 1; j < count; ++j) {
    if (from.column(first + j) != from.column(first) + j) return false;
  }
  return true;
}

template <int Count, class T, class Source>
HDFG_INLINE void pack_adjacent(T* __restrict to, Source from, int64_t depth, int64_t first) {
  using From = std::decay_t<decltype(*from.data)>;
  const int64_t start = from.column(first);
  for (int64_t k = 0; k < depth; ++k, to += kPanelColumns<T>) {
    const From* row = from.data + (from.row(k) + start);
    if constexpr (std::is_same_v<From, T>) {
      constexpr int kStep = Count < kLanes<T> ? Count : kLanes<T>;
      for (int j = 0; j < Count; j += kStep) native::store(to + j, native::load<Native<T, kStep>>(row + j));
    } else {
      for (int j = 0; j < Count; ++j) to[j] = T(row[j]);
    }
  }
}

/// Packs four columns whose elements are adjacent down each, in squares. Gives the rows that it has done.
template <class T, class Source>
int64_t pack_transposed(T* /*to*/, const Source& /*from*/, int64_t /*depth*/, int64_t /*first*/) {
  return 0;
}

inline int64_t pack_transposed(float* __restrict to, const Matrix<float>& from, int64_t depth,
                               int64_t first) {
  using V = Native<float, 4>;
  if (from.row_stride != 1) return 0;
  const int64_t apart = from.column_stride;
  const float* start = from.data + first * apart;
  for (int64_t k = 0; k + 4 <= depth; k += 4) {
    V line[4];
    for (int j = 0; j < 4; ++j) line[j] = native::load<V>(start + j * apart + k);
    HDFG_UNROLL
    for (int round = 0; round < 2; ++round) {
      const V a = line[0], b = line[1], c = line[2], d = line[3];  // NOLINT(readability-isolate-declaration)
      line[0] = V{a[0], c[0], a[1], c[1]};
      line[1] = V{a[2], c[2], a[3], c[3]};
      line[2] = V{b[0], d[0], b[1], d[1]};
      line[3] = V{b[2], d[2], b[3], d[3]};
    }
    for (int i = 0; i < 4; ++i) native::store(to + (k + i) * kPanelColumns<float>, line[i]);
  }
  return depth / 4 * 4;
}

/// Lays out the panel that starts at column `first`, row after row, with zeros from `last` on.
template <class T, class Source>
void pack_panel(T* __restrict panel, Source from, int64_t depth, int64_t first, int64_t last) {
  constexpr int kWidth = kPanelColumns<T>;
  const int64_t count = min(last - first, kWidth);
  if (count == kWidth && has_adjacent_columns(from, first, kWidth))
    return pack_adjacent<kWidth>(panel, from, depth, first);
  if (count < kWidth) __builtin_memset(panel, 0, size_t(depth) * kWidth * sizeof(T));
  for (int64_t group = 0; group < count; group += 4) {
    const int64_t end = min(group + 4, count);
    const bool is_whole = end - group == 4;
    if (is_whole && has_adjacent_columns(from, first + group, 4)) {
      pack_adjacent<4>(panel + group, from, depth, first + group);
      continue;
    }
    const int64_t done = is_whole ? pack_transposed(panel + group, from, depth, first + group) : 0;
    for (int64_t j = group; j < end; ++j) {
      const int64_t start = from.column(first + j);
      for (int64_t k = done; k < depth; ++k) panel[k * kWidth + j] = T(from.data[from.row(k) + start]);
    }
  }
}

/// Packs the columns [first, last). `panels` has room for `depth` rows of them, each rounded up to a multiple
/// of 128 bytes.
template <class T, class Source>
HDFG_KERNEL void pack(T* panels, Source from, int64_t depth, int64_t first, int64_t last) {
  for (int64_t j = first; j < last && depth > 0; j += kPanelColumns<T>)
    pack_panel(panels + (j - first) * depth, from, depth, j, last);
}

/// A right operand that has been packed.
template <class T>
struct Panels {
  static constexpr bool kIsPacked = true;
  const T* data;

  int64_t most_panels(int64_t /*depth*/) const { return INT32_MAX; }
  const T* panels(int64_t /*worker*/, int64_t depth, int64_t first, int64_t /*last*/) const {
    return data + first * depth;
  }
};

/// One that each worker packs a few panels at a time, into its own `room` elements of `spare`.
template <class T, class Source>
struct Unpacked {
  static constexpr bool kIsPacked = false;
  Source source;
  T* spare;
  int64_t room;

  int64_t most_panels(int64_t depth) const { return room / max(depth * kPanelColumns<T>, 1); }
  const T* panels(int64_t worker, int64_t depth, int64_t first, int64_t last) const {
    pack(spare + worker * room, source, depth, first, last);
    return spare + worker * room;
  }
};
template <class T, class Source>
Unpacked(Source, T*, int64_t) -> Unpacked<T, Source>;

}  // namespace rt
}  // namespace
