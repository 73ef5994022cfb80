#include "translator/loops/sparse_products.h"

#include <algorithm>
#include <array>

#include "hdfg/passes/analysis.h"
#include "translator/loops/access.h"
#include "translator/loops/product_blocks.h"
#include "translator/loops/product_operands.h"

namespace hdfg::loops {
namespace {

/// What a kept weight costs beside a dense one. A narrow panel loads more for each product, or leaves lanes
/// empty.
struct SparseWidth {
  int64_t columns;
  double cost;
};
constexpr auto kSparseWidths = std::to_array<SparseWidth>({{32, 1.15}, {16, 1.3}, {8, 2.4}, {4, 4.8}});

/// A constant as a matrix, whatever its axes.
struct WeightMatrix {
  Tensor data;
  std::vector<int64_t> rows;  ///< Offsets, along the depth.
  std::vector<int64_t> columns;

  [[nodiscard]] bool is_zero(size_t row, size_t first, size_t width) const {
    return std::all_of(columns.begin() + static_cast<ptrdiff_t>(first),
                       columns.begin() + static_cast<ptrdiff_t>(std::min(first + width, columns.size())),
                       [&](int64_t column) { return data.at(rows[row] + column).real == 0; });
  }
};

/// From a sample, so that dense weights take no time.
bool has_many_zeros(const Tensor& data) {
  constexpr int64_t kSamples = 1000;
  constexpr int64_t kLargePrime = 1'000'003;
  int64_t zeros = 0;
  for (int64_t n = 0; n < kSamples; ++n) zeros += data.at(n * kLargePrime % data.size()).real == 0 ? 1 : 0;
  return zeros > kSamples / 8;
}

/// What each combination of `ranges` adds to `offset`, which loses those terms.
std::optional<std::vector<int64_t>> take_offsets(Dim& offset, const Ranges& ranges) {
  std::vector<int64_t> offsets = {0};
  for (const Range& range : ranges) {
    const std::optional<Linear> parts = linear_in_index(offset, range.index);
    if (!parts || !parts->slope.is_constant()) return std::nullopt;
    offset = parts->rest;
    std::vector<int64_t> finer;
    for (const int64_t outer : offsets) {
      for (int64_t n = range.begin->value.integer; n < range.end->value.integer; ++n)
        finer.push_back(outer + n * parts->slope.offset());
    }
    offsets = std::move(finer);
  }
  return offsets;
}

std::optional<WeightMatrix> weight_matrix_of(const Module& module, const Contraction& product) {
  const Ranges both = joined(product.depth, product.columns);
  if (!is_known_at_setup(module, product.right, both)) return std::nullopt;
  const Tensor& data = module.buffer(product.right->slot).data;
  // Overlapping reads of a constant are no matrix of weights.
  if (count_of(both, {}).offset() > std::min<int64_t>(data.size(), INT32_MAX)) return std::nullopt;
  Offset offset = offset_of(module, product.right);
  std::optional<std::vector<int64_t>> rows = take_offsets(offset.fixed, product.depth);
  const std::optional<std::vector<int64_t>> columns = take_offsets(offset.fixed, product.columns);
  if (!rows || !columns || !offset.from_data.empty() || !offset.fixed.is_constant()) return std::nullopt;
  for (int64_t& row : *rows) row += offset.fixed.offset();
  return WeightMatrix{data, *rows, *columns};
}

/// As rt::SparsePanels.
struct KeptRows {
  int64_t width;
  double cost;  ///< As a share of the dense product's.
  std::vector<int32_t> steps = {};
  std::vector<int32_t> starts = {0};
};

KeptRows kept_rows_of(const WeightMatrix& matrix, const SparseWidth& width) {
  KeptRows kept{width.columns, 0};
  for (size_t first = 0; first < matrix.columns.size(); first += static_cast<size_t>(width.columns)) {
    for (size_t row = 0; row < matrix.rows.size(); ++row) {
      if (!matrix.is_zero(row, first, static_cast<size_t>(width.columns)))
        kept.steps.push_back(static_cast<int32_t>(row));
    }
    kept.starts.push_back(static_cast<int32_t>(kept.steps.size()));
  }
  kept.cost = width.cost * static_cast<double>(kept.steps.size()) * static_cast<double>(width.columns) /
              static_cast<double>(matrix.rows.size() * matrix.columns.size());
  return kept;
}

Tensor kept_weights(const WeightMatrix& matrix, const KeptRows& kept) {
  Tensor weights(matrix.data.type(), {std::max<int64_t>(std::ssize(kept.steps), 1), kept.width});
  for (size_t panel = 0; panel + 1 < kept.starts.size(); ++panel) {
    const int64_t first = static_cast<int64_t>(panel) * kept.width;
    for (int64_t n = kept.starts[panel]; n < kept.starts[panel + 1]; ++n) {
      const int64_t row = matrix.rows[static_cast<size_t>(kept.steps[static_cast<size_t>(n)])];
      for (int64_t j = first; j < std::min(first + kept.width, std::ssize(matrix.columns)); ++j)
        weights.set(n * kept.width + j - first, matrix.data.at(row + matrix.columns[static_cast<size_t>(j)]));
    }
  }
  return weights;
}

Tensor positions_tensor(const std::vector<int32_t>& positions) {
  Tensor tensor(DType::I32, {std::max<int64_t>(std::ssize(positions), 1)});
  std::ranges::copy(std::as_bytes(std::span(positions)), tensor.mutable_bytes().begin());
  return tensor;
}

/// The product in which the factor on that side is the right one, if that is a constant with many zeros.
std::optional<Contraction> with_sparse_right(Builder& builder, const Nest& nest, const Expr& sum,
                                             size_t side) {
  constexpr int64_t kFewestWeights = 1024;
  Contraction product{sum, body_of(sum)->args[1 - side], body_of(sum)->args[side]};
  if (product.right->op != Op::Read) return std::nullopt;
  const Buffer& buffer = builder.module.buffer(product.right->slot);
  if (buffer.storage != Storage::Constant || buffer.data.size() < kFewestWeights ||
      !has_many_zeros(buffer.data))
    return std::nullopt;
  for (const Range& range : in_memory_order(builder, nest.target, nest.ranges))
    (uses_index(product.right, range.index) ? product.columns : product.rows).push_back(range);
  if (product.columns.empty() || !used_by(product.left, product.columns).empty()) return std::nullopt;
  product.depth = in_memory_order(builder, product.left, ranges_of(sum));
  return epilogue_of(builder, nest, product) ? std::optional(product) : std::nullopt;
}

void add_sparse_product(Builder& builder, const Nest& nest, const Contraction& product,
                        const WeightMatrix& matrix, const KeptRows& kept, Sharing sharing) {
  constexpr int64_t kRows = 24;
  constexpr int64_t kColumns = 8 * kColumnUnit;
  constexpr double kCyclesPerTerm = 1.0 / 16;
  Module& module = builder.module;
  const auto add_constant = [&, name = module.buffer(product.right->slot).name](const char* suffix,
                                                                                const Tensor& data) {
    return module.add(
        {name + suffix, data.type(), {data.size()}, Storage::Constant, data.reshaped({data.size()})});
  };
  const BufferId weights = add_constant("_kept", kept_weights(matrix, kept));
  const BufferId steps = add_constant("_steps", positions_tensor(kept.steps));
  const BufferId starts = add_constant("_starts", positions_tensor(kept.starts));
  const Matrix left = strided(builder, product.left, {}, product.rows, product.depth, sharing);
  const RuntimeName routine{"multiply_sparse",
                            {product.sum->type, kept.width, left.row_stride.constant().value_or(0),
                             left.column_stride.constant().value_or(0)}};
  const BlockPlan plan{std::min(kRows, count_of(product.rows, builder.facts()).constant().value_or(kRows)),
                       kColumns, kCyclesPerTerm * kept.cost};
  for_each_block(builder, product, plan, sharing, [&](const ProductBlock& block) {
    const Record right{{},
                       {{Pointer{weights}},
                        {Pointer{steps}},
                        {Pointer{starts, floor_div(block.columns.first, kept.width)}}}};
    builder.add({Routine{"sparse_products.h",
                         routine,
                         {{Pointer{block.sums, 0, true}},
                          {block.stride},
                          {Pointer{left.buffer, left.offset + block.rows.first * left.row_stride}},
                          {left.row_stride},
                          {left.column_stride},
                          {right},
                          {block.rows.count, "rows"},
                          {block.columns.count, "columns"},
                          {count_of(product.depth, {}), "depth"}}}});
    finish_block(builder, nest, product, block);
  });
}

/// Nothing where the dense product is about as fast.
std::optional<KeptRows> best_kept_rows(const Module& module, const Contraction& product,
                                       const WeightMatrix& matrix) {
  // Windows must first be copied, and their dense product may have Winograd's method.
  const double most = as_matrix(module, product.left, product.rows, product.depth) ? 0.8 : 0.3;
  std::optional<KeptRows> best;
  for (const SparseWidth& width : kSparseWidths) {
    KeptRows kept = kept_rows_of(matrix, width);
    if (kept.cost < (best ? best->cost : most)) best = std::move(kept);
  }
  return best;
}

}  // namespace

bool lower_sparse_product(Builder& builder, const Nest& nest, Sharing sharing) {
  if (!builder.machine.allows(Schedule::SparseProducts)) return false;
  const std::vector<Expr> sums = sums_in_any_box(nest);
  for (const Expr& sum : sums) {
    if (!is_float(sum->type) || body_of(sum)->op != Op::Mul || as_bool(filter_of(sum)) != true ||
        !builder.machine.has_vectors(Op::Add, sum->type) ||
        !builder.machine.has_vectors(Op::Mul, sum->type)) {
      continue;
    }
    for (const size_t side : {1, 0}) {
      const std::optional<Contraction> product = with_sparse_right(builder, nest, sum, side);
      const std::optional<WeightMatrix> matrix =
          product ? weight_matrix_of(builder.module, *product) : std::nullopt;
      const std::optional<KeptRows> kept =
          matrix ? best_kept_rows(builder.module, *product, *matrix) : std::nullopt;
      // A block of rows in a fused group has a size that no buffer can have.
      if (!kept || (!has_fixed_extents(nest.ranges) &&
                    !as_matrix(builder.module, product->left, product->rows, product->depth)))
        continue;
      builder.schedules_used.insert(Schedule::SparseProducts);
      if (sums.size() > 1 && has_fixed_extents(nest.ranges)) {
        schedule_apart(builder, nest, sum, sharing);
      } else {
        builder.when(has_combinations(nest.ranges),
                     [&] { add_sparse_product(builder, nest, *product, *matrix, *kept, sharing); });
      }
      return true;
    }
  }
  return false;
}

}  // namespace hdfg::loops
