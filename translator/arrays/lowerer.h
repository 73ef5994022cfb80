// Lowers the expressions of one node. Each part of the class is in the file of its name.
//
// Every range becomes an axis from 0. One whose length varies becomes the box around it, with a mask. An
// expression is computed at all points of its box, so a read that a mask skips is padded or clamped.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "translator/arrays/access.h"
#include "translator/arrays/space.h"
#include "translator/config/config.h"

namespace hdfg::arrays {

using Indices = std::map<std::string, Dim>;

/// Ranges as axes, with the expressions that stand inside them.
struct Nest {
  std::vector<Axis> axes = {};
  std::vector<Expr> conditions = {};  ///< Each is computed only where the earlier ones hold.
  Expr value = {};
  std::vector<Expr> target = {};

  /// With one axis gone, and `index` in its place.
  [[nodiscard]] Nest fixed(const std::string& axis, const Dim& index) const;
  void replace(const std::function<Expr(const Expr&)>& replacement);
};

/// A temporary up to this many elements is cheaper than a loop that avoids it.
inline constexpr int64_t kFewPoints = int64_t{1} << 20;
/// A window of up to this many elements is written out as that many slices.
inline constexpr int64_t kMostUnrolled = 32;

class Lowerer {
 public:
  /// A tensor that expressions read by slot.
  struct Slot {
    ValueId id;
    std::string name;
  };

  Lowerer(Builder& builder, const TargetConfig& config, std::vector<Slot> slots)
      : builder_(builder), config_(config), slots_(std::move(slots)) {}

  // expressions.cpp
  Array lower(const Expr& expr, const Space& space);

  // writes.cpp
  /// `loops` gives the names that the loops around the equation have been given.
  ValueId equation(const Equation& equation, const hdfg::Value& output, const Indices& loops,
                   const Space& space);

 private:
  /// What is written, and how.
  struct Write {
    std::optional<Op> update;
    std::string name;
  };
  /// One term of a reduction, or one pass of a write: from what came before it and its index.
  using Pass = std::function<ValueId(ValueId before, const Dim& index, const Space&)>;

  // layout.cpp
  /// With one axis for each of `axes`, of size 1 where the array lacks it; leading ones are left out.
  ValueId aligned(const Array& array, const Names& axes);
  /// With just those axes, at their full size.
  ValueId arranged(const Array& array, const Names& axes, const Space& space);
  /// `make` on the operands, aligned to the axes of them all.
  Array combine(const std::vector<Array>& operands, const Space& space,
                const std::function<ValueId(const Values&)>& make);
  Array apply(Op op, const std::vector<Array>& operands, const Space& space);
  Array where(const Array& condition, const Array& x, const Array& y, const Space& space);
  Array all_of(std::span<const Array> masks, const Space& space);
  [[nodiscard]] bool is_spelt(ValueId made);

  // expressions.cpp
  Array lower_anew(const Expr& expr, const Space& space);
  Array polynomial(const Dim& dim, const Space& space);
  Array operation(Op op, const std::vector<Expr>& operands, const Space& space);
  Array choice(const Expr& expr, const Space& space);
  Array picked(const Expr& expr, const Space& space);
  std::optional<Array> pieces(const Expr& choice, const Space& space);
  Space given(const Expr& condition, const Space& space);
  Space given(std::span<const Expr> conditions, Space space);

  // reads.cpp
  int add_slot(ValueId id, std::string name);
  [[nodiscard]] Slot slot_of(const Expr& read) const { return slots_[static_cast<size_t>(read->slot)]; }
  Array element(const Expr& read, const Space& space);
  Array gathered(ValueId x, const std::vector<Names>& groups,
                 const std::vector<std::optional<Array>>& indices, const Space& space);
  Array position(const Expr& subscript, const Dim& size, const Space& space);
  void require(const Expr& condition, const std::string& name, const Space& space);
  void require_inside(std::span<const Expr> subscripts, const Shape& shape, const std::string& name,
                      const Space& space);
  /// Each `x[i - 1] if i > 0 else 0` as a read of a padded tensor.
  Expr with_padding(const Expr& expr, const Space& space);
  [[nodiscard]] bool reads_inside(const Expr& expr, const Facts& facts) const;

