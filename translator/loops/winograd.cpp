#include "translator/loops/winograd.h"

#include <algorithm>
#include <cmath>

#include "hdfg/passes/analysis.h"
#include "translator/loops/access.h"
#include "translator/loops/winograd_form.h"

namespace hdfg::loops {
namespace {

/// kStrip and kLine of runtime/winograd.h.
constexpr int64_t kFilterStrip = 32;
constexpr int64_t kLineFloats = 16;

/// Below this, a layer is quick anyway, and keeps the rounding of the plain sum.
constexpr double kFewestWinogradProducts = 1 << 20;

struct LayerSizes {
  int64_t groups;
  double images;
  double height;
  double width;
  int64_t channels;
  int64_t filters;
};

/// The results that one set of products gives.
struct TileShape {
  int64_t height;
  int64_t width;

  [[nodiscard]] int64_t points() const { return (height + 2) * (width + 2); }
  [[nodiscard]] double count_in(const LayerSizes& sizes) const {
    return sizes.images * std::ceil(sizes.height / static_cast<double>(height)) *
           std::ceil(sizes.width / static_cast<double>(width));
  }
};

constexpr auto kTileShapes = std::to_array<TileShape>({{2, 2}, {4, 2}, {4, 4}});

int64_t whole_units(int64_t count, int64_t unit) { return (count + unit - 1) / unit * unit; }

/// Of multiplying each of `weights` by `uses` inputs. A network's weights come from memory on each run, which
/// takes as long as sixteen uses, and goes on beside them.
double cycles_of_products(double weights, double uses) {
  constexpr double kCyclesPerProduct = 1.0 / 16;
  constexpr double kUsesPerFetch = 16;
  return weights * std::max(uses, kUsesPerFetch) * kCyclesPerProduct;
}

/// The fastest shape, unless the plain sum is about as fast.
std::optional<TileShape> best_tile_shape(const LayerSizes& sizes) {
  constexpr double kCyclesPerTransformedPoint = 0.7;
  constexpr double kClearGain = 0.85;
  const auto pairs = static_cast<double>(sizes.channels * whole_units(sizes.filters, kLineFloats));
  const double pixels = sizes.images * sizes.height * sizes.width;
  if (sizes.channels < kLineFloats ||
      9 * pixels * static_cast<double>(sizes.groups * sizes.channels * sizes.filters) <
          kFewestWinogradProducts) {
    return std::nullopt;
  }
  std::optional<TileShape> best;
  double least = kClearGain * cycles_of_products(9 * pairs, pixels);
  for (const TileShape& shape : kTileShapes) {
    const auto points = static_cast<double>(shape.points());
    const double tiles = shape.count_in(sizes);
    const double transformed = tiles * points * static_cast<double>(sizes.channels + sizes.filters);
    const double cycles =
        cycles_of_products(points * pairs, tiles) + transformed * kCyclesPerTransformedPoint;
    if (cycles >= least) continue;
    least = cycles;
    best = shape;
  }
  return best;
}

/// The floats that each worker needs for a block of tiles; see `Work` in the runtime. A block fits the
/// second-level cache, unless it would then use each weight too few times to pay for fetching it.
Dim room_for_block(const TileShape& shape, int64_t channels, const Dim& tiles) {
  constexpr int64_t kCachedFloats = 64 * 1024;
  constexpr int64_t kLeastTiles = 30;
  const int64_t padded = whole_units(channels, kLineFloats);
  const int64_t per_tile = shape.points() * (padded + kFilterStrip);
  const int64_t most = padded <= 2 * kFilterStrip ? kCachedFloats / per_tile : kLeastTiles;
  const int64_t block = tiles.is_constant() ? std::min(tiles.offset(), most) : most;
  return padded + block * per_tile + shape.points() * 2 * kLineFloats;
}

/// The arguments that are the stride of `offset` along each list of ranges, if it has them all.
std::optional<std::vector<Argument>> take_strides(Offset& offset, const std::vector<Ranges>& axes) {
  std::vector<Argument> strides;
  for (const Ranges& axis : axes) {
    const std::optional<Dim> stride = take_stride(offset.fixed, axis);
    if (!stride || !offset.from_data.empty()) return std::nullopt;
    strides.push_back({*stride});
  }
  return strides;
}

/// The numbers in `arguments`, and the place of what they only read.
Shape numbers_in(const std::vector<Argument>& arguments) {
  Shape numbers;
  for (const Argument& argument : arguments) {
    if (const auto* number = std::get_if<Dim>(&argument.value)) numbers.push_back(*number);
    if (const auto* pointer = std::get_if<Pointer>(&argument.value);
        pointer != nullptr && !pointer->is_written)
      numbers.insert(numbers.end(), {pointer->buffer, pointer->offset});
    if (const auto* record = std::get_if<Record>(&argument.value))
      std::ranges::copy(numbers_in(record->fields), std::back_inserter(numbers));
  }
  return numbers;
}

class WinogradLowering {
 public:
  WinogradLowering(Builder& builder, const Nest& nest, Convolution3x3 layer)
      : builder_(builder), module_(builder.module), nest_(nest), layer_(std::move(layer)) {}

