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
inline constexpr int kGroup = 32;
inline constexpr int kPanel = 2 * kLanes<float>;
/// The tiles whose sums for one panel fit in registers.
inline constexpr int kMostRows = kVectorRegisters == 32 ? 8 : 6;
/// The floats of a cache line.
inline constexpr int kLine = 16;

/// `height` and `width` are those of the results. There are at least kLine channels.
struct Sizes {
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
  int64_t filter_stride;
  int64_t channel_stride;
  int64_t row_stride;
  int64_t column_stride;

  [[nodiscard]] float at(int64_t filter, int64_t channel, int row, int column) const {
    return data[filter * filter_stride + channel * channel_stride + row * row_stride +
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
  int64_t image;
  int64_t row;
  int64_t column;
};

/// That of a row, a column and a filter is at `(Width * (row - top) + column - left) * kGroup + filter -
/// first`.
using Finish = void (*)(const void* body, int64_t image, int64_t top, int64_t bottom, int64_t left,
                        int64_t right, int64_t first, int64_t last, const float* sums);

inline int64_t count_parts(int64_t whole, int64_t part) { return (whole + part - 1) / part; }

/// Transforms the weights, and lays them out as they will be read: by group, point, panel, channel and
/// filter. `panels` has room for whole groups.
template <int Height, int Width>
HDFG_KERNEL void pack(float* panels, Weights weights, int64_t channels, int64_t filters) {
  using Doubles = Native<double>;
  constexpr int kPoints = (Height + 2) * (Width + 2);
  for (int64_t first = 0; first < count_parts(filters, kGroup) * kGroup; first += kPanel) {
    float* panel = panels + (first / kGroup * kGroup * kPoints + first % kGroup) * channels;
    for (int64_t channel = 0; channel < channels; ++channel) {
      for (int part = 0; part < kPanel; part += kLanes<double>) {
        Doubles columns[3][Height + 2];
        for (int j = 0; j < 3; ++j) {
          Doubles taps[3];
          for (int i = 0; i < 3; ++i) {
            // Past the last filter it repeats that one, whose results nothing takes.
            for (int lane = 0; lane < kLanes<double>; ++lane)
              taps[i][lane] = weights.at(min(first + part + lane, filters - 1), channel, i, j);
          }
          MinimalFilter<Height>::of_taps(taps, columns[j]);
        }
        for (int i = 0; i < Height + 2; ++i) {
          Doubles points[Width + 2];
          MinimalFilter<Width>::of_taps({columns[0][i], columns[1][i], columns[2][i]}, points);
          for (int j = 0; j < Width + 2; ++j) {
            native::store(panel + (i * (Width + 2) + j) * kGroup * channels + channel * kPanel + part,
                          __builtin_convertvector(points[j], Native<float, kLanes<double>>));
          }
        }
      }
    }
  }
}

/// The channels of an input pixel.
inline const float* pixel_at(const Images& images, int64_t image, int64_t row, int64_t column,
                             const float* zeros) {
  if (row < images.top || row >= images.bottom || column < images.left || column >= images.right)
    return zeros;
  return images.data + (images.offset + image * images.image_stride + row * images.row_stride +
                        column * images.column_stride);
}

/// Writes the channels of each point of one tile, `point_stride` apart.
template <int Height, int Width>
HDFG_KERNEL void transform_inputs(float* to, int64_t point_stride, const Layer& layer, Corner corner,
                                  const float* zeros) {
  const float* pixels[Height + 2][Width + 2];
  for (int i = 0; i < Height + 2; ++i) {
    for (int j = 0; j < Width + 2; ++j)
      pixels[i][j] = pixel_at(layer.images, corner.image, corner.row + i, corner.column + j, zeros);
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
    native::store(sums + i * kGroup, sum[i][0]);
    native::store(sums + i * kGroup + kLanes<float>, sum[i][1]);
  }
}

/// A worker's room: the points of a block of tiles, before and after the products with one group.
struct Block {
  int64_t tile_stride;
  int64_t most_tiles;
  /// From one point to the next. The extra line keeps the points of a tile in different sets of the cache.
  int64_t input_stride = most_tiles * tile_stride + kLine;
  int64_t sum_stride = most_tiles * kGroup + kLine;

  Block(int64_t floats, int64_t channels, int points)
      : tile_stride(count_parts(channels, kLine) * kLine),
        most_tiles(((floats - tile_stride) / points - 2 * kLine) / (tile_stride + kGroup)) {}
};

/// Multiplies one point of all `tiles` by a panel, and fetches the `next` panel at an even pace, since the
/// weights of a network seldom stay in any cache from one run to the next.
HDFG_KERNEL inline void multiply_panel(float* sums, const float* inputs, int64_t tile_stride, int tiles,
                                       const float* panel, int64_t channels, const float* next) {
  const int passes = (tiles + kMostRows - 1) / kMostRows;
  const int step = (kPanel + passes - 1) / passes;
  for (int pass = 0, top = 0; pass < passes; ++pass) {
    const int rows = tiles / passes + (pass < tiles % passes ? 1 : 0);
    multiply_rows<kMostRows>(sums + top * kGroup, inputs + top * tile_stride, tile_stride, rows, panel,
                             channels, {next + min(pass * step, kPanel - step) * channels, step});
    top += rows;
  }
}

/// Turns the points of one tile into its results for `filters` of a group. Says whether all are finite.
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
        native::store(results + (i * Width + j) * kGroup + filter, pixels[j]);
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
  for (int tap = 0; tap < 9; ++tap) {
    const float* pixel = pixel_at(layer.images, at.image, at.row + tap / 3, at.column + tap % 3, zeros);
    for (int64_t channel = 0; channel < layer.sizes.channels && !__builtin_isnan(sum); ++channel)
      sum += pixel[channel] * layer.weights.at(filter, channel, tap / 3, tap % 3);
  }
  return sum;
}

/// Hands the results of one tile and the group at `first` to `finish`.
template <int Height, int Width>
void finish_tile(const Layer& layer, Corner corner, int64_t first, const float* sums, int64_t point_stride,
                 const float* zeros, const void* body, Finish finish) {
  const int64_t rows = min(layer.sizes.height - corner.row, Height);
  const int64_t columns = min(layer.sizes.width - corner.column, Width);
  const int64_t filters = min(layer.sizes.filters - first, kGroup);
  alignas(64) float results[Height * Width * kGroup];
  if (!transform_sums<Height, Width>(results, sums, point_stride, filters)) {
    // The transforms spread an infinity or a NaN over the tile, and may overflow where the plain sum does
    // not.
    for (int64_t n = 0; n < rows * columns * filters; ++n) {
      const int64_t i = n / filters / columns;
      const int64_t j = n / filters % columns;
      float& result = results[(i * Width + j) * kGroup + n % filters];
      if (__builtin_isfinite(result)) continue;
      result =
          plain_sum(layer, {corner.image, corner.row + i, corner.column + j}, first + n % filters, zeros);
    }
  }
  finish(body, corner.image, corner.row, corner.row + rows, corner.column, corner.column + columns, first,
         first + filters, results);
}

/// One copy serves every layer with this size of tile, whatever finishes it.
template <int Height, int Width>
HDFG_KERNEL void convolve_blocks(int64_t workers, const Layer& layer, Room room, const void* body,
                                 Finish finish) {
  constexpr int kPoints = (Height + 2) * (Width + 2);
  const Sizes sizes = layer.sizes;
  if (sizes.images <= 0 || sizes.height <= 0 || sizes.width <= 0) return;
  const Block block(room.floats, sizes.channels, kPoints);
  const int64_t down = count_parts(sizes.height, Height);
  const int64_t across = count_parts(sizes.width, Width);
  const int64_t tiles = sizes.images * down * across;
  const int64_t blocks = count_parts(tiles, block.most_tiles);
  const int64_t groups = count_parts(sizes.filters, kGroup);
  const int64_t panel_size = kPanel * sizes.channels;
  const float* const last_panel = layer.panels + groups * kPoints * kGroup * sizes.channels - panel_size;
  const auto corner_of = [=](int64_t tile) {
    return Corner{tile / across / down, tile / across % down * Height, tile % across * Width};
  };
  const double cycles = double(tiles) * kPoints * double(sizes.channels * sizes.filters) / kPanel;
  // A worker may get several slices of one block, and then keeps its inputs.
  int64_t held[kMostWorkers];
  for (int64_t worker = 0; worker < workers; ++worker) held[worker] = -1;
  // Workers that share a block each transform its inputs, and read different weights: they never wait.
  parallel(workers, cycles, blocks * groups, 1, [&](int64_t begin, int64_t end, int64_t worker) {
    float* const zeros = room.data + worker * room.floats;
    float* const inputs = zeros + block.tile_stride;
    float* const sums = inputs + kPoints * block.input_stride;
    __builtin_memset(zeros, 0, size_t(sizes.channels) * sizeof(float));
    for (int64_t item = begin; item < end; ++item) {
      const int64_t number = item / groups;
      const int64_t first_tile = tiles / blocks * number + min(number, tiles % blocks);
      const int count = int(tiles / blocks) + (number < tiles % blocks ? 1 : 0);
      const int64_t first = item % groups * kGroup;
      for (int n = 0; n < count && held[worker] != number; ++n) {
        transform_inputs<Height, Width>(inputs + n * block.tile_stride, block.input_stride, layer,
                                        corner_of(first_tile + n), zeros);
      }
      held[worker] = number;
      for (int point = 0; point < kPoints; ++point) {
        for (int64_t j = 0; j < min(sizes.filters - first, kGroup); j += kPanel) {
          const float* panel = layer.panels + (first * kPoints + point * kGroup + j) * sizes.channels;
          multiply_panel(sums + point * block.sum_stride + j, inputs + point * block.input_stride,
                         block.tile_stride, count, panel, sizes.channels,
                         panel == last_panel ? layer.panels : panel + panel_size);
        }
      }
      for (int n = 0; n < count; ++n) {
        finish_tile<Height, Width>(layer, corner_of(first_tile + n), first, sums + n * kGroup,
                                   block.sum_stride, zeros, body, finish);
      }
    }
  });
}

/// Hands the results of each tile and group to `body(image, top, bottom, left, right, first, last, sums)`
/// while they are in the first-level cache.
template <int Height, int Width, class Body>
void convolve(int64_t workers, Sizes sizes, Images images, Weights weights, const float* panels, Room room,
              const Body& body) {
  const Finish finish = [](const void* shared, auto... tile) {
    const Body own = *static_cast<const Body*>(shared);
    own(tile...);
  };
  convolve_blocks<Height, Width>(workers, {sizes, images, weights, panels}, room, &body, finish);
}

}  // namespace winograd
}  // namespace rt
}  // namespace
