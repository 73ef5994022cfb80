// Vectors that are written like scalars, with the design language's arithmetic in each lane.
#pragma once

#include "translator/runtime/native.h"

namespace {
namespace rt {

// Defines the body of a function whose `result` is `value` for each part `n`.
#define HDFG_EACH_PART(Result, value)                       \
  {                                                         \
    Result result;                                          \
    HDFG_UNROLL                                             \
    for (int n = 0; n < Parts; ++n) result.part[n] = value; \
    return result;                                          \
  }

/// `Parts` registers of `Lanes` elements each. Several parts keep independent operations in flight.
/// All the vectors of one loop have the same two counts, which fill a register with the loop's widest type.
template <class T, int Lanes, int Parts>
struct Vector {
  using Element = T;
  using Mask = Vector<bool, Lanes, Parts>;
  /// A `bool` is a lane of all ones or all zeros, as wide as the widest type.
  using Lane = std::conditional_t<std::is_same_v<T, bool>, SignedOf<kVectorBytes / Lanes>, T>;
  using Part = Native<Lane, Lanes>;
  /// Where arithmetic happens: integers are unsigned there, so that they wrap.
  using Arithmetic =
      Native<std::conditional_t<std::is_integral_v<T>, std::make_unsigned_t<SignedOf<sizeof(Lane)>>, T>,
             Lanes>;

  Part part[Parts];

