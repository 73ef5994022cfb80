// 3 by 3 convolutions by Winograd's minimal filtering.
//
// The results are cut into tiles of `Height` by `Width` pixels. The inputs under a tile and each filter are
// transformed to (Height + 2) * (Width + 2) points. For each point, a matrix product sums over the channels;
// a last transform turns a tile's points into its results.
#pragma once

#include "translator/runtime/native.h"
#include "translator/runtime/parallel.h"
#include "translator/runtime/winograd_transforms.h"

namespace {
namespace rt {
namespace winograd {

using Floats = Native<float>;

/// The filters whose results are finished together: whole panels at any vector width.
inline constexpr int kStrip = 32;
inline constexpr int kPanel = 2 * kLanes<float>;
/// The tiles whose sums for one panel fit in registers.
inline constexpr int kMostRows = kVectorRegisters == 32 ? 8 : 6;
/// The floats of a cache line.
inline constexpr int kLine = 16;

/// `height` and `width` are those of the results. Each group has its own `channels`, at least kLine, and its
/// own `filters`.
struct Sizes {
  int64_t groups;
  int64_t images;
  int64_t height;
  int64_t width;
  int64_t channels;
  int64_t filters;
};

/// Inputs with their channels side by side. The window of the result at (0, 0) starts at (0, 0). Pixels
/// outside rows [top, bottom) and columns [left, right) are zero, and have no memory.
struct Images {
  const float* data;
  int64_t offset;  ///< Of the first image's pixel (0, 0).
  int64_t group_stride;
  int64_t image_stride;
  int64_t row_stride;
  int64_t column_stride;
  int64_t top;
  int64_t bottom;
  int64_t left;
  int64_t right;
};

struct Weights {
  const float* data;
  int64_t group_stride;
  int64_t filter_stride;
  int64_t channel_stride;
  int64_t row_stride;
  int64_t column_stride;