  // nests.cpp
  Axis new_axis(const std::string& index, Dim count);
  /// The ranges as axes of `nest`, whose expressions use them. On failure: the first range that has no box.
  std::optional<size_t> enter(std::span<const Range> ranges, Indices indices, Nest& nest,
                              const Shape& target_shape, const Space& space);
  void split_axes(Nest& nest, const Space& space);
  /// The size of an axis that `index` alone subscripts; with `is_certain`, at every point.
  [[nodiscard]] std::optional<Dim> home_of(const std::string& index, const Nest& nest,
                                           const Shape& target_shape, bool is_certain) const;
  /// `pass` for each index of the axis, from `first`: written out if `is_unrolled`, else in a loop.
  ValueId in_turn(const Axis& axis, bool is_unrolled, ValueId first, const Space& space, const Pass& pass);

  // reductions.cpp
  Array reduction(const Expr& expr, const Space& space);
  Array winner(const Expr& expr, const Space& space);
  Array mean(const Expr& expr, const Space& space);
  Array ragged(const Expr& expr, const Space& space);
  std::optional<Array> running_sum(const Nest& nest, const Space& space);
  Array reduce_nest(Reduction kind, Nest nest, const Space& space);
  Array reduce_in_turn(Reduction kind, const Nest& nest, const Axis& axis, bool is_unrolled,
                       const Space& space);
  Array reduce_whole(Reduction kind, const Nest& nest, const Space& space);
  Array reduce_array(Reduction kind, const Array& terms, const Names& axes, const Space& space);

  // contraction.cpp
  std::optional<Array> contraction(const Nest& nest, const Space& space);
  Array contract_all(std::vector<Array> factors, const Names& summed, const Space& space);
  Array contract(Array x, Array y, const Names& summed, const Space& space);
  std::optional<Array> matrix_product(const Array& x, const Array& y, const std::string& summed);

  // convolution.cpp
  std::optional<Array> convolution(const Nest& nest, const Space& space);

  // writes.cpp
  ValueId write_ranges(const Equation& equation, const Write& write, ValueId base, const Indices& loops,
                       const Space& space);
  ValueId write_nest(Nest nest, const Write& write, ValueId base, const Space& space);
  void gather_terms(Nest& nest, Op update, const Shape& shape, const Space& space);
  ValueId write_strips(const Nest& nest, const Write& write, ValueId base, const Space& space);
  ValueId write_rows(const Nest& nest, const Write& write, ValueId base, const Space& space);

  Builder& builder_;
  const TargetConfig& config_;
  std::vector<Slot> slots_;
  int axes_made_ = 0;
};

/// `design.yaml:12: message`, for a check that fails at run time.
[[nodiscard]] std::string located(const Location& at, const std::string& message);
/// The axes of the nest's value and conditions.
[[nodiscard]] Names axes_used(const Nest& nest, const Space& inside);
/// Whether an array over `axes` is shown to have at most kFewPoints elements.
[[nodiscard]] bool is_small(const Names& axes, const Space& space);
/// Whether computing `expr` over `axes` takes a temporary that is larger than all that it reads, and not
/// small.
[[nodiscard]] bool is_inflated(const Expr& expr, const Names& axes, const Space& space);
/// The axis of `axes` that a loop is shortest over.
[[nodiscard]] const Axis& shortest(const std::vector<Axis>& axes, const Names& among);
/// The operands of a product; anything else is its own one factor.
[[nodiscard]] std::vector<Expr> factors_of(const Expr& product, const Space& space);
/// The operands of a chain of `and`.
[[nodiscard]] std::vector<Expr> conjuncts_of(const Expr& condition);

}  // namespace hdfg::arrays
