// Finds sums of products in a nest, and says what each index and operand is to them. Schedules share this.
#pragma once

#include <optional>
#include <vector>

#include "translator/loops/nest.h"

namespace hdfg::loops {

struct Matrix {
  BufferId buffer;
  Dim offset;
  Dim row_stride = 0;
  Dim column_stride = 0;
  friend bool operator==(const Matrix&, const Matrix&) = default;
};

using Ranges = std::vector<Range>;

[[nodiscard]] Ranges joined(Ranges first, const Ranges& second);
[[nodiscard]] Ranges used_by(const Expr& expr, Ranges ranges);
[[nodiscard]] Shape extents_of(const Ranges& ranges);
/// How many combinations to plan for.
[[nodiscard]] double nominal_count(Builder& builder, const Ranges& ranges);
/// The element of a buffer that has an axis for each range.
[[nodiscard]] Expr element_at(const Module& module, BufferId buffer, const Ranges& ranges);
[[nodiscard]] Expr replaced(const Expr& root, const Expr& old, const Expr& replacement);

/// The sums that are computed for every combination of the nest's ranges. None unless their ranges and the
/// nest's form a box, and nothing in the nest can fail.
[[nodiscard]] std::vector<Expr> sums_in(const Nest& nest);
/// The same, where the size of the box may depend on the indices around it.
[[nodiscard]] std::vector<Expr> sums_in_any_box(const Nest& nest);
/// Whether a buffer can have these extents.
[[nodiscard]] bool has_fixed_extents(const Ranges& ranges);

/// Stores `sum` for every combination, then schedules the rest: only one sum can finish in registers.
void schedule_apart(Builder& builder, const Nest& nest, const Expr& sum, Sharing sharing);

/// `sum[depth](left * right)`, or another term of two operands, for each of batch, rows and columns.
struct Contraction {
  Expr sum;
  Expr left;            ///< Uses no column.
  Expr right;           ///< Uses no row.
  Ranges batch = {};    ///< Both operands use them, or neither.
  Ranges rows = {};     ///< May be none.
  Ranges columns = {};  ///< The last runs along the target's elements.
  Ranges depth = {};
};

/// The roles of the nest's ranges in a sum over a term of `first` and `second`, which may come out swapped.
/// Nothing unless exactly one of the two uses the index that runs along the target.
[[nodiscard]] std::optional<Contraction> contraction_of(const Module& module, const Nest& nest,
                                                        const Expr& sum, Expr first, Expr second);

/// The step of `offset` for each combination of `ranges`, if all are the same. Leaves in it the first's
/// offset.
[[nodiscard]] std::optional<Dim> take_stride(Dim& offset, const Ranges& ranges);

/// The operand as a matrix, if it is a read that moves evenly along both.
[[nodiscard]] std::optional<Matrix> as_matrix(const Module& module, const Expr& operand, const Ranges& rows,
                                              const Ranges& columns);

/// A new buffer with an axis for each range, filled with the operand.
[[nodiscard]] BufferId copy_of(Builder& builder, const Expr& operand, const Ranges& ranges, std::string name,
                               Sharing sharing);

/// What a cast takes, where no rounding or saturation rule is involved; else the operand itself.
[[nodiscard]] const Expr& without_widening(const Expr& operand);

/// Whether Module::setup can read the operand for each combination of `ranges`: it reads only constants, and
/// depends on no other index and no symbol.
[[nodiscard]] bool is_known_at_setup(const Module& module, const Expr& operand, const Ranges& ranges);

/// The panels that setup already makes with these further arguments, as it does where layers share weights.
[[nodiscard]] std::optional<Pointer> packed_earlier(const Module& module, const RuntimeName& packer,
                                                    DType type, std::span<const Argument> arguments);

/// Holds if no range is empty. An operand's reads are known to be safe only where the design makes them.
[[nodiscard]] Expr has_combinations(const Ranges& ranges);

/// Takes the place of a sum while its epilogue is rearranged: it uses no index, and nothing folds it.
[[nodiscard]] Expr stand_in_for(const Expr& sum);

/// What the nest does with `stand_in_for(product.sum)`, with the columns as one range, if it can run so.
[[nodiscard]] std::optional<Nest> epilogue_of(Builder& builder, const Nest& nest, const Contraction& product);

}  // namespace hdfg::loops
