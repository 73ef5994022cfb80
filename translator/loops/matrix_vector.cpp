#include "translator/loops/matrix_vector.h"

#include <algorithm>

#include "translator/loops/access.h"
#include "translator/loops/product_blocks.h"

namespace hdfg::loops {
namespace {

constexpr const char* kMatrixVectorRuntime = "matrix_vector.h";
constexpr int64_t kMostVectors = 5;

/// How the matrix is read.
enum class Walk : uint8_t {
  Panels,        ///< Packed when an instance is made, into one stream.
  AlongDepth,    ///< Where it is, as dot products.
  AlongColumns,  ///< Where it is, a few of its rows at a time.
};

struct MatrixVector {
  Contraction product;
  int64_t rows;
  Walk walk;
};

std::optional<Walk> walk_for(Builder& builder, const Contraction& product) {
  const double columns = nominal_count(builder, product.columns);
  const double depth = nominal_count(builder, product.depth);
  const Ranges all = joined(joined(used_by(product.right, product.batch), product.depth), product.columns);
  const std::optional<Matrix> matrix =
      as_matrix(builder.module, product.right, product.depth, product.columns);
  // Windows that overlap, as a filter's do, are no load on memory.
  const auto is_beyond = [&](const Dim& stride, double count) {
    return builder.planner.nominal(stride) >= count;
  };
  if (matrix && !is_beyond(matrix->row_stride, columns) && !is_beyond(matrix->column_stride, depth))
    return std::nullopt;
  constexpr double kShortestDot = 16;
  const bool has_dots = matrix && matrix->row_stride == 1 && depth >= kShortestDot;
  if (is_known_at_setup(builder.module, product.right, all) && (!has_dots || columns >= kColumnUnit))
    return Walk::Panels;
  if (has_dots) return Walk::AlongDepth;
  if (matrix && matrix->column_stride == 1 && columns >= kColumnUnit) return Walk::AlongColumns;
  return std::nullopt;
}

std::optional<MatrixVector> matrix_vector_of(Builder& builder, const Nest& nest, const Expr& sum) {
  if (!is_float(sum->type) || !builder.machine.has_vectors(Op::Add, sum->type) ||
      !builder.machine.has_vectors(Op::Mul, sum->type))
    return std::nullopt;
  const std::optional<Contraction> product = wide_product_of(builder, nest, sum, kMostVectors + 1);
  if (!product) return std::nullopt;
  constexpr double kFewestTerms = 2048;
  const std::optional<int64_t> rows = count_of(product->rows, builder.facts()).constant();
  const double columns = nominal_count(builder, product->columns);
  const double depth = nominal_count(builder, product->depth);
  if (!rows || *rows > kMostVectors || columns <= kMostVectors || depth < 4 || columns * depth < kFewestTerms)
    return std::nullopt;
  const std::optional<Walk> walk = walk_for(builder, *product);
  return walk ? std::optional(MatrixVector{*product, *rows, *walk}) : std::nullopt;
}

BlockPlan matrix_vector_blocks(Builder& builder, const MatrixVector& form) {
  constexpr double kBytesPerCycle = 20;
  constexpr double kProductBytesPerCycle = 56;
  constexpr double kEnoughBlocks = 4;
  const auto bytes = static_cast<double>(byte_size(form.product.sum->type));
  const double cycles =
      std::max(bytes / kBytesPerCycle / static_cast<double>(form.rows), bytes / kProductBytesPerCycle);
  // Only long parts of a matrix's rows are fetched ahead.
  int64_t columns = form.walk == Walk::AlongColumns ? 32 * kColumnUnit : kColumnUnit;
  const double all = nominal_count(builder, joined(form.product.batch, form.product.columns));
  while (columns > kColumnUnit && all < kEnoughBlocks * static_cast<double>(columns)) columns /= 2;
  return {form.rows, columns, cycles};
}

/// The arguments that say where a block's columns of the matrix are.
using MatrixArguments = std::function<std::vector<Argument>(const Stretch& columns)>;

MatrixArguments matrix_arguments(Builder& builder, const MatrixVector& form, Sharing sharing) {
  const Contraction& product = form.product;
  const Matrix right =
      strided(builder, product.right, product.batch, product.depth, product.columns, sharing);
  if (form.walk != Walk::Panels) {
    return [right, stride = form.walk == Walk::AlongDepth ? right.column_stride
                                                          : right.row_stride](const Stretch& columns) {
      return std::vector<Argument>{
          {Pointer{right.buffer, right.offset + columns.first * right.column_stride}}, {stride}};
    };
  }
  const Dim depth = count_of(product.depth, builder.facts());
  const Pointer panels =
      packed_right(builder, product, right, {kMatrixVectorRuntime, {"pack_stream"}, depth}, sharing);
  return [=](const Stretch& columns) {
    return std::vector<Argument>{{Pointer{panels.buffer, panels.offset + columns.first * depth}}};
  };
}

}  // namespace

bool is_matrix_vector(Builder& builder, const Nest& nest, const Expr& sum) {
  return matrix_vector_of(builder, nest, sum).has_value();
}

void add_matrix_vector(Builder& builder, const Nest& nest, const Expr& sum, Sharing sharing) {
  const MatrixVector form = *matrix_vector_of(builder, nest, sum);
  const Contraction& product = form.product;
  const char* const routine = form.walk == Walk::Panels       ? "multiply_stream"
                              : form.walk == Walk::AlongDepth ? "multiply_along_depth"
                                                              : "multiply_along_columns";
  builder.when(has_combinations(nest.ranges), [&] {
    std::optional<Matrix> left = as_matrix(builder.module, product.left, product.rows, product.depth);
    if (!left || left->column_stride != 1) {
      const Ranges all = joined(joined(used_by(product.left, product.batch), product.rows), product.depth);
      left = as_matrix(builder.module, tabulated(builder, product.left, all, "vectors", sharing),
                       product.rows, product.depth);
    }
    const MatrixArguments matrix = matrix_arguments(builder, form, sharing);
    for_each_block(
        builder, product, matrix_vector_blocks(builder, form), sharing, [&](const ProductBlock& block) {
          std::vector<Argument> arguments = {{Pointer{block.sums, 0, true}},
                                             {block.stride},
                                             {Pointer{left->buffer, left->offset}},
                                             {left->row_stride}};
          for (Argument& argument : matrix(block.columns)) arguments.push_back(std::move(argument));
          arguments.push_back({block.columns.count, "columns"});
          arguments.push_back({count_of(product.depth, builder.facts()), "depth"});
          builder.add({Routine{kMatrixVectorRuntime, {routine, {form.rows}}, std::move(arguments)}});
          finish_block(builder, nest, product, block);
        });
  });
}

}  // namespace hdfg::loops
