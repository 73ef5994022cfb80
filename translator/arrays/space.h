// Where an expression is lowered: the indices that have become axes, and what is known there.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "hdfg/facts.h"
#include "translator/arrays/builder.h"

namespace hdfg::arrays {

using Names = std::vector<std::string>;

/// An index that runs from 0 to `count`, all at once. Its name is unique within a node.
struct Axis {
  std::string name;
  Dim count;
};

/// An expression's value at every point: a tensor with one axis for each index that it depends on.
struct Array {
  ValueId id;
  Names axes = {};
};

/// A value: each `with_…` gives an inner space, which remembers what the outer ones have lowered.
class Space {
 public:
  [[nodiscard]] Space with_axes(const std::vector<Axis>& axes) const;
  /// Inside a rolled loop, whose index has one value at a time.
  [[nodiscard]] Space with_loop(const Range& range) const;
  /// Only the points where `condition`, whose value is `mask`, holds will be used.
  [[nodiscard]] Space with_mask(const Expr& condition, Array mask) const;
  /// In a block that runs only where the condition on sizes has this value.
  void assume(const Expr& condition, bool value = true);

  /// What holds even where an axis is empty.
  [[nodiscard]] const Facts& outside() const { return outside_; }
  /// What holds at every point, and what holds at those that are used.
  [[nodiscard]] const Facts& everywhere() const { return everywhere_; }
  [[nodiscard]] const Facts& where_used() const { return where_used_; }
  [[nodiscard]] const std::vector<Array>& masks() const { return masks_; }

  /// The axes that `expr` does not use and that could be empty although no symbol is 0, as `1 <= i < N` can.
  /// It is then computed, and used nowhere.
  [[nodiscard]] Names doubtful_axes(const Expr& expr) const;
  /// What holds wherever `expr` is computed.
  [[nodiscard]] Facts where_computed(const Expr& expr) const;
  /// Whether it could be computed at a point that is not used.
  [[nodiscard]] bool may_skip(const Expr& expr) const {
    return !masks_.empty() || !doubtful_axes(expr).empty();
  }

  [[nodiscard]] const Dim& count(const std::string& axis) const;
  [[nodiscard]] Shape shape(const Names& axes) const;
  /// In the order in which the axes were entered.
  [[nodiscard]] Names ordered(const Names& axes) const;
  [[nodiscard]] Names axes_of(const Expr& expr) const;
  [[nodiscard]] Names axes_of(const Dim& dim) const { return axes_of(poly(dim)); }
  /// `wanted`, changed until no loop around has that name.
  [[nodiscard]] std::string loop_name(const std::string& wanted) const;

  /// `max(size, 0)`, as simple as it can be shown to be.
  [[nodiscard]] Dim clamped(const Dim& size) const;
  enum class Side : uint8_t { Least, Greatest };
  /// A bound on `dim` that uses no axis, and unless `keeps_loops` no loop's index either.
  [[nodiscard]] std::optional<Dim> bound(const Dim& dim, Side side, bool keeps_loops = false) const;

  [[nodiscard]] const Array* recall(const Expr& expr) const;
  void remember(const Expr& expr, const Array& array) const;

 private:
  struct Memory {
    std::shared_ptr<const Memory> outer;
    /// The expression is kept so that its id is not used again.
    std::unordered_map<const Expr::Node*, std::pair<Expr, Array>> arrays = {};
  };

  [[nodiscard]] Space inner() const;
  /// Whether `dim` grows with `atom` (1), shrinks (-1) or is not shown to do either (0).
  [[nodiscard]] int direction(const std::optional<Linear>& parts) const;
  [[nodiscard]] std::optional<Dim> bound_through(const Dim& dim, const Atom& atom, Side side,
                                                 bool keeps_loops) const;

  std::vector<Axis> axes_;
  Names doubtful_;
  std::vector<Range> loops_;
  std::vector<Array> masks_;
  Facts outside_;
  Facts everywhere_;
  Facts where_used_;
  std::shared_ptr<Memory> memory_;  ///< None outside an equation.
};

[[nodiscard]] bool holds(const Names& names, const std::string& name);
[[nodiscard]] bool covers(const Names& names, const Names& others);
/// These keep the order of `names`.
[[nodiscard]] Names common(const Names& names, const Names& others);
[[nodiscard]] Names without(const Names& names, const Names& others);
[[nodiscard]] Names joined(const Names& names, const Names& others);
[[nodiscard]] Names names_of(const std::vector<Axis>& axes);
[[nodiscard]] int64_t position_of(const Names& names, const std::string& name);

}  // namespace hdfg::arrays