  [[nodiscard]] float at(int64_t group, int64_t filter, int64_t channel, int row, int column) const {
    return data[group * group_stride + filter * filter_stride + channel * channel_stride + row * row_stride +
                column * column_stride];
  }
};

/// Each worker has `floats` of its own, a multiple of kLine. They decide how many tiles make a block.
struct Room {
  float* data;
  int64_t floats;
};

struct Layer {
  Sizes sizes;
  Images images;
  Weights weights;
  const float* panels;  ///< What `pack` made of the weights.
};

/// The place of a tile's first result.
struct Corner {
  int64_t group;
  int64_t image;
  int64_t row;
  int64_t column;
};

/// Takes results from `sums[row - top][column - left][filter - first]`, whose axes are Height, Width and
/// kStrip.
using Finish = void (*)(const void* body, int64_t group, int64_t image, int64_t top, int64_t bottom,
                        int64_t left, int64_t right, int64_t first, int64_t last, const float* sums);

inline int64_t count_parts(int64_t whole, int64_t part) { return (whole + part - 1) / part; }

/// Transforms the weights, and lays them out as they will be read: by group, strip, point, panel, channel and
/// filter. `panels` has room for whole strips.
template <int Height, int Width>
HDFG_KERNEL void pack(float* panels, Weights weights, int64_t groups, int64_t channels, int64_t filters) {
  using Doubles = Native<double>;
  constexpr int kPoints = (Height + 2) * (Width + 2);
  const int64_t padded = count_parts(filters, kStrip) * kStrip;
  for (int64_t place = 0; place < groups * padded; place += kPanel) {
    const int64_t group = place / padded;
    const int64_t first = place % padded;
    float* panel = panels + (place / kStrip * kStrip * kPoints + place % kStrip) * channels;
    for (int64_t channel = 0; channel < channels; ++channel) {
      for (int part = 0; part < kPanel; part += kLanes<double>) {
        Doubles columns[3][Height + 2];
        for (int j = 0; j < 3; ++j) {
          Doubles taps[3];
          for (int i = 0; i < 3; ++i) {
            // Past the last filter it repeats that one, whose results nothing takes.
            for (int lane = 0; lane < kLanes<double>; ++lane)
              taps[i][lane] = weights.at(group, min(first + part + lane, filters - 1), channel, i, j);
          }
          MinimalFilter<Height>::of_taps(taps, columns[j]);
        }
        for (int i = 0; i < Height + 2; ++i) {
          Doubles points[Width + 2];
          MinimalFilter<Width>::of_taps({columns[0][i], columns[1][i], columns[2][i]}, points);
          for (int j = 0; j < Width + 2; ++j) {
            native::store(panel + (i * (Width + 2) + j) * kStrip * channels + channel * kPanel + part,
                          __builtin_convertvector(points[j], Native<float, kLanes<double>>));
          }
        }
      }
    }
  }
}

/// The channels of the input pixel that is `down` and `across` from a corner.
inline const float* pixel_at(const Images& images, Corner corner, int down, int across, const float* zeros) {
  const int64_t row = corner.row + down;
  const int64_t column = corner.column + across;
  if (row < images.top || row >= images.bottom || column < images.left || column >= images.right)
    return zeros;
  return images.data +
         (images.offset + corner.group * images.group_stride + corner.image * images.image_stride +
          row * images.row_stride + column * images.column_stride);
}

/// Writes the channels of each point of one tile, `point_stride` apart.
template <int Height, int Width>
HDFG_KERNEL void transform_inputs(float* to, int64_t point_stride, const Layer& layer, Corner corner,
                                  const float* zeros) {
  const float* pixels[Height + 2][Width + 2];
  for (int i = 0; i < Height + 2; ++i) {
    for (int j = 0; j < Width + 2; ++j) pixels[i][j] = pixel_at(layer.images, corner, i, j, zeros);
  }
  const int64_t channels = layer.sizes.channels;
  for (int64_t next = 0; next < channels; next += kLanes<float>) {
    // The last vector may overlap the one before.
    const int64_t channel = min(next, channels - kLanes<float>);
    Floats columns[Width + 2][Height + 2];
    HDFG_UNROLL
    for (int j = 0; j < Width + 2; ++j) {
      Floats inputs[Height + 2];
      HDFG_UNROLL
      for (int i = 0; i < Height + 2; ++i) inputs[i] = native::load<Floats>(pixels[i][j] + channel);
      MinimalFilter<Height>::of_inputs(inputs, columns[j]);
    }
    HDFG_UNROLL
    for (int i = 0; i < Height + 2; ++i) {
      Floats row[Width + 2];
      Floats points[Width + 2];
      HDFG_UNROLL
      for (int j = 0; j < Width + 2; ++j) row[j] = columns[j][i];
      MinimalFilter<Width>::of_inputs(row, points);
      HDFG_UNROLL
      for (int j = 0; j < Width + 2; ++j)
        native::store(to + (i * (Width + 2) + j) * point_stride + channel, points[j]);
    }
  }
}

/// Memory to fetch while a product runs: `step` floats for each channel.
struct Ahead {
  const float* data;
  int64_t step;
};

/// Multiplies one point of `rows` tiles, at most `Rows`, by a panel.
template <int Rows>
HDFG_INLINE void multiply_rows(float* sums, const float* inputs, int64_t tile_stride, int64_t rows,
                               const float* panel, int64_t channels, Ahead ahead) {
  if constexpr (Rows > 1) {
    if (rows < Rows) return multiply_rows<Rows - 1>(sums, inputs, tile_stride, rows, panel, channels, ahead);
  }
  Floats sum[Rows][2] = {};
#pragma GCC unroll 2
  for (int64_t k = 0; k < channels; ++k) {
    __builtin_prefetch(ahead.data + k * ahead.step, 0, 2);
    const auto low = native::load<Floats>(panel + k * kPanel);
    const auto high = native::load<Floats>(panel + k * kPanel + kLanes<float>);
    HDFG_UNROLL
    for (int i = 0; i < Rows; ++i) {
      sum[i][0] += inputs[i * tile_stride + k] * low;
      sum[i][1] += inputs[i * tile_stride + k] * high;
    }
  }
  HDFG_UNROLL
  for (int i = 0; i < Rows; ++i) {
    native::store(sums + i * kStrip, sum[i][0]);
    native::store(sums + i * kStrip + kLanes<float>, sum[i][1]);
  }
}

/// Multiplies one point of all `tiles` by a panel, and fetches the `next` panel at an even pace, since the
/// weights of a network seldom stay in any cache from one run to the next.
HDFG_KERNEL inline void multiply_panel(float* sums, const float* inputs, int64_t tile_stride, int tiles,
                                       const float* panel, int64_t channels, const float* next) {
  const int passes = (tiles + kMostRows - 1) / kMostRows;
  const int step = (kPanel + passes - 1) / passes;
  for (int pass = 0, top = 0; pass < passes; ++pass) {
    const int rows = tiles / passes + (pass < tiles % passes ? 1 : 0);
    multiply_rows<kMostRows>(sums + top * kStrip, inputs + top * tile_stride, tile_stride, rows, panel,
                             channels, {next + min(pass * step, kPanel - step) * channels, step});
    top += rows;
  }
}

/// Turns the points of one tile into its results for `filters` of a strip. Says whether all are finite.
template <int Height, int Width>
HDFG_KERNEL bool transform_sums(float* results, const float* sums, int64_t point_stride, int64_t filters) {
  Floats total = {};
  for (int64_t filter = 0; filter < filters; filter += kLanes<float>) {
    Floats columns[Width + 2][Height];
    HDFG_UNROLL
    for (int j = 0; j < Width + 2; ++j) {
      Floats points[Height + 2];
      HDFG_UNROLL
      for (int i = 0; i < Height + 2; ++i)
        points[i] = native::load<Floats>(sums + (i * (Width + 2) + j) * point_stride + filter);
      MinimalFilter<Height>::of_products(points, columns[j]);
    }
    HDFG_UNROLL
    for (int i = 0; i < Height; ++i) {
      Floats row[Width + 2];
      Floats pixels[Width];
      HDFG_UNROLL
      for (int j = 0; j < Width + 2; ++j) row[j] = columns[j][i];
      MinimalFilter<Width>::of_products(row, pixels);
      Floats row_total = pixels[0];
      HDFG_UNROLL
      for (int j = 0; j < Width; ++j) {
        native::store(results + (i * Width + j) * kStrip + filter, pixels[j]);
        if (j > 0) row_total += pixels[j];
      }
      total += row_total;
    }
  }
  float all = 0;
  for (int lane = 0; lane < kLanes<float>; ++lane) all += total[lane];
  return __builtin_isfinite(all);
}

/// One result by its definition.
HDFG_KERNEL inline float plain_sum(const Layer& layer, Corner at, int64_t filter, const float* zeros) {
  float sum = 0;
  // Stopping at NaN keeps an image that is full of it cheap.
  for (int tap = 0; tap < 9; ++tap) {
    const float* pixel = pixel_at(layer.images, at, tap / 3, tap % 3, zeros);
    for (int64_t channel = 0; channel < layer.sizes.channels && !__builtin_isnan(sum); ++channel)
      sum += pixel[channel] * layer.weights.at(at.group, filter, channel, tap / 3, tap % 3);
  }
  return sum;
}

/// One layer, cut into items of work: a block of tiles of one group, times a strip of filters.
template <int Height, int Width>
class Work {
 public:
  Work(const Layer& layer, Room room, const void* body, Finish finish)
      : layer_(layer), room_(room), body_(body), finish_(finish) {}

