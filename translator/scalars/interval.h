// The values that an integer can have. They decide comparisons, and the widths of wires.
#pragma once

#include <optional>
#include <span>

#include "hdfg/op.h"
#include "hdfg/scalar.h"

namespace hdfg::scalars {

__extension__ using Wide = __int128;
__extension__ using WideBits = unsigned __int128;

/// A `u64` counts as unsigned.
[[nodiscard]] Wide wide_value(const Scalar& value);
[[nodiscard]] inline Wide power_of_two(int exponent) { return Wide{1} << exponent; }

struct Interval {
  Wide low = 0;
  Wide high = 0;

  [[nodiscard]] static Interval of(DType type);
  [[nodiscard]] static Interval of_bits(int bits, bool is_signed);

  [[nodiscard]] bool is_signed() const { return low < 0; }
  /// The fewest bits that hold it, and at least one.
  [[nodiscard]] int bits() const;
  [[nodiscard]] bool holds(const Interval& other) const { return low <= other.low && other.high <= high; }
  /// `value` modulo the bits of this.
  [[nodiscard]] Wide wrapped(Wide value) const;
  friend bool operator==(const Interval&, const Interval&) = default;
};

[[nodiscard]] Interval hull(const Interval& a, const Interval& b);
/// Of the exact result of `op`, where there is a rule for it and nothing overflows.
[[nodiscard]] std::optional<Interval> exact_interval(Op op, const Interval& a, const Interval& b);
/// Of `op` on integers of that type, which wrap.
[[nodiscard]] Interval interval_of(Op op, DType type, std::span<const Interval> operands);

}  // namespace hdfg::scalars
