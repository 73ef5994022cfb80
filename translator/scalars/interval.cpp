#include "translator/scalars/interval.h"

#include <algorithm>
#include <array>

namespace hdfg::scalars {
namespace {

/// For an operation whose extremes lie at the corners. `step` says whether it overflowed.
template <class Step>
std::optional<Interval> at_corners(const Interval& a, const Interval& b, const Step& step) {
  std::array<Wide, 4> corners{};
  for (size_t n = 0; n < corners.size(); ++n) {
    if (step(n < 2 ? a.low : a.high, n % 2 == 0 ? b.low : b.high, &corners[n])) return std::nullopt;
  }
  return Interval{std::ranges::min(corners), std::ranges::max(corners)};
}

Interval decided(bool always, bool never) { return {always ? 1 : 0, never ? 0 : 1}; }

}  // namespace

Wide wide_value(const Scalar& value) {
  return value.type == DType::U64 ? Wide{static_cast<uint64_t>(value.integer)} : Wide{value.integer};
}

Interval Interval::of(DType type) {
  return type == DType::Bool ? Interval{0, 1} : of_bits(info(type).bits, info(type).is_signed);
}

Interval Interval::of_bits(int bits, bool is_signed) {
  const auto high = static_cast<Wide>((WideBits{1} << (is_signed ? bits - 1 : bits)) - 1);
  return {is_signed ? -high - 1 : 0, high};
}

int Interval::bits() const {
  int count = is_signed() ? 1 : 0;
  for (Wide rest = std::max(high, is_signed() ? ~low : 0); rest > 0; rest >>= 1) ++count;
  return std::max(count, 1);
}

Wide Interval::wrapped(Wide value) const {
  if (value >= low && value <= high) return value;
  const int spare = 128 - bits();
  const WideBits top = static_cast<WideBits>(value) << spare;
  return is_signed() ? static_cast<Wide>(top) >> spare : static_cast<Wide>(top >> spare);
}

Interval hull(const Interval& a, const Interval& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

std::optional<Interval> exact_interval(Op op, const Interval& a, const Interval& b) {
  const Interval both = hull(a, b);
  switch (op) {
    case Op::Add:
      return at_corners(a, b, [](Wide x, Wide y, Wide* z) { return __builtin_add_overflow(x, y, z); });
    case Op::Sub:
      return at_corners(a, b, [](Wide x, Wide y, Wide* z) { return __builtin_sub_overflow(x, y, z); });
    case Op::Mul:
      return at_corners(a, b, [](Wide x, Wide y, Wide* z) { return __builtin_mul_overflow(x, y, z); });
    case Op::Neg: return exact_interval(Op::Sub, {}, a);
    case Op::Abs: return Interval{std::max({a.low, -a.high, Wide{0}}), std::max(a.high, -a.low)};
    case Op::Min: return Interval{both.low, std::min(a.high, b.high)};
    case Op::Max: return Interval{std::max(a.low, b.low), both.high};
    case Op::Less: return decided(a.high < b.low, a.low >= b.high);
    case Op::LessEqual: return decided(a.high <= b.low, a.low > b.high);
    case Op::Greater: return exact_interval(Op::Less, b, a);
    case Op::GreaterEqual: return exact_interval(Op::LessEqual, b, a);
    case Op::Equal: return decided(both.low == both.high, a.high < b.low || b.high < a.low);
    case Op::BitAnd:
      if (a.is_signed() && b.is_signed()) return Interval::of_bits(both.bits(), true);
      return Interval{0, a.is_signed() ? b.high : b.is_signed() ? a.high : std::min(a.high, b.high)};
    case Op::BitOr:
    case Op::BitXor: return Interval::of_bits(both.bits(), both.is_signed());
    case Op::ShiftLeft:
      if (b.low < 0 || b.high > 126) return std::nullopt;
      return exact_interval(Op::Mul, a,
                            {power_of_two(static_cast<int>(b.low)), power_of_two(static_cast<int>(b.high))});
    case Op::ShiftRight:
      if (b.low != b.high || b.low < 0 || b.low > 127) return hull(a, {});
      return Interval{a.low >> static_cast<int>(b.low), a.high >> static_cast<int>(b.low)};
    case Op::Mod: return Interval{std::min<Wide>(b.low + 1, 0), std::max<Wide>(b.high - 1, 0)};
    case Op::FloorDiv:
      return a.low >= 0 && b.low > 0 ? std::optional(Interval{a.low / b.high, a.high / b.low}) : std::nullopt;
    case Op::Popcount:
    case Op::Clz: return Interval{0, 64};
    default: return std::nullopt;
  }
}

Interval interval_of(Op op, DType type, std::span<const Interval> operands) {
  const Interval all = Interval::of(result_type(op, type));
  const std::optional<Interval> exact = exact_interval(op, operands.front(), operands.back());
  return exact && all.holds(*exact) ? *exact : all;
}

}  // namespace hdfg::scalars
