// How an equation's ranges are cut, and what one rank's part of it then reads.
#pragma once

#include <span>

#include "hdfg/passes/analysis.h"
#include "translator/mpi/layout.h"

namespace hdfg::mpi {

/// A rank takes the values of one index for which `index + offset` is in `region`.
struct Split {
  size_t range;
  Dim offset;
  Span region;
  std::optional<size_t> axis =
      {};         ///< Of the result. With none, the ranks compute parts of the same elements.
  Dim scale = 1;  ///< How many of that axis each value of the index writes.
};
using Splits = std::vector<Split>;

[[nodiscard]] Axes axes_of(const Splits& splits);
/// Of a result that is computed so.
[[nodiscard]] Layout layout_under(const Splits& splits, const Shape& shape);

/// Writes each `x[(i + 1) % N]` as a choice between a read near `i` and one at the axis's other end.
[[nodiscard]] Program with_wraps_as_choices(const Program& program);

/// Each rank computes its own block, along those axes of `wanted` whose subscripts allow that.
[[nodiscard]] Splits splits_of_result(const Equation& equation, const Shape& shape, const Placement& wanted,
                                      const Facts& facts);

/// Adds splits of the ranges from `first` on that go along a split axis of what they read.
void add_splits_of_terms(const Node& node, size_t first,
                         const std::function<const Layout&(ValueId)>& layout_of_value, const Facts& facts,
                         Splits& splits);

/// Where a split's position is `p`, a subscript is from `scale * p + low` to `scale * p + high`. With a scale
/// of 0 it stays at one end of its axis, and there is no split.
struct Reach {
  size_t split;
  Dim scale;
  Dim low;
  Dim high;
};

/// The reads of one tensor that move alike. An axis with no reach is needed whole.
struct Need {
  ValueId value;
  std::vector<std::optional<Reach>> reaches;

  [[nodiscard]] bool stays_at_an_end() const;
  [[nodiscard]] bool moves_as(const Need& other) const;
  [[nodiscard]] Layout layout(const Splits& splits, const Shape& shape) const;
};

/// `graph` has the shapes of whole tensors, and `there` starts with the equation's ranges.
[[nodiscard]] Need need_of(const Graph& graph, const Node& node, const Expr& access, const Context& there,
                           const Splits& splits);
[[nodiscard]] std::vector<Need> needs_of(const Graph& graph, const Node& node, const Splits& splits,
                                         const Facts& facts);

/// Makes a reduction of the ranges after the first `kept`.
void reduce_last_ranges(Equation& equation, size_t kept, Reduction reduction);

/// A buffer that has what a Need reads.
struct Source {
  ValueId value;
  Layout layout;
};

/// The rank's part of the equation, which reads `sources`, one for each of `needs`, and writes to a buffer of
/// `result`. The caller adds its base and its output. Each split's index then counts from that buffer's
/// start.
[[nodiscard]] Node localized(const Graph& graph, const Node& node, const Splits& splits,
                             std::span<const Need> needs, std::span<const Source> sources,
                             const Layout& result, const Facts& facts, Blocks& blocks);

}  // namespace hdfg::mpi
