// The passes that prepare a flat program for a target. Each is a pure function that keeps the program's
// results and its run-time errors. They change the top graph only, and leave calls as they are.
#pragma once

#include <span>
#include <string_view>

#include "hdfg/graph.h"

namespace hdfg {

/// Turns each param into a constant, or into the equation that broadcasts its default.
/// Throws one Error that lists every param that is used and has no value.
[[nodiscard]] Program params_to_constants(const Program& program);

/// Starts each block with its checks that read no data, and adds one for each size that could be negative.
/// Later passes may then drop a tensor without losing that error, and can rely on what is checked.
[[nodiscard]] Program check_sizes(const Program& program);

/// Rewrites the sizes that the checks settle: `min(N, 512)` is `N` where that is required. Ports keep theirs.
[[nodiscard]] Program simplify_sizes(const Program& program);

/// Replaces each `for` loop of one pass by its equations.
[[nodiscard]] Program open_single_loops(const Program& program);

/// Settles the comparisons, `//`, `%`, `min` and `max` of indices that their ranges decide.
[[nodiscard]] Program simplify_indices(const Program& program);

/// Computes equations of constants with the interpreter, and puts single elements and counts into their
/// readers. Leaves alone what would outgrow its inputs, such as a fill, and what fails, since it might never
/// run.
[[nodiscard]] Program fold_constants(const Program& program);

/// Writes `y[i] += x[i, k]` as a reduction, and an update of every element as a plain definition.
/// Float updates of one element may be reordered, as the terms of a reduction are.
[[nodiscard]] Program simplify_updates(const Program& program);

/// Drops operations that change no bit, such as `x * 1`, and multiplies by the inverse of a power of two.
[[nodiscard]] Program simplify_arithmetic(const Program& program);

/// Keeps one of each set of equal constants, and of a large matrix and its transpose. Reads only as much of
/// them as it takes to tell them apart.
[[nodiscard]] Program share_constants(const Program& program);

/// Keeps the first of the equations that differ only in the names of their indices, where the others can see
/// it.
[[nodiscard]] Program share_equations(const Program& program);

/// Has readers read through reshapes, transposes, slices and fills, unless a product would lose its matrices.
[[nodiscard]] Program forward_views(const Program& program);

/// Writes `sum(a * b)`, where `a` is a stored `x * 0.5`, as `sum(x * b) * 0.5`. This changes rounding.
[[nodiscard]] Program hoist_scales(const Program& program);

/// Computes a tensor's elements where they are read, so that it is never stored. Copies, slices and fills go
/// into every reader; other work goes only where no element is computed twice.
[[nodiscard]] Program fuse_elementwise(const Program& program);

/// Reads a row of a table in the place of a product of a one-hot tensor with finite, constant weights.
[[nodiscard]] Program gather_one_hots(const Program& program);

/// Folds a constant scale and shift after a product, as in batch norm, into its constant weights and one
/// bias. This changes rounding.
[[nodiscard]] Program fold_scales(const Program& program);

/// Drops the nodes that nothing uses and that cannot fail.
[[nodiscard]] Program remove_dead_code(const Program& program);

struct Pass {
  std::string_view name;
  Program (*run)(const Program&);
  bool is_optional;               ///< It only makes the program faster.
  std::string_view summary = {};  ///< For `--list-passes`.
};

/// In the order in which they run.
[[nodiscard]] std::span<const Pass> all_passes();

/// Runs the table, without the optional passes unless `optimize`, and verifies the program after each.
[[nodiscard]] Program run_passes(Program program, bool optimize);

}  // namespace hdfg