  /// Workers that share a block each transform its inputs, and read different weights: they never wait.
  HDFG_KERNEL void run(int64_t workers) const {
    const double cycles =
        double(sizes_.groups * tiles_) * kPoints * double(sizes_.channels * sizes_.filters) / kPanel;
    // A worker may get several slices of one block, and then keeps its inputs.
    int64_t held[kMostWorkers];
    for (int64_t worker = 0; worker < workers; ++worker) held[worker] = -1;
    const int64_t items = sizes_.groups * blocks_ * strips_;
    parallel(workers, cycles, items, 1, [&](int64_t first, int64_t last, int64_t worker) {
      for (int64_t item = first; item < last; ++item) {
        const Block block = block_at(item / strips_, room_.data + worker * room_.floats);
        if (held[worker] != item / strips_) take_inputs(block);
        held[worker] = item / strips_;
        multiply_strip(block, item % strips_);
        for (int tile = 0; tile < block.tiles; ++tile) finish_tile(block, tile, item % strips_ * kStrip);
      }
    });
  }

 private:
  static constexpr int kPoints = (Height + 2) * (Width + 2);

  /// Some tiles, and a worker's room for their points before and after the products with one strip.
  struct Block {
    int64_t group;
    int64_t first_tile;
    int tiles;
    float* zeros;  ///< Stands for a pixel of the padding.
    float* inputs;
    float* sums;
  };

  [[nodiscard]] Block block_at(int64_t position, float* room) const {
    const int64_t number = position % blocks_;
    const int64_t longer = tiles_ % blocks_;
    float* const inputs = room + tile_stride_;
    return {position / blocks_,
            tiles_ / blocks_ * number + min(number, longer),
            int(tiles_ / blocks_) + (number < longer ? 1 : 0),
            room,
            inputs,
            inputs + kPoints * input_stride_};
  }

