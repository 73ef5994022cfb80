#include "hdfg/arithmetic.h"

#include <bit>
#include <cmath>
#include <complex>
#include <limits>

#include "hdfg/diagnostic.h"

namespace hdfg {
namespace {

using Complex = std::complex<double>;

template <class T>
bool compare(Op op, T a, T b) {
  switch (op) {
    case Op::Equal: return a == b;
    case Op::NotEqual: return a != b;
    case Op::Less: return a < b;
    case Op::LessEqual: return a <= b;
    case Op::Greater: return a > b;
    default: return a >= b;
  }
}

template <class T>
T power_by_squaring(T base, uint64_t exponent) {
  T result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) {
    if ((exponent & 1) != 0) result *= base;
  }
  return result;
}

/// `op` modulo 2^64. Works on unsigned bits, whose overflow is defined.
uint64_t integer_bits(Op op, DType type, int64_t a, int64_t b) {
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  const bool is_signed = info(type).is_signed;
  const auto width = static_cast<uint64_t>(info(type).bits);
  const bool rounds_down = is_signed && (a < 0) != (b < 0);
  switch (op) {
    case Op::Or:
    case Op::BitOr: return x | y;
    case Op::And:
    case Op::BitAnd: return x & y;
    case Op::BitXor: return x ^ y;
    case Op::Not: return x ^ 1;
    case Op::BitNot: return ~x;
    case Op::ShiftLeft: return y < width ? x << y : 0;
    case Op::ShiftRight:
      if (is_signed) return static_cast<uint64_t>(a >> std::min(y, width - 1));
      return y < width ? x >> y : 0;
    case Op::Add: return x + y;
    case Op::Sub: return x - y;
    case Op::Mul: return x * y;
    case Op::Neg: return 0 - x;
    case Op::FloorDiv:
      if (b == 0) return 0;
      if (!is_signed) return x / y;
      return b == -1 ? 0 - x : static_cast<uint64_t>(a / b - (rounds_down && a % b != 0 ? 1 : 0));
    case Op::Mod:
      if (b == 0 || (is_signed && b == -1)) return 0;
      if (!is_signed) return x % y;
      return static_cast<uint64_t>(a % b + (rounds_down && a % b != 0 ? b : 0));
    case Op::Pow: return is_signed && b < 0 && a != 1 && a != -1 ? 0 : power_by_squaring(x, y);
    case Op::Min: return (is_signed ? a < b : x < y) ? x : y;
    case Op::Max: return (is_signed ? a > b : x > y) ? x : y;
    case Op::Abs: return is_signed && a < 0 ? 0 - x : x;
    case Op::Sign: return is_signed && a < 0 ? ~uint64_t{0} : static_cast<uint64_t>(a != 0);
    case Op::Popcount: return static_cast<uint64_t>(std::popcount(x << (64 - width)));
    case Op::Clz: return std::min(static_cast<uint64_t>(std::countl_zero(x << (64 - width))), width);
    default: throw InternalError("an operation that integers lack");
  }
}

/// As NumPy's: the sign of the divisor.
double real_mod(double a, double b) {
  const double rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(0.0, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

/// As NumPy's: agrees with the remainder where `floor(a / b)` would round past a whole number.
double real_floor_div(double a, double b) {
  if (b == 0) return a / b;
  const double rest = std::fmod(a, b);
  const double quotient = std::round((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
  return quotient == 0 ? std::copysign(0.0, a / b) : quotient;
}

/// Small whole powers multiply, so that `0 ** 2` is 0 and `1j ** 2` is exactly -1.
Complex complex_power(Complex a, Complex b) {
  constexpr double kLargestMultiplied = 100;
  const double count = std::abs(b.real());
  if (b.imag() != 0 || count != std::floor(count) || count > kLargestMultiplied) return std::pow(a, b);
  const Complex power = power_by_squaring(a, static_cast<uint64_t>(count));
  return b.real() < 0 ? 1.0 / power : power;
}

Complex evaluate_complex(Op op, Complex a, Complex b) {
  switch (op) {
    case Op::Equal: return a == b ? 1 : 0;
    case Op::NotEqual: return a != b ? 1 : 0;
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul:
      return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
    case Op::Div: return a / b;
    case Op::Neg: return -a;
    case Op::Pow: return complex_power(a, b);
    case Op::Abs: return std::abs(a);
    case Op::Sqrt: return std::sqrt(a);
    case Op::Rsqrt: return 1.0 / std::sqrt(a);
    case Op::Exp: return std::exp(a);
    case Op::Log: return std::log(a);
    case Op::Sin: return std::sin(a);
    case Op::Cos: return std::cos(a);
    case Op::Tan: return std::tan(a);
    case Op::Sinh: return std::sinh(a);
    case Op::Cosh: return std::cosh(a);
    case Op::Tanh: return std::tanh(a);
    case Op::IsNan: return std::isnan(a.real()) || std::isnan(a.imag()) ? 1 : 0;
    case Op::IsInf: return std::isinf(a.real()) || std::isinf(a.imag()) ? 1 : 0;
    case Op::Real: return a.real();
    case Op::Imag: return a.imag();
    case Op::Conj: return std::conj(a);
    default: throw InternalError("an operation that complex numbers lack");
  }
}

}  // namespace

int64_t evaluate_integer(Op op, DType type, int64_t a, int64_t b) {
  if (!is_comparison(op)) return wrap(static_cast<int64_t>(integer_bits(op, type, a, b)), type);
  const bool holds = type == DType::U64 ? compare<uint64_t>(op, a, b) : compare(op, a, b);
  return holds ? 1 : 0;
}

double evaluate_real(Op op, double a, double b) {
  if (is_comparison(op)) return compare(op, a, b) ? 1 : 0;
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Div: return a / b;
    case Op::FloorDiv: return real_floor_div(a, b);
    case Op::Mod: return real_mod(a, b);
    case Op::Neg: return -a;
    case Op::Pow: return b == 2 ? a * a : std::pow(a, b);
    case Op::Min: return a < b || std::isnan(a) ? a : b;
    case Op::Max: return a > b || std::isnan(a) ? a : b;
    case Op::Abs: return std::abs(a);
    case Op::Sign: return std::isnan(a) ? a : static_cast<double>((a > 0 ? 1 : 0) - (a < 0 ? 1 : 0));
    case Op::Floor: return std::floor(a);
    case Op::Ceil: return std::ceil(a);
    case Op::Round: return std::nearbyint(a);
    case Op::Sqrt: return std::sqrt(a);
    case Op::Rsqrt: return 1 / std::sqrt(a);
    case Op::Exp: return std::exp(a);
    case Op::Expm1: return std::expm1(a);
    case Op::Log: return std::log(a);
    case Op::Log2: return std::log2(a);
    case Op::Log1p: return std::log1p(a);
    case Op::Sin: return std::sin(a);
    case Op::Cos: return std::cos(a);
    case Op::Tan: return std::tan(a);
    case Op::Asin: return std::asin(a);
    case Op::Acos: return std::acos(a);
    case Op::Atan: return std::atan(a);
    case Op::Atan2: return std::atan2(a, b);
    case Op::Sinh: return std::sinh(a);
    case Op::Cosh: return std::cosh(a);
    case Op::Tanh: return std::tanh(a);
    case Op::Erf: return std::erf(a);
    case Op::IsNan: return std::isnan(a) ? 1 : 0;
    case Op::IsInf: return std::isinf(a) ? 1 : 0;
    default: throw InternalError("an operation that floats lack");
  }
}

Scalar evaluate(Op op, std::span<const Scalar> operands) {
  const Scalar& a = operands.front();
  const Scalar& b = operands.back();
  const DType type = result_type(op, a.type);
  if (op == Op::Complex) return {type, 0, a.real, b.real};
  if (is_discrete(a.type)) return {type, evaluate_integer(op, a.type, a.integer, b.integer)};
  if (is_float(a.type)) return real_scalar(evaluate_real(op, a.real, b.real), type);
  const Complex value = evaluate_complex(op, {a.real, a.imag}, {b.real, b.imag});
  return complex_scalar(value.real(), value.imag(), type);
}

Op op_of(Atom::Kind kind) {
  switch (kind) {
    case Atom::Kind::FloorDiv: return Op::FloorDiv;
    case Atom::Kind::Mod: return Op::Mod;
    case Atom::Kind::Min: return Op::Min;
    default: return Op::Max;
  }
}

Scalar identity(Reduction reduction, DType type) {
  switch (reduction) {
    case Reduction::Sum:
    case Reduction::Any: return integer_scalar(0, type);
    case Reduction::Prod:
    case Reduction::All: return integer_scalar(1, type);
    case Reduction::Mean: {
      const double nan = std::numeric_limits<double>::quiet_NaN();
      return complex_scalar(nan, nan, type);
    }
    case Reduction::Max: return lowest(type);
    case Reduction::Min: return highest(type);
    default: return integer_scalar(-1);
  }
}

}  // namespace hdfg
