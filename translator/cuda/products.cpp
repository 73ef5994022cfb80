// Sums of products: on cuBLAS where they are large products of matrices, and else on tiles in shared memory.
#include <algorithm>

#include "translator/cuda/gpu.h"
#include "translator/loops/access.h"

namespace hdfg::cuda {
namespace {

using namespace loops;

// As in runtime/threads.h.
constexpr int64_t kTile = 64;
constexpr int64_t kTileDepth = 16;
constexpr int kTileThreads = 256;

/// Below these, most of a tile would be waste.
constexpr double kShortestTileSide = 8;
constexpr double kFewestTileProducts = 4096;
constexpr double kFewestCublasProducts = 1 << 18;
constexpr int64_t kMostCublasCalls = 16;

/// As `Matrices` of runtime/cublas.h, if the operand is that. Ranges that are not given stay in its offset.
std::optional<Argument> as_matrices(const KernelSite& site, const Expr& operand, const Ranges& batch,
                                    const Ranges& rows, const Ranges& columns, bool is_result) {
  std::optional<Matrix> matrix = as_matrix(site.module, operand, rows, columns);
  const std::optional<Dim> batch_stride = matrix ? take_stride(matrix->offset, batch) : std::nullopt;
  if (!batch_stride || !site.facts.proves_nonnegative(*batch_stride)) return std::nullopt;
  const bool is_transposed = matrix->column_stride != 1;
  const Dim line_stride = is_transposed ? matrix->column_stride : matrix->row_stride;
  if ((is_transposed && (matrix->row_stride != 1 || is_result)) ||
      !site.facts.proves_nonnegative(line_stride - product(extents_of(is_transposed ? rows : columns))))
    return std::nullopt;
  return Argument{Record{{},
                         {{Pointer{matrix->buffer, matrix->offset, is_result}},
                          {*batch_stride},
                          {line_stride},
                          {boolean(is_transposed), "is_transposed"}}}};
}

/// The first `looped` ranges of the batch are a loop on the host.
std::optional<Body> on_cublas(const Gpu& gpu, const KernelSite& site, const Nest& nest,
                              const Contraction& product, size_t looped) {
  const Ranges batch(product.batch.begin() + static_cast<ptrdiff_t>(looped), product.batch.end());
  const std::optional<Argument> left =
      as_matrices(site, product.left, batch, product.rows, product.depth, false);
  const std::optional<Argument> right =
      as_matrices(site, product.right, batch, product.depth, product.columns, false);
  if (!left || !right) return std::nullopt;
  bool reads_target = false;
  visit(nest.value, [&](const Expr& expr) {
    reads_target = reads_target || (expr->op == Op::Read && expr->slot == nest.target->slot);
  });
  Expr sums = nest.target;
  std::optional<Argument> result;
  if (!reads_target && sums->type == product.sum->type)
    result = as_matrices(site, sums, batch, product.rows, product.columns, true);
  if (!result) {
    const Ranges all = joined(joined(product.batch, product.rows), product.columns);
    sums = element_at(site.module,
                      site.module.add({"sums", product.sum->type, extents_of(all), Storage::Scratch}), all);
    result = as_matrices(site, sums, batch, product.rows, product.columns, true);
  }
  if (!result) return std::nullopt;
  const auto count = [&](const Ranges& ranges, const char* label) {
    return Argument{count_of(ranges, site.facts), label};
  };
  Body body = {{Routine{.file = "cublas.h",
                        .callee = {"multiply_on_cublas", {product.sum->type}},
                        .arguments = {{Dim::index(kPlatform)},
                                      count(batch, "batch"),
                                      count(product.rows, "rows"),
                                      count(product.columns, "columns"),
                                      count(product.depth, "depth"),
                                      *result,
                                      *left,
                                      *right},
                        .body = {}}}};
  while (looped-- > 0) body = {{For{product.batch[looped], std::move(body)}}};
  const Expr rest = replaced(nest.value, product.sum, sums);
  if (rest != nest.target) append(body, gpu.schedule(site, {nest.ranges, nest.target, rest}));
  return body;
}

class TiledProduct {
 public:
  TiledProduct(const KernelSite& site, const Nest& nest, const Contraction& product)
      : site_(site),
        module_(site.module),
        nest_(nest),
        product_(product),
        builder_(site.module, site.machine, site.facts) {}

