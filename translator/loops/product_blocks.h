// Runs a contraction block by block: a worker puts a block's sums into a buffer of its own, and finishes them
// while they are in its cache.
#pragma once

#include <functional>

#include "translator/loops/product_form.h"

namespace hdfg::loops {

/// Columns are rounded up to this in panels and in blocks of sums, which makes whole vectors at any width.
inline constexpr int64_t kColumnUnit = 32;

[[nodiscard]] Dim ceil_div(const Dim& size, int64_t unit);
[[nodiscard]] Dim rounded_up(const Dim& size, int64_t unit);

/// The product that `sum` is, with its rows and columns exchanged if it has fewer than `fewest_columns` and
/// more rows.
[[nodiscard]] std::optional<Contraction> wide_product_of(Builder& builder, const Nest& nest, const Expr& sum,
                                                         double fewest_columns);

/// Leading columns that the epilogue cannot merge with the last become part of the batch.
[[nodiscard]] Contraction with_mergeable_columns(Builder& builder, const Nest& nest, Contraction product);

/// The operand for each combination of `ranges`, as a read of a new buffer. A constant one is
/// filled when an instance is made.
[[nodiscard]] Expr tabulated(Builder& builder, const Expr& operand, const Ranges& ranges, std::string name,
                             Sharing sharing);

/// The operand as a matrix for each of `batch`, copied into one if need be.
[[nodiscard]] Matrix strided(Builder& builder, const Expr& operand, const Ranges& batch, const Ranges& rows,
                             const Ranges& columns, Sharing sharing);

/// How a routine `(panels, right, depth_stride, column_stride, depth, columns)` lays a right operand out.
struct PanelFormat {
  std::string file;
  RuntimeName packer;
  Dim column_room;  ///< In elements.
};

/// Packs `right` for each of the batch: if it is constant, when an instance is made.
[[nodiscard]] Pointer packed_right(Builder& builder, const Contraction& product, const Matrix& right,
                                   const PanelFormat& format, Sharing sharing);

/// Some consecutive rows or columns, counted from 0.
struct Stretch {
  Dim first;
  Dim count;

  /// The values that `range` has in it.
  [[nodiscard]] Range of(const Range& range) const;
};

struct ProductBlock {
  Stretch rows;
  Stretch columns;
  BufferId sums;  ///< Has a row of `stride` for each row.
  Dim stride;
};

struct BlockPlan {
  int64_t rows;
  std::optional<int64_t> columns;  ///< A multiple of kColumnUnit; or all of them.
  double cycles_per_term;
};

/// Calls `fill` inside loops over the batch and the blocks, which workers share if that pays.
void for_each_block(Builder& builder, const Contraction& product, const BlockPlan& plan, Sharing sharing,
                    const std::function<void(const ProductBlock&)>& fill);

/// Adds what the nest does with the sums of one block.
void finish_block(Builder& builder, const Nest& nest, const Contraction& product, const ProductBlock& block);

}  // namespace hdfg::loops
