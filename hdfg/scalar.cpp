#include "hdfg/scalar.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace hdfg {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct HalfFormat {
  int fraction_bits;
  int bias;
  [[nodiscard]] int infinity() const { return (2 * bias + 1) << fraction_bits; }
};

HalfFormat half_format(DType type) { return type == DType::F16 ? HalfFormat{10, 15} : HalfFormat{7, 127}; }

int64_t saturate(double value, DType type) {
  if (std::isnan(value)) return 0;
  const int magnitude_bits = info(type).bits - (info(type).is_signed ? 1 : 0);
  const double limit = std::ldexp(1.0, magnitude_bits);
  if (value >= limit) return highest(type).integer;
  if (value <= (info(type).is_signed ? -limit : 0.0)) return lowest(type).integer;
  return type == DType::U64 ? static_cast<int64_t>(static_cast<uint64_t>(value))
                            : static_cast<int64_t>(value);
}

/// Goes straight to `float` where that is the goal: a stop at `double` would round twice.
double integer_to_real(const Scalar& value, DType type) {
  const auto bits = static_cast<uint64_t>(value.integer);
  if (real_type(type) == DType::F32) {
    return value.type == DType::U64 ? static_cast<float>(bits) : static_cast<float>(value.integer);
  }
  return round_to(value.type == DType::U64 ? static_cast<double>(bits) : static_cast<double>(value.integer),
                  type);
}

std::string real_to_string(double value, DType type) {
  if (std::isnan(value)) return "nan";
  std::string text = fmt::format("{}", value);
  if (real_type(type) != DType::F64) {
    // Literals are read as `double` first, which can round a shortest `float` to its neighbour.
    std::string shorter = fmt::format("{}", static_cast<float>(value));
    if (round_to(std::strtod(shorter.c_str(), nullptr), type) == value) text = std::move(shorter);
  }
  return text.find_first_of(".ei") == std::string::npos ? text + ".0" : text;
}

}  // namespace

bool operator==(const Scalar& a, const Scalar& b) {
  const auto same = [](double x, double y) {
    return std::bit_cast<uint64_t>(x) == std::bit_cast<uint64_t>(y) || (std::isnan(x) && std::isnan(y));
  };
  return a.type == b.type && a.integer == b.integer && same(a.real, b.real) && same(a.imag, b.imag);
}

Scalar integer_scalar(int64_t value, DType type) { return convert({DType::I64, value}, type); }
Scalar real_scalar(double value, DType type) { return convert({DType::F64, 0, value}, type); }
Scalar complex_scalar(double real, double imag, DType type) {
  return convert({DType::C128, 0, real, imag}, type);
}

Scalar convert(const Scalar& value, DType type) {
  if (is_discrete(value.type)) {
    if (is_discrete(type)) return {type, wrap(value.integer, type)};
    return {type, 0, integer_to_real(value, type)};
  }
  if (type == DType::Bool) return {type, value.real != 0 || value.imag != 0 ? 1 : 0};
  if (is_integer(type)) return {type, saturate(value.real, type)};
  return {type, 0, round_to(value.real, type), is_complex(type) ? round_to(value.imag, type) : 0.0};
}

Scalar lowest(DType type) {
  if (!is_discrete(type)) return {type, 0, -kInfinity};
  return {type, info(type).is_signed ? ~highest(type).integer : 0};
}

Scalar highest(DType type) {
  if (!is_discrete(type)) return {type, 0, kInfinity};
  const int unused_bits = 64 - info(type).bits + (info(type).is_signed ? 1 : 0);
  return {type, wrap(static_cast<int64_t>(~uint64_t{0} >> unused_bits), type)};
}

std::string to_string(const Scalar& value) {
  if (value.type == DType::Bool) return value.integer != 0 ? "true" : "false";
  if (value.type == DType::U64) return std::to_string(static_cast<uint64_t>(value.integer));
  if (is_integer(value.type)) return std::to_string(value.integer);
  if (is_float(value.type)) return real_to_string(value.real, value.type);
  const std::string imag = real_to_string(value.imag, value.type);
  return fmt::format("{}{}{}j", real_to_string(value.real, value.type), imag.starts_with('-') ? "" : "+",
                     imag);
}

double round_to(double value, DType type) {
  switch (real_type(type)) {
    case DType::F64: return value;
    case DType::F32: return static_cast<float>(value);
    default: return from_half_bits(to_half_bits(value, type), type);
  }
}

uint16_t to_half_bits(double value, DType type) {
  const HalfFormat format = half_format(type);
  const int sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return static_cast<uint16_t>(format.infinity() | 1 << (format.fraction_bits - 1));
  if (std::isinf(value)) return static_cast<uint16_t>(sign | format.infinity());
  const int least_exponent = 1 - format.bias;
  const int exponent = value == 0 ? least_exponent : std::max(std::ilogb(value), least_exponent);
  // The leading 1, and a carry out of the fraction, both land in the exponent field.
  const auto units =
      static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), format.fraction_bits - exponent)));
  const int magnitude = ((exponent - least_exponent) << format.fraction_bits) + units;
  return static_cast<uint16_t>(sign | std::min(magnitude, format.infinity()));
}

double from_half_bits(uint16_t bits, DType type) {
  const HalfFormat format = half_format(type);
  const int magnitude = bits & 0x7FFF;
  const double sign = bits == magnitude ? 1 : -1;
  if (magnitude > format.infinity()) return std::numeric_limits<double>::quiet_NaN();
  if (magnitude == format.infinity()) return sign * kInfinity;
  const int field = std::max(magnitude >> format.fraction_bits, 1);
  const int units = magnitude - ((field - 1) << format.fraction_bits);
  return sign * std::ldexp(units, field - format.bias - format.fraction_bits);
}

}  // namespace hdfg
