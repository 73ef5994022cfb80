// The 16-bit floats. They are only stored: arithmetic happens in `float`.
#pragma once

#include "translator/runtime/scalar.h"

namespace {
namespace rt {

/// A sign bit, an exponent, and `Fraction` bits of fraction.
template <int Fraction>
class Narrow {
 public:
  Narrow() = default;
  /// Rounds once, to nearest even.
  template <class T>
  HDFG_PURE explicit Narrow(T value) : bits_(rounded(widened(value))) {}

  HDFG_PURE explicit operator float() const {
    const uint32_t sign = uint32_t(bits_ & kSign) << 16;
    const uint32_t magnitude = bits_ & ~kSign;
    if (magnitude >= kInfinite) return bits_as<float>(sign | 0x7f800000 | magnitude << (23 - Fraction));
    // Read as a float, the bits are off by the difference of the two exponent biases.
    const auto scale = bits_as<float>(uint32_t(254 - kBias) << 23);
    return bits_as<float>(sign | magnitude << (23 - Fraction)) * scale;
  }

 private:
  static constexpr uint32_t kSign = 0x8000;
  static constexpr uint32_t kInfinite = 0x7fff >> Fraction << Fraction;
  static constexpr int kBias = (1 << (14 - Fraction)) - 1;

  /// Exact, or else with its last bit set, so that rounding it again gives the same as rounding once.
  template <class T>
  HDFG_PURE static double widened(T value) {
    if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
      const uint64_t size = value < 0 ? 0 - uint64_t(value) : uint64_t(value);
      const uint64_t kept = size >> 53 != 0 && (size & 0x7ff) != 0 ? (size & ~uint64_t{0x7ff}) | 0x800 : size;
      return value < 0 ? -double(kept) : double(kept);
    } else {
      return double(value);
    }
  }

  HDFG_PURE static uint16_t rounded(double value) {
    const auto bits = bits_as<uint64_t>(value);
    const auto sign = uint32_t(bits >> 48) & kSign;
    if (isnan(value)) return uint16_t(sign | kInfinite | 1 << (Fraction - 1));
    const int exponent = max(int(bits >> 52 & 0x7ff) - 1023, 1 - kBias);
    if (exponent > kBias) return uint16_t(sign | kInfinite);
    const auto per_last_place = bits_as<double>(uint64_t(1023 + Fraction - exponent) << 52);
    // A carry out of the fraction lands in the exponent, which is where it belongs.
    const auto fraction = uint32_t(round(abs(value) * per_last_place));
    return uint16_t(sign | ((uint32_t(exponent + kBias - 1) << Fraction) + fraction));
  }

  uint16_t bits_;
};

using Half = Narrow<10>;
using BFloat16 = Narrow<7>;

}  // namespace rt
}  // namespace
