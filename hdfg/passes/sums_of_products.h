// What the passes need to know about contractions.
#pragma once

#include <vector>

#include "hdfg/graph.h"

namespace hdfg {

/// `sum[...](a * b)`
[[nodiscard]] bool is_sum_of_products(const Expr& expr);
/// The different ones in `value` that are inside no other reduction.
[[nodiscard]] std::vector<Expr> sums_of_products_in(const Expr& value);
/// `sum` with another factor on that side, 0 or 1.
[[nodiscard]] Expr with_factor(const Expr& sum, size_t side, const Expr& factor);
/// `root` with `replacement` wherever it has `part`.
[[nodiscard]] Expr with_part_replaced(const Expr& root, const Expr& part, const Expr& replacement);
/// Whether the equation uses the input that this factor of `sum` reads for nothing else.
[[nodiscard]] bool is_only_read(const Node& node, const Expr& sum, size_t side);

/// Counts the sides of the equation's factors that a matrix with two strides cannot describe: the summed
/// ranges, and those that only this factor uses. A target copies such a factor, or treats it as windows.
[[nodiscard]] int count_unstrided_sides(const Graph& graph, const Node& node);

}  // namespace hdfg
