// The design language's arithmetic on one real number. Nothing here traps or is undefined.
#pragma once

#include "translator/runtime/base.h"

#ifdef __CUDA_ARCH__
#define HDFG_LIBM(name) ::name
#define HDFG_POPCOUNT __popcll
#define HDFG_CLZ __clzll
#else
// The compiler's own names for libm's functions spare the slow <cmath>.
#define HDFG_LIBM(name) __builtin_##name
#define HDFG_POPCOUNT __builtin_popcountll
#define HDFG_CLZ __builtin_clzll
#endif

namespace {
namespace rt {

inline constexpr float kInfinity = __builtin_inff();
inline constexpr float kNan = __builtin_nanf("");

/// `T`, for overloads that take only integers or only floats.
template <class T>
using Integer = std::enable_if_t<std::is_integral_v<T>, T>;
template <class T>
using Float = std::enable_if_t<std::is_floating_point_v<T>, T>;

/// An unsigned type that holds `T` and is not promoted to `int`, so that its arithmetic wraps.
template <class T>
using Wrapping = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class T>
inline constexpr int kBits = 8 * sizeof(T);
template <class T>
inline constexpr T kHighest = T(~uint64_t{0} >> (64 - kBits<T> + std::is_signed_v<T>));
template <class T>
inline constexpr T kLowest = T(~kHighest<T>);

// clang-format off
template <class T> HDFG_PURE Integer<T> add(T a, T b) { return T(Wrapping<T>(a) + Wrapping<T>(b)); }
template <class T> HDFG_PURE Integer<T> sub(T a, T b) { return T(Wrapping<T>(a) - Wrapping<T>(b)); }
template <class T> HDFG_PURE Integer<T> mul(T a, T b) { return T(Wrapping<T>(a) * Wrapping<T>(b)); }
template <class T> HDFG_PURE Integer<T> neg(T a) { return sub(T(0), a); }
template <class T> HDFG_PURE Integer<T> abs(T a) { return a < 0 ? neg(a) : a; }
template <class T> HDFG_PURE Integer<T> sign(T a) { return T((a > 0) - (a < 0)); }
template <class T> HDFG_PURE Integer<T> bit_or(T a, T b) { return T(a | b); }
template <class T> HDFG_PURE Integer<T> bit_xor(T a, T b) { return T(a ^ b); }
template <class T> HDFG_PURE Integer<T> bit_and(T a, T b) { return T(a & b); }
template <class T> HDFG_PURE Integer<T> bit_not(T a) { return T(~a); }
template <class T> HDFG_PURE Integer<T> popcount(T a) { return T(HDFG_POPCOUNT(uint64_t(a) << (64 - kBits<T>))); }
template <class T> HDFG_PURE Integer<T> clz(T a) { return T(a == 0 ? kBits<T> : HDFG_CLZ(uint64_t(a) << (64 - kBits<T>))); }
template <class T> HDFG_PURE Integer<T> min(T a, T b) { return a < b ? a : b; }
template <class T> HDFG_PURE Integer<T> max(T a, T b) { return a > b ? a : b; }
// NOLINTNEXTLINE(misc-redundant-expression)
template <class T, class = Float<T>> HDFG_PURE bool isnan(T a) { return a != a; }
// NaN passes through.
template <class T> HDFG_PURE Float<T> min(T a, T b) { return a < b || isnan(a) ? a : b; }
template <class T> HDFG_PURE Float<T> max(T a, T b) { return a > b || isnan(a) ? a : b; }
template <class T> HDFG_PURE Float<T> sign(T a) { return isnan(a) ? a : T((a > 0) - (a < 0)); }
// clang-format on

template <class T>
HDFG_PURE Integer<T> shift_left(T a, T count) {
  return uint64_t(count) < kBits<T> ? T(Wrapping<T>(a) << count) : T(0);
}

template <class T>
HDFG_PURE Integer<T> shift_right(T a, T count) {
  return uint64_t(count) < kBits<T> ? T(a >> count) : T(a < 0 ? -1 : 0);
}

template <class T>
HDFG_PURE Integer<T> floor_div(T a, T b) {
  if (b == 0) return 0;
  if (std::is_signed_v<T> && b == T(-1)) return neg(a);
  return T(a / b - (a % b != 0 && (a < 0) != (b < 0)));
}

template <class T>
HDFG_PURE Integer<T> mod(T a, T b) {
  if (b == 0 || (std::is_signed_v<T> && b == T(-1))) return 0;
  return T(a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0));
}

/// A negative power truncates toward zero.
template <class T>
HDFG_PURE Integer<T> pow(T base, T exponent) {
  if (exponent < 0 && base != 1 && base != T(-1)) return 0;
  T result = 1;
  for (auto rest = std::make_unsigned_t<T>(exponent); rest != 0; rest >>= 1, base = mul(base, base)) {
    if (rest & 1) result = mul(result, base);
  }
  return result;
}

/// Sizes and subscripts mix variables with plain literals.
// clang-format off
HDFG_PURE inline int64_t floor_div(int64_t a, int64_t b) { return floor_div<int64_t>(a, b); }
HDFG_PURE inline int64_t mod(int64_t a, int64_t b) { return mod<int64_t>(a, b); }
HDFG_PURE inline int64_t min(int64_t a, int64_t b) { return min<int64_t>(a, b); }
HDFG_PURE inline int64_t max(int64_t a, int64_t b) { return max<int64_t>(a, b); }
// clang-format on

#define HDFG_FROM_LIBM(name, libm)                                       \
  HDFG_PURE inline float name(float a) { return HDFG_LIBM(libm##f)(a); } \
  HDFG_PURE inline double name(double a) { return HDFG_LIBM(libm)(a); }
HDFG_FROM_LIBM(abs, fabs)
HDFG_FROM_LIBM(floor, floor)
HDFG_FROM_LIBM(ceil, ceil)
HDFG_FROM_LIBM(round, rint)
HDFG_FROM_LIBM(sqrt, sqrt)
HDFG_FROM_LIBM(exp, exp)
HDFG_FROM_LIBM(expm1, expm1)
HDFG_FROM_LIBM(log, log)
HDFG_FROM_LIBM(log2, log2)
HDFG_FROM_LIBM(log1p, log1p)
HDFG_FROM_LIBM(sin, sin)
HDFG_FROM_LIBM(cos, cos)
HDFG_FROM_LIBM(tan, tan)
HDFG_FROM_LIBM(asin, asin)
HDFG_FROM_LIBM(acos, acos)
HDFG_FROM_LIBM(atan, atan)
HDFG_FROM_LIBM(sinh, sinh)
HDFG_FROM_LIBM(cosh, cosh)
HDFG_FROM_LIBM(tanh, tanh)
HDFG_FROM_LIBM(erf, erf)
#undef HDFG_FROM_LIBM

// clang-format off
HDFG_PURE inline float pow(float a, float b) { return HDFG_LIBM(powf)(a, b); }
HDFG_PURE inline double pow(double a, double b) { return HDFG_LIBM(pow)(a, b); }
HDFG_PURE inline float atan2(float a, float b) { return HDFG_LIBM(atan2f)(a, b); }
HDFG_PURE inline double atan2(double a, double b) { return HDFG_LIBM(atan2)(a, b); }
template <class T> HDFG_PURE Float<T> rsqrt(T a) { return 1 / sqrt(a); }
template <class T, class = Float<T>> HDFG_PURE bool isinf(T a) { return abs(a) == T(kInfinity); }
// clang-format on

/// Has the sign of the divisor.
template <class T>
HDFG_PURE Float<T> mod(T a, T b) {
  const double rest = HDFG_LIBM(fmod)(double(a), double(b));
  if (rest == 0) return T(HDFG_LIBM(copysign)(0.0, double(b)));
  return T((rest < 0) != (b < 0) ? rest + b : rest);
}

/// Agrees with `mod` where `floor(a / b)` would round past a whole number.
template <class T>
HDFG_PURE Float<T> floor_div(T a, T b) {
  if (b == 0) return a / b;
  const double rest = HDFG_LIBM(fmod)(double(a), double(b));
  const double quotient = HDFG_LIBM(round)((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0));
  return T(quotient == 0 ? HDFG_LIBM(copysign)(0.0, double(a / b)) : quotient);
}

/// The values of a loop over [first, limit) whose counter could overflow. A negative step goes down from the
/// last.
class Steps {
 public:
  Steps(int64_t first, int64_t limit, int64_t step)
      : value_(step > 0 ? first : sub<int64_t>(limit, 1)), step_(step) {
    if (first < limit) left_ = (uint64_t(limit) - uint64_t(first) - 1) / uint64_t(abs(step)) + 1;
  }
  [[nodiscard]] Steps begin() const { return *this; }
  [[nodiscard]] static uint64_t end() { return 0; }
  bool operator!=(uint64_t none) const { return left_ != none; }
  int64_t operator*() const { return value_; }
  void operator++() {
    value_ = add(value_, step_);
    --left_;
  }

 private:
  int64_t value_;
  int64_t step_;
  uint64_t left_ = 0;
};

/// A float as an integer: truncates toward zero and saturates, and NaN gives 0.
template <class To, class From>
HDFG_PURE Integer<To> saturate(From a) {
  if (isnan(a)) return 0;
  if (a <= From(kLowest<To>)) return kLowest<To>;
  return a >= From(kHighest<To>) ? kHighest<To> : To(a);
}

}  // namespace rt
}  // namespace