  Vector() = default;
  HDFG_INLINE Vector(T value) {  // NOLINT(google-explicit-constructor): scalars mix with vectors.
    HDFG_UNROLL
    for (int n = 0; n < Parts; ++n)
      part[n] = native::splat<Part>(std::is_same_v<T, bool> ? Lane(-Lane(value)) : Lane(value));
  }

#define HDFG_ARITHMETIC(op)                                                                            \
  friend HDFG_INLINE Vector operator op(const Vector& a, const Vector& b)                              \
      HDFG_EACH_PART(Vector, Part(Arithmetic(a.part[n]) op Arithmetic(b.part[n]))) HDFG_INLINE Vector& \
      operator op##=(const Vector& other) {                                                            \
    return *this = *this op other;                                                                     \
  }
#define HDFG_COMPARISON(op)                                             \
  friend HDFG_INLINE Mask operator op(const Vector& a, const Vector& b) \
      HDFG_EACH_PART(Mask, __builtin_convertvector(a.part[n] op b.part[n], typename Mask::Part))
  // clang-format off
  HDFG_ARITHMETIC(+) HDFG_ARITHMETIC(-) HDFG_ARITHMETIC(*) HDFG_ARITHMETIC(/)
  HDFG_ARITHMETIC(&) HDFG_ARITHMETIC(|) HDFG_ARITHMETIC(^)
  HDFG_COMPARISON(==) HDFG_COMPARISON(!=) HDFG_COMPARISON(<) HDFG_COMPARISON(<=) HDFG_COMPARISON(>) HDFG_COMPARISON(>=)
  friend HDFG_INLINE Vector operator-(const Vector& a) HDFG_EACH_PART(Vector, Part(-Arithmetic(a.part[n])))
  friend HDFG_INLINE Vector operator~(const Vector& a) HDFG_EACH_PART(Vector, ~a.part[n])
  friend HDFG_INLINE Vector operator!(const Vector& a) { return ~a; }
  friend HDFG_INLINE Vector operator&&(const Vector& a, const Vector& b) { return a & b; }
  friend HDFG_INLINE Vector operator||(const Vector& a, const Vector& b) { return a | b; }
  // clang-format on
#undef HDFG_ARITHMETIC
#undef HDFG_COMPARISON
};

namespace native {

/// The signed and the unsigned integers that have the layout of `V`.
template <class V>
using SignedBits = Native<SignedOf<sizeof(ElementOf<V>)>, kLanesOf<V>>;
template <class V>
using Bits = Native<std::make_unsigned_t<SignedOf<sizeof(ElementOf<V>)>>, kLanesOf<V>>;

template <class V>
inline constexpr bool kIsFloat = std::is_floating_point_v<ElementOf<V>>;

template <class V>
HDFG_INLINE auto is_nan(V a) {
  return a != a;  // NOLINT(misc-redundant-expression)
}

/// Whether the compiler knows a rectifier's or a clamp's bound, and one instruction can apply it.
template <class V>
HDFG_INLINE bool is_plain_bound(V bound) {
  if constexpr (kIsFloat<V>) {
    return __builtin_constant_p(bound) && all(~is_nan(bound) & (Bits<V>(bound) != Bits<V>(-V{})));
  }
  return false;
}

/// Makes -0 the +0 of a bound that it ties with. For any other bound this adds -0, which costs nothing.
template <class V>
HDFG_INLINE V with_zero_of(V bound, V a) {
  return a + (bound == 0 ? V{} : -V{});
}

/// A lane of all ones is a NaN, so `or` passes one on.
template <class V>
HDFG_INLINE V min(V a, V b) {
  if (is_plain_bound(b)) return with_zero_of(b, lesser(b, a));
  return V(SignedBits<V>(lesser(a, b)) | SignedBits<V>(is_nan(a)));
}

template <class V>
HDFG_INLINE V max(V a, V b) {
  if (is_plain_bound(b)) return with_zero_of(b, greater(b, a));
  return V(SignedBits<V>(greater(a, b)) | SignedBits<V>(is_nan(a)));
}

template <class V>
HDFG_INLINE V abs(V a) {
  if constexpr (kIsFloat<V>) return V(Bits<V>(a) & ~Bits<V>(-V{}));
  return a < 0 ? V(-Bits<V>(a)) : a;
}

/// `size`, which is not negative, with the sign of `sign`.
template <class V>
HDFG_INLINE V with_sign(V size, V sign) {
  return V(Bits<V>(size) | (Bits<V>(sign) & Bits<V>(-V{})));
}

template <class V>
HDFG_INLINE V sign(V a) {
  const V nonzero = a > 0 ? splat<V>(1) : splat<V>(ElementOf<V>(-1));
  return is_nan(a) ? a : a == 0 ? V{} : nonzero;
}

/// From this size on, a float has no fraction; so adding it rounds to even.
template <class T>
inline constexpr T kWhole = sizeof(T) == 4 ? 0x1p23 : 0x1p52;

template <class V>
HDFG_INLINE V round(V a) {
  constexpr auto kShift = kWhole<ElementOf<V>>;
  return abs(a) < kShift ? with_sign(abs(a) + kShift - kShift, a) : a;
}

template <class V>
HDFG_INLINE V floor(V a) {
  return round(a) > a ? round(a) - 1 : round(a);
}

template <class V>
HDFG_INLINE V shift_left(V a, V count) {
  constexpr int kWidth = kBits<ElementOf<V>>;
  return Bits<V>(count) < kWidth ? V(Bits<V>(a) << (Bits<V>(count) & (kWidth - 1))) : V{};
}

template <class V>
HDFG_INLINE V shift_right(V a, V count) {
  constexpr int kWidth = kBits<ElementOf<V>>;
  return Bits<V>(count) < kWidth ? a >> (count & (kWidth - 1)) : V(a < 0);
}

template <class To, class V>
HDFG_INLINE Native<To, kLanesOf<V>> saturate(V a) {
  using Result = Native<To, kLanesOf<V>>;
  const auto too_high = a >= ElementOf<V>(kHighest<To>);
  const V inside = greater(splat<V>(ElementOf<V>(kLowest<To>)), (too_high | is_nan(a)) ? V{} : a);
  const auto ones = Result(__builtin_convertvector(too_high, SignedBits<Result>));
  return __builtin_convertvector(inside, Result) | (ones & kHighest<To>);
}

}  // namespace native

// Starts a function on vectors of any one type, which it calls `V`.
#define HDFG_ON_VECTORS                                                       \
  template <class T, int Lanes, int Parts, class V = Vector<T, Lanes, Parts>> \
  HDFG_INLINE auto
#define HDFG_UNARY(name, value) \
  HDFG_ON_VECTORS name(const Vector<T, Lanes, Parts>& a) HDFG_EACH_PART(V, value)
#define HDFG_BINARY(name, value)                                                           \
  HDFG_ON_VECTORS name(const Vector<T, Lanes, Parts>& a, const Vector<T, Lanes, Parts>& b) \
      HDFG_EACH_PART(V, value)
#define HDFG_OPERATOR(name, op) \
  HDFG_ON_VECTORS name(const Vector<T, Lanes, Parts>& a, const Vector<T, Lanes, Parts>& b) { return a op b; }

// clang-format off
HDFG_OPERATOR(add, +)
HDFG_OPERATOR(sub, -)
HDFG_OPERATOR(mul, *)
HDFG_OPERATOR(bit_or, |)
HDFG_OPERATOR(bit_xor, ^)
HDFG_OPERATOR(bit_and, &)
HDFG_BINARY(min, native::min(a.part[n], b.part[n]))
HDFG_BINARY(max, native::max(a.part[n], b.part[n]))
HDFG_BINARY(shift_left, native::shift_left(a.part[n], b.part[n]))
HDFG_BINARY(shift_right, native::shift_right(a.part[n], b.part[n]))
HDFG_UNARY(abs, native::abs(a.part[n]))
HDFG_UNARY(sign, native::sign(a.part[n]))
HDFG_UNARY(round, native::round(a.part[n]))
HDFG_UNARY(floor, native::floor(a.part[n]))
HDFG_UNARY(ceil, -native::floor(-a.part[n]))
HDFG_UNARY(sqrt, native::sqrt(a.part[n]))
HDFG_UNARY(rsqrt, 1 / native::sqrt(a.part[n]))
HDFG_ON_VECTORS neg(const Vector<T, Lanes, Parts>& a) { return -a; }
HDFG_ON_VECTORS bit_not(const Vector<T, Lanes, Parts>& a) { return ~a; }
HDFG_ON_VECTORS isnan(const Vector<T, Lanes, Parts>& a) { return a != a; }  // NOLINT(misc-redundant-expression)
HDFG_ON_VECTORS isinf(const Vector<T, Lanes, Parts>& a) { return abs(a) == T(kInfinity); }

HDFG_ON_VECTORS select(const Vector<bool, Lanes, Parts>& mask, const Vector<T, Lanes, Parts>& a, const Vector<T, Lanes, Parts>& b)
    HDFG_EACH_PART(V, __builtin_convertvector(mask.part[n], native::SignedBits<typename V::Part>) < 0 ? a.part[n] : b.part[n])
    // clang-format on

    /// The language's cast.
    template <class To, class From, int Lanes, int Parts, class V = Vector<To, Lanes, Parts>>
    HDFG_INLINE V convert(const Vector<From, Lanes, Parts>& a) {
  if constexpr (std::is_same_v<To, bool>) {
    return a != From(0);
  } else if constexpr (std::is_same_v<From, bool>) {
    return select(a, V(1), V(0));
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    HDFG_EACH_PART(V, native::saturate<To>(a.part[n]))
  } else {
    HDFG_EACH_PART(V, __builtin_convertvector(a.part[n], typename V::Part))
  }
}

}  // namespace rt
}  // namespace