  Body run() {
    builder_.schedules_used.insert(Schedule::Products);
    const DType type = product_.sum->type;
    const BufferId left = add_array("left_tile", {kTileDepth, kTile + 1}, true);
    const BufferId right = add_array("right_tile", {kTileDepth, kTile + 1}, true);
    const BufferId sums = add_array("sums", {kTile * kTile / kTileThreads}, false);
    const Range row_tiles{module_.fresh_index("row_tile"), poly(0),
                          poly(ceil_div(count(product_.rows), kTile))};
    const Range column_tiles{module_.fresh_index("column_tile"), poly(0),
                             poly(ceil_div(count(product_.columns), kTile))};
    const Ranges tiles = joined(product_.batch, {row_tiles, column_tiles});
    bind_indices(builder_, tiles, Dim::index(kBlock));
    const Dim first_row = Dim::index(row_tiles.index) * kTile;
    const Dim first_column = Dim::index(column_tiles.index) * kTile;
    const Range steps{module_.fresh_index("first_term"), poly(0), poly(count(product_.depth))};
    strided_loop(builder_, {&steps, 1}, 0, kTileDepth, [&] {
      fill_tile(left, product_.left, product_.rows, first_row, Dim::index(steps.index));
      fill_tile(right, product_.right, product_.columns, first_column, Dim::index(steps.index));
      call_routine(builder_, "multiply_tiles", {{Pointer{sums, 0, true}}, {Pointer{left}}, {Pointer{right}}});
    });
    Routine finish{.file = kThreadsFile,
                   .callee = {"for_each_sum"},
                   .arguments = {{Pointer{sums}},
                                 {first_row},
                                 {count(product_.rows), "rows"},
                                 {first_column},
                                 {count(product_.columns), "columns"}},
                   .indices = {module_.fresh_index("row"), module_.fresh_index("column")},
                   .given = {module_.add({"sum", type, {}, Storage::Local})},
                   .body = {}};
    finish.body = builder_.repeated([&] {
      bind_indices(builder_, product_.rows, Dim::index(finish.indices[0]));
      bind_indices(builder_, product_.columns, Dim::index(finish.indices[1]));
      builder_.start_nest(kNone);
      builder_.store(nest_.target, replaced(nest_.value, product_.sum, read(finish.given[0], type, {})));
    });
    builder_.add({std::move(finish)});
    return launched(site_, builder_, count(tiles), kTileThreads);
  }

 private:
  [[nodiscard]] Dim count(const Ranges& ranges) const { return count_of(ranges, site_.facts); }

  BufferId add_array(std::string name, Shape shape, bool is_shared) {
    const BufferId array =
        module_.add({std::move(name), product_.sum->type, std::move(shape), Storage::Array});
    builder_.add({Array{array, is_shared}});
    return array;
  }

  /// Neighbouring threads go along the operand's memory. What lies past its end is zero.
  void fill_tile(BufferId tile, const Expr& operand, const Ranges& side, const Dim& first,
                 const Dim& first_term) {
    const Range lines{module_.fresh_index("line"), poly(0), poly(kTile)};
    const Range terms{module_.fresh_index("term"), poly(0), poly(kTileDepth)};
    bool goes_along_side = false;
    visit(operand, [&](const Expr& expr) {
      goes_along_side = goes_along_side ||
                        (expr->op == Op::Read && stride_along(module_, expr, side.back().index) == Dim(1));
    });
    strided_loop(
        builder_, goes_along_side ? Ranges{terms, lines} : Ranges{lines, terms}, Dim::index(kThread),
        kTileThreads, [&] {
          const Expr place = read(tile, operand->type, {index_expr(terms.index), index_expr(lines.index)});
          const Dim line = first + Dim::index(lines.index);
          const Dim term = first_term + Dim::index(terms.index);
          const bool is_full = mod(count(side), kTile) == 0 && mod(count(product_.depth), kTileDepth) == 0;
          if (!is_full) builder_.store(place, zero(operand->type));
          builder_.when(
              is_full ? boolean(true)
                      : apply(Op::And, {is_below(line, count(side)), is_below(term, count(product_.depth))}),
              [&] {
                bind_indices(builder_, side, line);
                bind_indices(builder_, product_.depth, term);
                builder_.start_nest(kNone);
                builder_.store(place, operand);
              });
        });
  }

  const KernelSite& site_;
  Module& module_;
  const Nest& nest_;
  const Contraction& product_;
  Builder builder_;
};

}  // namespace

std::optional<Body> as_product(const Gpu& gpu, const KernelSite& site, const Nest& nest) {
  Builder estimator(site.module, site.machine, site.facts);
  const std::vector<Expr> sums = nest.ranges.empty() ? std::vector<Expr>() : sums_in(nest);
  for (const Expr& sum : sums) {
    const Expr& term = body_of(sum);
    if (term->op != Op::Mul || as_bool(filter_of(sum)) != true || is_complex(sum->type) ||
        byte_size(sum->type) < 4)
      continue;
    const std::optional<Contraction> product =
        contraction_of(site.module, nest, sum, term->args[0], term->args[1]);
    if (!product) continue;
    const double rows = nominal_count(estimator, product->rows);
    const double columns = nominal_count(estimator, product->columns);
    const double products = rows * columns * nominal_count(estimator, product->depth);
    if (std::min(rows, columns) < kShortestTileSide || products < kFewestTileProducts) continue;
    const bool is_large = products * nominal_count(estimator, product->batch) >= kFewestCublasProducts;
    for (size_t looped = 0;
         gpu.uses_cublas() && is_float(sum->type) && is_large && looped <= product->batch.size(); ++looped) {
      if (count_of(std::span(product->batch).first(looped), site.facts)
              .constant()
              .value_or(kMostCublasCalls + 1) > kMostCublasCalls)
        break;
      if (std::optional<Body> body = on_cublas(gpu, site, nest, *product, looped)) return body;
    }
    if (sums.size() == 1) return TiledProduct(site, nest, *product).run();
    const Expr stored = element_at(
        site.module, site.module.add({"sums", sum->type, extents_of(nest.ranges), Storage::Scratch}),
        nest.ranges);
    Body body = TiledProduct(site, {nest.ranges, stored, sum}, *product).run();
    append(body, gpu.schedule(site, {nest.ranges, nest.target, replaced(nest.value, sum, stored)}));
    return body;
  }
  return std::nullopt;
}

}  // namespace hdfg::cuda