  bool run() {
    const std::optional<TileShape> shape = best_tile_shape(nominal_sizes());
    const std::optional<Record> weights = weights_record();
    if (!shape || !weights) return false;
    builder_.schedules_used.insert(Schedule::Winograd);
    builder_.when(has_combinations(nest_.ranges), [&] { add_convolution(*shape, *weights); });
    return true;
  }

 private:
  [[nodiscard]] Dim image_count() const { return count_of(layer_.images, builder_.facts()); }
  [[nodiscard]] Dim extent(size_t axis) const { return *extent_of(layer_.axes[axis].results); }
  [[nodiscard]] int64_t groups() const { return product(extents_of(layer_.groups)).offset(); }
  [[nodiscard]] int64_t channels() const { return extent_of(layer_.channels)->offset(); }
  [[nodiscard]] int64_t filters() const { return extent_of(layer_.filters)->offset(); }

  [[nodiscard]] LayerSizes nominal_sizes() const {
    // Images are mostly larger than the planner's middling size. A batch of unknown size is often one image,
    // on
    // which too large a tile loses most.
    const auto side = [&](size_t axis) {
      return builder_.planner.nominal(extent(axis)) * (extent(axis).is_constant() ? 1 : 2);
    };
    return {groups(), static_cast<double>(image_count().constant().value_or(1)), side(0), side(1), channels(),
            filters()};
  }

  [[nodiscard]] std::optional<Record> weights_record() const {
    Offset offset = offset_of(module_, layer_.weight);
    std::optional<std::vector<Argument>> fields = take_strides(
        offset,
        {layer_.groups, {layer_.filters}, {layer_.channels}, {layer_.axes[0].taps}, {layer_.axes[1].taps}});
    if (!fields) return std::nullopt;
    fields->front().label = "strides";
    fields->insert(fields->begin(), {Pointer{layer_.weight->slot, offset.fixed}});
    return Record{{}, std::move(*fields)};
  }

  /// `input` as the runtime reads it, if it is a tensor with its channels side by side, and zeros around it.
  [[nodiscard]] std::optional<Record> images_record(const Expr& input,
                                                    const std::array<Range, 2>& pixels) const {
    const std::optional<BoxedRead> boxed = as_boxed_read(input, pixels);
    if (!boxed) return std::nullopt;
    Offset offset = offset_of(module_, boxed->read);
    if (take_stride(offset.fixed, {layer_.channels}) != Dim(1)) return std::nullopt;
    std::optional<std::vector<Argument>> fields =
        take_strides(offset, {layer_.groups, layer_.images, {pixels[0]}, {pixels[1]}});
    if (!fields) return std::nullopt;
    fields->front().label = "strides";
    fields->insert(fields->begin(), {{Pointer{boxed->read->slot}}, {offset.fixed}});
    const auto bound = [&](const Expr& expr) { return builder_.facts().simplify(*as_dim(expr)); };
    fields->insert(fields->end(), {{bound(boxed->box[0].begin), "rows"},
                                   {bound(boxed->box[0].end)},
                                   {bound(boxed->box[1].begin), "columns"},
                                   {bound(boxed->box[1].end)}});
    return Record{{}, std::move(*fields)};
  }

  /// The input, copied first if the runtime cannot read it where it is.
  Record images() {
    std::array<Range, 2> pixels;
    std::map<std::string, Dim> positions;
    for (const size_t n : {0, 1}) {
      const SlidingAxis& axis = layer_.axes[n];
      pixels[n] = {module_.fresh_index(n == 0 ? "row" : "column"), poly(0), poly(extent(n) + 2)};
      positions.emplace(axis.results.index, *as_dim(axis.results.begin) + Dim::index(pixels[n].index));
      positions.emplace(axis.taps.index, *as_dim(axis.taps.begin));
    }
    const Expr input = substitute_indices(layer_.input, positions);
    if (std::optional<Record> record = images_record(input, pixels)) return std::move(*record);
    const Ranges all = joined(joined(layer_.groups, layer_.images), {pixels[0], pixels[1], layer_.channels});
    const BufferId copy = copy_of(builder_, input, all, "pixels", Sharing::Allowed);
    return *images_record(element_at(module_, copy, all), pixels);
  }

