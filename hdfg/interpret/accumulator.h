// The running results of one reduction at a chunk of points.
#pragma once

#include <optional>

#include "hdfg/interpret/column.h"

namespace hdfg::interpret {

/// Floats are accumulated in `double`, and rounded once at the end.
class Accumulator {
 public:
  /// `type` is that of the terms.
  Accumulator(Reduction reduction, DType type, const Mask& lanes);

  /// Takes one term from each of `lanes`: into the result of the same lane, or all into that of `into`.
  /// `index` is the value of the reduction's index there.
  void add(const Column& terms, const Column& index, const Mask& lanes, std::optional<size_t> into);
  [[nodiscard]] Column finish(const Mask& lanes) const;

 private:
  template <class Destination>
  void fold(const Column& terms, const Column& index, const Mask& lanes, Destination to);

  Reduction reduction_;
  DType type_;
  Column totals_;
  Column tallies_;  ///< `mean`: the number of terms. `argmax` and `argmin`: the winner's index.
  Column has_terms_;
};

}  // namespace hdfg::interpret