  [[nodiscard]] Corner corner_of(const Block& block, int tile) const {
    const int64_t n = block.first_tile + tile;
    return {block.group, n / across_ / down_, n / across_ % down_ * Height, n % across_ * Width};
  }

  void take_inputs(const Block& block) const {
    __builtin_memset(block.zeros, 0, size_t(sizes_.channels) * sizeof(float));
    for (int tile = 0; tile < block.tiles; ++tile) {
      transform_inputs<Height, Width>(block.inputs + tile * tile_stride_, input_stride_, layer_,
                                      corner_of(block, tile), block.zeros);
    }
  }

  void multiply_strip(const Block& block, int64_t strip) const {
    const int64_t strip_size = kPoints * kStrip * sizes_.channels;
    const float* const panels = layer_.panels + (block.group * strips_ + strip) * strip_size;
    const float* const end = layer_.panels + sizes_.groups * strips_ * strip_size;
    for (int point = 0; point < kPoints; ++point) {
      for (int j = 0; j < min(sizes_.filters - strip * kStrip, kStrip); j += kPanel) {
        const float* const panel = panels + (point * kStrip + j) * sizes_.channels;
        const float* const next = panel + kPanel * sizes_.channels;
        multiply_panel(block.sums + point * sum_stride_ + j, block.inputs + point * input_stride_,
                       tile_stride_, block.tiles, panel, sizes_.channels, next < end ? next : layer_.panels);
      }
    }
  }

  /// Hands on the results of one tile, for the strip that starts with filter `first`.
  void finish_tile(const Block& block, int tile, int64_t first) const {
    const Corner corner = corner_of(block, tile);
    const int64_t rows = min(sizes_.height - corner.row, Height);
    const int64_t columns = min(sizes_.width - corner.column, Width);
    const int64_t filters = min(sizes_.filters - first, kStrip);
    alignas(64) float results[Height * Width * kStrip];
    const bool is_finite =
        transform_sums<Height, Width>(results, block.sums + tile * kStrip, sum_stride_, filters);
    // The transforms spread infinities and NaN over the tile, and overflow sooner than the plain sum.
    for (int64_t n = 0; !is_finite && n < rows * columns * filters; ++n) {
      const int64_t i = n / filters / columns;
      const int64_t j = n / filters % columns;
      const Corner pixel{corner.group, corner.image, corner.row + i, corner.column + j};
      results[(i * Width + j) * kStrip + n % filters] =
          plain_sum(layer_, pixel, first + n % filters, block.zeros);
    }
    finish_(body_, corner.group, corner.image, corner.row, corner.row + rows, corner.column,
            corner.column + columns, first, first + filters, results);
  }

  Layer layer_;
  Room room_;
  const void* body_;
  Finish finish_;
  Sizes sizes_ = layer_.sizes;

  int64_t tile_stride_ = count_parts(sizes_.channels, kLine) * kLine;
  int64_t most_tiles_ = ((room_.floats - tile_stride_) / kPoints - 2 * kLine) / (tile_stride_ + kStrip);
  /// From one point to the next. The extra line keeps the points of a tile in different sets of the cache.
  int64_t input_stride_ = most_tiles_ * tile_stride_ + kLine;
  int64_t sum_stride_ = most_tiles_ * kStrip + kLine;

  int64_t down_ = count_parts(sizes_.height, Height);
  int64_t across_ = count_parts(sizes_.width, Width);
  int64_t tiles_ = sizes_.images * down_ * across_;
  int64_t blocks_ = count_parts(tiles_, most_tiles_);
  int64_t strips_ = count_parts(sizes_.filters, kStrip);
};

/// Hands the results of each tile and strip to `body(group, image, top, bottom, left, right, first, last,
/// sums)` while they are in the first-level cache. No size is zero. All else is compiled once for each size
/// of tile.
template <int Height, int Width, class Body>
void convolve(int64_t workers, Sizes sizes, Images images, Weights weights, const float* panels, Room room,
              const Body& body) {
  const Finish finish = [](const void* shared, auto... tile) {
    const Body own = *static_cast<const Body*>(shared);
    own(tile...);
  };
  Work<Height, Width>({sizes, images, weights, panels}, room, &body, finish).run(workers);
}

}  // namespace winograd
}  // namespace rt
}  // namespace
