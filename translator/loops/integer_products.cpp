#include "translator/loops/integer_products.h"

#include <algorithm>

#include "hdfg/passes/analysis.h"
#include "hdfg/passes/integer_bounds.h"
#include "translator/loops/access.h"
#include "translator/loops/normalize.h"
#include "translator/loops/product_blocks.h"

namespace hdfg::loops {
namespace {

constexpr const char* kIntegerRuntime = "integer_products.h";
constexpr double kFewestIntegerColumns = 6;
/// The depth is padded to this.
constexpr int64_t kDepthUnit = 4;

/// A factor is `small + shift`.
struct ShiftedFactor {
  Expr small;
  Expr shift;
};

std::optional<ShiftedFactor> with_shift(const Expr& value, const Expr& shift) {
  const std::optional<NarrowForm> form = narrow_form_of(integer_bounds(value));
  if (!form) return std::nullopt;
  const Expr offset = constant(integer_scalar(form->offset, value->type));
  return ShiftedFactor{form->narrowed(value), form->offset == 0 ? shift : apply(Op::Add, {shift, offset})};
}

std::optional<ShiftedFactor> shifted_factor(const Builder& builder, const Nest& nest, const Expr& factor,
                                            const Ranges& depth) {
  if (factor->op == Op::Add || factor->op == Op::Sub) {
    // It will be read even where the depth is empty.
    const Expr& shift = factor->args[1];
    if (used_by(shift, depth).empty() &&
        is_safe(builder.module, shift, Context{builder.facts()}.inside(nest.ranges).facts)) {
      if (auto found = with_shift(factor->args[0], factor->op == Op::Add ? shift : apply(Op::Neg, {shift})))
        return found;
    }
  }
  return with_shift(factor, zero(factor->type));
}

/// The sum along the depth for each of `across`, where `operand` is of a narrower type or the sum's own.
Expr depth_sums(Builder& builder, const Contraction& product, const Expr& operand, const Ranges& across,
                std::string name, Sharing sharing) {
  const Expr sums = with_fresh_indices(
      builder.module, reduce(Reduction::Sum, product.depth, boolean(true), cast(product.sum->type, operand)));
  const Ranges ranges = used_by(sums, joined(product.batch, across));
  return ranges.empty() ? sums : tabulated(builder, sums, ranges, std::move(name), sharing);
}

/// `sum((a + p) * (b + q))` is `sum(a * b) + p * sum(b + q) + q * sum(a)`. Gives the nest with that in place
/// of the sum, which now stands for the first part only.
Nest with_shifts_multiplied_out(Builder& builder, const Nest& nest, const Contraction& product,
                                const ShiftedFactor& left, const ShiftedFactor& right, Sharing sharing) {
  Expr whole = product.sum;
  const auto add = [&](const Expr& shift, const Expr& other, const Ranges& across, std::string name) {
    if (shift == zero(shift->type)) return;
    whole = apply(Op::Add, {whole, apply(Op::Mul, {shift, depth_sums(builder, product, other, across,
                                                                     std::move(name), sharing)})});
  };
  add(left.shift, product.right, product.columns, "column_sums");
  add(right.shift, left.small, product.rows, "row_sums");
  return {nest.ranges, nest.target, replaced(nest.value, product.sum, whole)};
}

/// Wide blocks prepare their rows less often, but there must be enough to share.
BlockPlan integer_blocks(Builder& builder, const Contraction& product) {
  constexpr int64_t kRows = 24;
  constexpr double kEnoughBlocks = 8;
  constexpr double kCyclesPerTerm = 1.0 / 24;
  const double bands =
      nominal_count(builder, product.batch) * std::max(1.0, nominal_count(builder, product.rows) / kRows);
  int64_t columns = 8 * kColumnUnit;
  while (columns > kColumnUnit &&
         bands * nominal_count(builder, product.columns) < kEnoughBlocks * static_cast<double>(columns))
    columns /= 2;
  return {std::min(kRows, count_of(product.rows, builder.facts()).constant().value_or(kRows)), columns,
          kCyclesPerTerm};
}

void multiply_small(Builder& builder, const Nest& nest, const Contraction& product, Sharing sharing) {
  const Matrix left = strided(builder, product.left, product.batch, product.rows, product.depth, sharing);
  const Matrix right =
      strided(builder, product.right, product.batch, product.depth, product.columns, sharing);
  const Dim depth = count_of(product.depth, builder.facts());
  const Dim padded = rounded_up(depth, kDepthUnit);
  const Dim column_room = padded + static_cast<int64_t>(4 / byte_size(product.right->type));
  const auto routine = [&](std::string name) {
    return RuntimeName{std::move(name), {product.left->type, product.right->type}};
  };
  const Pointer panels = packed_right(builder, product, right,
                                      {kIntegerRuntime, routine("pack_integers"), column_room}, sharing);
  const BlockPlan plan = integer_blocks(builder, product);
  for_each_block(builder, product, plan, sharing, [&](const ProductBlock& block) {
    const BufferId spare =
        builder.module.add({"left_rows", DType::I16, {plan.rows, padded}, Storage::Scratch});
    builder.provide(spare);
    builder.add({Routine{kIntegerRuntime,
                         routine("multiply_integers"),
                         {{Pointer{block.sums, 0, true}},
                          {block.stride},
                          {Pointer{left.buffer, left.offset + block.rows.first * left.row_stride}},
                          {left.row_stride},
                          {left.column_stride},
                          {Pointer{panels.buffer, panels.offset + block.columns.first * column_room}},
                          {block.rows.count, "rows"},
                          {block.columns.count, "columns"},
                          {depth, "depth"},
                          {Pointer{spare, 0, true}}}}});
    finish_block(builder, nest, product, block);
  });
}

}  // namespace

bool is_integer_product(Builder& builder, const Nest& nest, const Expr& sum) {
  if ((sum->type != DType::I32 && sum->type != DType::U32) ||
      !builder.machine.has_vectors(Op::Add, sum->type) || !builder.machine.has_vectors(Op::Mul, sum->type)) {
    return false;
  }
  const std::optional<Contraction> product = wide_product_of(builder, nest, sum, kFewestIntegerColumns);
  if (!product || !shifted_factor(builder, nest, product->left, product->depth) ||
      !shifted_factor(builder, nest, product->right, product->depth)) {
    return false;
  }
  constexpr double kFewestTerms = 2048;
  // Fewer do not pay for packing the right factor in each run.
  constexpr double kFewestRowsToPack = 4;
  const double rows = nominal_count(builder, product->rows);
  const double columns = nominal_count(builder, product->columns);
  const double depth = nominal_count(builder, product->depth);
  return columns >= kFewestIntegerColumns && depth >= kDepthUnit && rows * columns * depth >= kFewestTerms &&
         (rows >= kFewestRowsToPack ||
          is_known_at_setup(builder.module, product->right,
                            used_by(product->right, joined(nest.ranges, product->depth))));
}

void add_integer_product(Builder& builder, const Nest& nest, const Expr& sum, Sharing sharing) {
  builder.when(has_combinations(nest.ranges), [&] {
    const Contraction whole = *wide_product_of(builder, nest, sum, kFewestIntegerColumns);
    const ShiftedFactor left = *shifted_factor(builder, nest, whole.left, whole.depth);
    const ShiftedFactor right = *shifted_factor(builder, nest, whole.right, whole.depth);
    const Nest corrected = with_shifts_multiplied_out(builder, nest, whole, left, right, sharing);
    Contraction product = whole;
    product.left = left.small;
    product.right = right.small;
    multiply_small(builder, corrected, with_mergeable_columns(builder, corrected, product), sharing);
  });
}

}  // namespace hdfg::loops
