// Matrix products on a register tile. A tile runs through the whole depth, so no partial sum is ever stored.
#pragma once

#include "translator/runtime/lanes.h"
#include "translator/runtime/panels.h"
#include "translator/runtime/parallel.h"

namespace {
namespace rt {

/// The tile's sums, two vectors of the panel and one factor all fit in registers.
inline constexpr int kTileRows = kVectorRegisters == 32 ? 8 : 6;
/// Tiles of the two heights cover any even number of rows but the least.
inline constexpr int kLowTileRows = kTileRows - 2;
/// How many sums of a row are handed over at a time: whole panels at any vector width.
inline constexpr int kBlockColumns = 64;

/// The rows that pass over a block of panels before the next block is taken.
inline constexpr int64_t kBandRows = 192;
/// With fewer rows than this for each, workers share out the columns, and so read each weight only once.
inline constexpr int64_t kFewestRowsOfWorker = 40;
/// A band up to this size stays in the second-level cache, and passes over small blocks that stay in the
/// first. A larger one comes from further away, so blocks are as large as the second level allows.
inline constexpr int64_t kNearBandBytes = 256 << 10;
inline constexpr int64_t kSmallBlockBytes = 16 << 10;
inline constexpr int64_t kLargeBlockBytes = 128 << 10;

/// How far ahead of a tile its panel is fetched.
inline constexpr uintptr_t kFetchedBytes = 1024;
inline constexpr int kLineBytes = 64;
/// At two cache lines for each step, a CPU's own fetching falls behind. Ice Lake's keeps up, and its load
/// ports have no room for more.
#ifdef __icelake_server__
inline constexpr bool kFetchesPanels = false;
#else
inline constexpr bool kFetchesPanels = kVectorBytes == kLineBytes;
#endif

enum CacheLevel : int { kSecondLevel = 2, kFirstLevel = 3 };

/// Takes a number, since the address may lie past the end of its tensor.
template <CacheLevel Level>
HDFG_INLINE void fetch(uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, Level);  // NOLINT(performance-no-int-to-ptr)
}

struct ProductSizes {
  int64_t rows;
  int64_t columns;
  int64_t depth;
};

/// One tile's rows [top, bottom), with the columns [first, last) of one block of panels.
template <class T, class Left>
struct Strip {
  Left left;
  int64_t depth;
  const T* panels;
  int64_t first;
  int64_t last;
  int64_t top;
  int64_t bottom;
  /// The strips of a band fetch the next block between them: each from `ahead` on, `pace` bytes for each
  /// step.
  uintptr_t ahead;
  uintptr_t pace;
};

/// Integers are unsigned in a tile, so that they wrap.
template <class T>
using TileLanes = Native<std::conditional_t<std::is_integral_v<T>, Wrapping<T>, T>>;

/// It takes `Steps` of the depth at a time where the left operand has them side by side.
template <class T, int Rows, int Vectors, int Steps = 1>
struct Tile {
  using V = TileLanes<T>;
  V sum[Rows][Vectors];

  /// Past the strip's bottom it repeats the last row.
  template <class Left>
  HDFG_INLINE Tile(Strip<T, Left>& strip, int64_t column) {
    const Left left = strip.left;
    const T* row[Rows];
    HDFG_UNROLL
    for (int i = 0; i < Rows; ++i) {
      row[i] = left.data + left.row(min(strip.top + i, strip.bottom - 1));
      __asm__("" : "+r"(row[i]));  // Or GCC keeps the start and the row's offset apart, and spills.
      for (V& part : sum[i]) part = V{};
    }
    const T* panel = strip.panels + (column - strip.first) * strip.depth;
    const T* const end = panel + strip.depth * kPanelColumns<T>;
    uintptr_t ahead = strip.ahead;
    int64_t k = 0;
    if constexpr (Steps > 1) {
      const bool can_unroll = left.column_stride == 1 && Steps * strip.pace <= kLineBytes;
      const int64_t unrolled = can_unroll ? strip.depth / Steps * Steps : 0;
#pragma GCC unroll 1
      for (; k != unrolled; k += Steps, panel += Steps * kPanelColumns<T>, ahead += Steps * strip.pace) {
        fetch<kSecondLevel>(ahead);
        add<Steps>(row, k, panel);
      }
    }
#pragma GCC unroll 1
    for (; panel != end; ++k, panel += kPanelColumns<T>, ahead += strip.pace) {
      fetch<kSecondLevel>(ahead);
      add<1>(row, left.column(k), panel);
    }
    strip.ahead = ahead;
  }

  template <int Count>
  HDFG_INLINE void add(const T* const* row, int64_t offset, const T* panel) {
    // Keeps the compiler from making a pointer for each row and step, more than there are registers.
    __asm__ volatile("" : "+r"(offset));
    HDFG_UNROLL
    for (int step = 0; step < Count; ++step) add_step(row, offset + step, panel + step * kPanelColumns<T>);
  }

