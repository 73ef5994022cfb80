// One typed number, and the language's conversions between types.
#pragma once

#include <cstdint>
#include <string>

#include "hdfg/dtype.h"

namespace hdfg {

/// A value that its type can hold exactly. Bools and integers use `integer` (a `u64` as its bits), floats
/// `real`, and complex numbers `real` and `imag`; the other fields are zero.
struct Scalar {
  DType type = DType::I64;
  int64_t integer = 0;
  double real = 0;
  double imag = 0;

  /// The same type and the same bits, so a NaN equals itself and -0 differs from 0.
  friend bool operator==(const Scalar& a, const Scalar& b);
};

/// These convert to `type` as a cast does.
[[nodiscard]] Scalar integer_scalar(int64_t value, DType type = DType::I64);
[[nodiscard]] Scalar real_scalar(double value, DType type = DType::F64);
[[nodiscard]] Scalar complex_scalar(double real, double imag, DType type = DType::C128);

/// The language's cast: integers wrap, floats round to even or saturate into integers, NaN gives 0.
[[nodiscard]] Scalar convert(const Scalar& value, DType type);

/// The least and the greatest value of a real type; infinities for floats.
[[nodiscard]] Scalar lowest(DType type);
[[nodiscard]] Scalar highest(DType type);

/// The shortest text that reads back as the same value of that type: `3`, `0.1`, `2.0`, `inf`, `true`,
/// `1.0-2.0j`.
[[nodiscard]] std::string to_string(const Scalar& value);

/// `value` wrapped into an integer type or `bool`, then extended back to 64 bits.
[[nodiscard]] inline int64_t wrap(int64_t value, DType type) {
  switch (type) {
    case DType::Bool: return value != 0 ? 1 : 0;
    case DType::I8: return static_cast<int8_t>(value);
    case DType::I16: return static_cast<int16_t>(value);
    case DType::I32: return static_cast<int32_t>(value);
    case DType::U8: return static_cast<uint8_t>(value);
    case DType::U16: return static_cast<uint16_t>(value);
    case DType::U32: return static_cast<uint32_t>(value);
    default: return value;
  }
}

/// `value` rounded once, to nearest even, into a float type or a complex type's parts.
[[nodiscard]] double round_to(double value, DType type);

/// The stored form of `f16` and `bf16`.
[[nodiscard]] uint16_t to_half_bits(double value, DType type);
[[nodiscard]] double from_half_bits(uint16_t bits, DType type);

}  // namespace hdfg