  /// Has the weights  transformed when an instance is made, once for all the layers that share them.
  BufferId panels(const TileShape& shape, const Record& weights) {
    Routine pack{
        "winograd.h",
        {"winograd::pack", {shape.height, shape.width}},
        {{weights}, {Dim(groups()), "groups"}, {Dim(channels()), "channels"}, {Dim(filters()), "filters"}}};
    for (const Statement& statement : module_.setup) {
      const auto* earlier = statement.as<Routine>();
      if (earlier != nullptr && earlier->callee.name == pack.callee.name &&
          earlier->callee.parameters == pack.callee.parameters &&
          numbers_in(earlier->arguments) == numbers_in(pack.arguments)) {
        return std::get<Pointer>(earlier->arguments.front().value).buffer;
      }
    }
    const Dim size = groups() * shape.points() * channels() * whole_units(filters(), kFilterStrip);
    const BufferId panels = module_.add(
        {module_.buffer(layer_.weight->slot).name + "_points", DType::F32, {size}, Storage::Prepared});
    pack.arguments.insert(pack.arguments.begin(), {Pointer{panels, 0, true}});
    module_.setup.push_back({std::move(pack)});
    return panels;
  }

  Record room(const TileShape& shape) {
    const Dim tiles = image_count() * floor_div(extent(0) + shape.height - 1, shape.height) *
                      floor_div(extent(1) + shape.width - 1, shape.width);
    const Dim floats = room_for_block(shape, channels(), tiles);
    const BufferId points =
        module_.add({"points", DType::F32, {Dim::index(kWorkers), floats}, Storage::Scratch});
    return {{}, {{Pointer{points, 0, true}}, {floats}}};
  }

  /// The part of `whole` from `first` to `last`, which are indices that count from its beginning.
  Range part_of(const Range& whole, const std::string& first, const std::string& last, int64_t typical) {
    const Dim size = *extent_of(whole);
    builder_.enter({first, poly(0), poly(size)});
    builder_.enter({last, poly(0), poly(size + 1)});
    builder_.planner.note(first, 0);
    builder_.planner.note(last, typical);
    const Dim begin = *as_dim(whole.begin);
    return {whole.index, poly(begin + Dim::index(first)), poly(begin + Dim::index(last))};
  }

  /// The rest of the equation, on the results of one tile.
  void add_epilogue(const TileShape& shape, const std::vector<std::string>& indices, BufferId sums) {
    builder_.enter({indices[0], poly(0), poly(groups())});
    bind_indices(builder_, layer_.groups, Dim::index(indices[0]));
    builder_.enter({indices[1], poly(0), poly(image_count())});
    bind_indices(builder_, layer_.images, Dim::index(indices[1]));
    const Ranges tile = {part_of(layer_.axes[0].results, indices[2], indices[3], shape.height),
                         part_of(layer_.axes[1].results, indices[4], indices[5], shape.width),
                         part_of(layer_.filters, indices[6], indices[7], kFilterStrip)};
    const Expr value = replaced(nest_.value, layer_.sum, element_at(module_, sums, tile));
    builder_.loops(std::span(tile).first(2), [&] {
      schedule(builder_, {{tile.back()}, nest_.target, value}, Sharing::Taken);
    });
  }

  void add_convolution(const TileShape& shape, const Record& weights) {
    const Record sizes{
        {},
        {{Dim(groups())}, {image_count()}, {extent(0)}, {extent(1)}, {Dim(channels())}, {Dim(filters())}}};
    const BufferId sums =
        module_.add({"sums", DType::F32, {shape.height, shape.width, kFilterStrip}, Storage::Sums});
    Routine routine{"winograd.h",
                    {"winograd::convolve", {shape.height, shape.width}},
                    {{Dim::index(kWorkers)},
                     {sizes},
                     {images()},
                     {weights},
                     {Pointer{panels(shape, weights)}},
                     {room(shape)}}};
    for (const char* stem : {"group", "image", "top", "bottom", "left", "right", "first", "last"})
      routine.indices.push_back(module_.fresh_index(stem));
    routine.given = {sums};
    routine.body = builder_.repeated([&] { add_epilogue(shape, routine.indices, sums); });
    builder_.add({std::move(routine)});
  }

  Builder& builder_;
  Module& module_;
  const Nest& nest_;
  Convolution3x3 layer_;
};

}  // namespace

bool lower_winograd(Builder& builder, const Nest& nest, Sharing sharing) {
  if (sharing == Sharing::Taken || !builder.machine.allows(Schedule::Winograd) ||
      !builder.machine.has_vectors(Op::Add, DType::F32) ||
      !builder.machine.has_vectors(Op::Mul, DType::F32)) {
    return false;
  }
  // Of several sums, the schedule of products stores all but one, and each then comes back here alone.
  const std::vector<Expr> sums = sums_in(nest);
  if (sums.size() != 1 || sums.front()->type != DType::F32) return false;
  std::optional<Convolution3x3> layer = convolution_3x3_of(builder.module, nest, sums.front());
  return layer && WinogradLowering(builder, nest, std::move(*layer)).run();
}

}  // namespace hdfg::loops