  HDFG_INLINE void add_step(const T* const* row, int64_t offset, const T* panel) {
    V right[Vectors];
    HDFG_UNROLL
    for (int n = 0; n < Vectors; ++n) {
      if constexpr (kFetchesPanels) fetch<kFirstLevel>(uintptr_t(panel + n * kLanes<T>) + kFetchedBytes);
      right[n] = native::load<V>(panel + n * kLanes<T>);
#if defined(__AVX2__) && !defined(HDFG_VECTOR_BYTES)
      __asm__("" : "+v"(right[n]));  // GCC would load it again for each row.
#endif
    }
    HDFG_UNROLL
    for (int i = 0; i < Rows; ++i) {
      const auto factor = ElementOf<V>(row[i][offset]);
      HDFG_UNROLL
      for (int n = 0; n < Vectors; ++n) sum[i][n] += factor * right[n];
    }
  }
};

template <int Rows, int Vectors, class T, class Left>
HDFG_KERNEL void store_tile(T* sums, Strip<T, Left>& strip, int64_t column) {
  constexpr bool kIsUsual = Rows == kTileRows && Vectors == 2 && std::is_same_v<Left, Matrix<T>>;
  const Tile<T, Rows, Vectors, kIsUsual ? 4 : 1> tile(strip, column);
  HDFG_UNROLL
  for (int i = 0; i < Rows; ++i) {
    HDFG_UNROLL
    for (int n = 0; n < Vectors; ++n) native::store(sums + i * kBlockColumns + n * kLanes<T>, tile.sum[i][n]);
  }
}

/// What becomes of the sums.
template <class T, class Left>
struct Epilogue {
  const void* body;
  /// That of `row` and `column` is at `kBlockColumns * (row - top) + column - first`.
  void (*on_stored)(const void* body, int64_t top, int64_t bottom, int64_t first, int64_t last,
                    const T* sums);
  /// If there is one, it computes and finishes the whole panels of a strip of full height.
  void (*on_tiles)(const void* body, Strip<T, Left>& strip, int64_t last);
};

template <class T, class Left>
HDFG_INLINE void multiply_strip(Strip<T, Left>& strip, const Epilogue<T, Left>& epilogue) {
  alignas(64) T sums[kTileRows * kBlockColumns];
  const int64_t rows = strip.bottom - strip.top;
  int64_t first = strip.first;
  if (epilogue.on_tiles != nullptr && rows == kTileRows && strip.last - first >= kPanelColumns<T>) {
    first = strip.last / kPanelColumns<T> * kPanelColumns<T>;
    epilogue.on_tiles(epilogue.body, strip, first);
  }
  for (; first < strip.last; first += kBlockColumns) {
    const int64_t last = min(first + kBlockColumns, strip.last);
    for (int64_t j = first; j < last; j += kPanelColumns<T>) {
      const bool is_wide = last - j > kLanes<T>;
      const auto store =
          rows > kLowTileRows
              ? (is_wide ? store_tile<kTileRows, 2, T, Left> : store_tile<kTileRows, 1, T, Left>)
              : (is_wide ? store_tile<kLowTileRows, 2, T, Left> : store_tile<kLowTileRows, 1, T, Left>);
      store(sums + (j - first), strip, j);
    }
    epilogue.on_stored(epilogue.body, strip.top, strip.bottom, first, last, sums);
  }
}

/// Cuts rows into strips, with the low ones spread evenly. No cut depends on the number of workers.
class Strips {
 public:
  explicit Strips(int64_t rows) : rows_(rows), count_((rows - 1) / kTileRows + 1) {
    // Halves of equal height are worth a few more low strips.
    if (rows >= 2 * kFewestRowsOfWorker) count_ += count_ % 2;
    pairs_of_strip_ = (((rows + 1) / 2 << kFractionBits) - 1) / count_ + 1;
  }
  int64_t count() const { return count_; }
  int64_t top(int64_t strip) const { return min(2 * (strip * pairs_of_strip_ >> kFractionBits), rows_); }

 private:
  static constexpr int kFractionBits = 16;
  int64_t rows_;
  int64_t count_;
  int64_t pairs_of_strip_;
};

/// Workers share out the panels of all bands, in order. Where each gets whole bands, it reads the rows that
/// it wrote in the layer before.
inline int64_t count_bands(int64_t workers, ProductSizes sizes, int64_t strips, int64_t panels,
                           bool is_packed) {
  int64_t bands = (sizes.rows - 1) / kBandRows + 1;
  if (sizes.rows >= kFewestRowsOfWorker * workers && (is_packed || sizes.rows >= sizes.columns))
    return (bands + workers - 1) / workers * workers;
  while (bands < strips && bands * panels < 8 * workers && bands * panels % workers != 0) ++bands;
  return bands;
}

/// The strips [begin, end) times the columns [first, last).
template <class T, class Left, class Right>
void multiply_band(int64_t worker, Strip<T, Left> strip, const Right& right, const Strips& strips,
                   int64_t begin, int64_t end, const Epilogue<T, Left>& epilogue) {
  const int64_t row_bytes = max(strip.depth, 1) * int64_t{sizeof(T)};
  const bool is_near = (end - begin) * kTileRows * row_bytes <= kNearBandBytes;
  const int64_t fitting = (is_near ? kSmallBlockBytes : kLargeBlockBytes) / (row_bytes * kPanelColumns<T>);
  const int64_t width = max(min(fitting, right.most_panels(strip.depth)), 1) * kPanelColumns<T>;
  constexpr int64_t kStepBytes = kPanelColumns<T> * sizeof(T);
  strip.pace = Right::kIsPacked ? uintptr_t(min((kStepBytes - 1) / (end - begin) + 1, kLineBytes)) : 0;
  for (const int64_t last = strip.last; strip.first < last; strip.first += width) {
    strip.last = min(strip.first + width, last);
    strip.panels = right.panels(worker, strip.depth, strip.first, strip.last);
    strip.ahead =
        uintptr_t(strip.panels) + uintptr_t(Right::kIsPacked ? (strip.last - strip.first) * row_bytes : 0);
    strip.bottom = strips.top(begin);
    for (int64_t n = begin; n < end; ++n) {
      strip.top = strip.bottom;
      strip.bottom = strips.top(n + 1);
      if (strip.top < strip.bottom) multiply_strip(strip, epilogue);
    }
  }
}

/// One copy serves every product of these types, whatever finishes it.
template <class T, class Left, class Right>
HDFG_KERNEL void multiply_bands(int64_t workers, ProductSizes sizes, Left left, Right right,
                                Epilogue<T, Left> epilogue) {
  if (sizes.rows <= 0 || sizes.columns <= 0) return;
  const Strips strips(sizes.rows);
  const int64_t panels = (sizes.columns - 1) / kPanelColumns<T> + 1;
  const int64_t bands = count_bands(workers, sizes, strips.count(), panels, Right::kIsPacked);
  const double cycles = double(strips.count() * kTileRows) * double(panels) * double(sizes.depth);
  parallel(workers, cycles, bands * panels, 1, [=](int64_t from, int64_t to, int64_t worker) {
    for (int64_t band = from / panels; band * panels < to; ++band) {
      const int64_t first = max(from - band * panels, 0) * kPanelColumns<T>;
      const int64_t last = min((to - band * panels) * kPanelColumns<T>, sizes.columns);
      multiply_band<T>(worker, {left, sizes.depth, nullptr, first, last, 0, 0, 0, 0}, right, strips,
                       band * strips.count() / bands, (band + 1) * strips.count() / bands, epilogue);
    }
  });
}

/// Multiplies `left`, a Matrix or Gathered, by `right`, which is Panels or Unpacked. Hands the sums to
/// `body(top, bottom, first, last, sums)` a few at a time, while they are in the first-level cache.
template <template <class> class Left, class T, class Right, class Body>
void multiply(int64_t workers, ProductSizes sizes, Left<T> left, Right right, const Body& body) {
  const auto on_stored = [](const void* shared, int64_t top, int64_t bottom, int64_t first, int64_t last,
                            const T* sums) {
    const Body own = *static_cast<const Body*>(shared);
    own(top, bottom, first, last, sums);
  };
  multiply_bands<T, Left<T>>(workers, sizes, left, right, {&body, on_stored, nullptr});
}

/// The same, with a tile of its own that calls `body(row, column, lanes, sums)` on its registers.
template <template <class> class Left, class T, class Right, class Body>
void multiply_in_registers(int64_t workers, ProductSizes sizes, Left<T> left, Right right, const Body& body) {
  const auto on_stored = [](const void* shared, int64_t top, int64_t bottom, int64_t first, int64_t last,
                            const T* sums) {
    const Body own = *static_cast<const Body*>(shared);
    for (int64_t row = top; row < bottom; ++row, sums += kBlockColumns) {
#pragma GCC unroll 1
      for (int64_t j = 0; j < last - first; j += kLanes<T>) {
        const Pass<kLanes<T>, 1> whole;
        const Pass<kLanes<T>, 1, true> tail{int(last - first - j)};
        tail.count >= kLanes<T> ? own(row, first + j, whole, whole.load(sums + j))
                                : own(row, first + j, tail, whole.load(sums + j));
      }
    }
  };
  const auto on_tiles = [](const void* shared, Strip<T, Left<T>>& strip, int64_t last) {
    const Body own = *static_cast<const Body*>(shared);
    Strip<T, Left<T>> full = strip;
    if (full.top < 0 || full.bottom != full.top + kTileRows) __builtin_unreachable();
    for (int64_t column = full.first; column < last; column += kPanelColumns<T>) {
      const Tile<T, kTileRows, 2> tile(full, column);
      HDFG_UNROLL
      for (int i = 0; i < kTileRows; ++i) {
        Vector<T, kLanes<T>, 2> sums;
        sums.part[0] = Native<T>(tile.sum[i][0]);
        sums.part[1] = Native<T>(tile.sum[i][1]);
        own(full.top + i, column, Pass<kLanes<T>, 2>{}, sums);
      }
    }
    strip.ahead = full.ahead;
  };
  multiply_bands<T, Left<T>>(workers, sizes, left, right, {&body, on_stored, on_tiles});
}

}  // namespace rt
}  // namespace
