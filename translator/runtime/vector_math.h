// exp, log, tanh and erf on vectors, within 4 units in the last place. `-ffast-math` would break them.
//
// The polynomials are weighted minimax fits of the function that each comment names. Each step is taken in
// all parts of a vector before the next, since one part alone would wait for every result.
#pragma once

#include "translator/runtime/vector.h"

namespace {
namespace rt {
namespace native {

template <class T>
struct FloatFormat {
  static constexpr bool kIsSingle = sizeof(T) == 4;
  static constexpr int kFraction = kIsSingle ? 23 : 52;
  static constexpr int kBias = kIsSingle ? 127 : 1023;
  /// Added to a small number, it leaves the nearest integer in the low bits.
  static constexpr T kShift = T(1.5) * kWhole<T>;
  /// ln 2 in two parts; the first is short, so that its product with any exponent is exact.
  static constexpr T kLn2High = kIsSingle ? 0x1.62ep-1 : 0x1.62e42feep-1;
  static constexpr T kLn2Low = kIsSingle ? 3.1946184945309417e-5 : 1.9082149292705877e-10;
};

/// 2^n, for `shifted` = n + kShift, where that is a normal number.
template <class V>
HDFG_INLINE V power_of_two(V shifted) {
  using F = FloatFormat<ElementOf<V>>;
  return V((Bits<V>(shifted) + F::kBias) << F::kFraction);
}

/// `a` * 2^n, where that is a normal number.
template <class V>
HDFG_INLINE V scaled(V a, V shifted) {
  return V(Bits<V>(a) + (Bits<V>(shifted) << FloatFormat<ElementOf<V>>::kFraction));
}

/// The same for any exp(x): scaling by half of n at a time reaches subnormals, zero and infinity.
template <class V>
HDFG_INLINE V scaled_far(V a, V shifted, V x) {
  using F = FloatFormat<ElementOf<V>>;
  constexpr ElementOf<V> kLimit = F::kIsSingle ? 150 : 1000;
  const Bits<V> exponent = Bits<V>(shifted) + 2 * F::kBias;
  const Bits<V> half = exponent >> 1 << F::kFraction;
  const V result = a * V(half) * V((exponent << F::kFraction) - half);
  return x < -kLimit ? V{} : x > kLimit ? splat<V>(kInfinity) : result;
}

/// `first + x * (second + x * ...)`
template <class V, class... Rest>
HDFG_INLINE V polynomial(V x, double first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat<V>(ElementOf<V>(first));
  } else {
    return polynomial(x, rest...) * x + ElementOf<V>(first);
  }
}

template <class V>
HDFG_INLINE V log(V x) {
  using F = FloatFormat<ElementOf<V>>;
  using T = ElementOf<V>;
  constexpr T kLeastNormal = F::kIsSingle ? 0x1p-126 : 0x1p-1022;
  const auto is_subnormal = x < kLeastNormal;
  // x = 2^exponent * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
  const auto low = Bits<V>(splat<V>(T(0.70710678118654752)));
  const Bits<V> above = Bits<V>(is_subnormal ? x * kWhole<T> : x) - low;
  const V f = V((above & ((ElementOf<Bits<V>>(1) << F::kFraction) - 1)) + low) - 1;
  const auto whole = (SignedBits<V>(above) >> F::kFraction) - (SignedBits<V>(is_subnormal) & F::kFraction);
  const V exponent = V(Bits<V>(whole) + Bits<V>(splat<V>(F::kShift))) - F::kShift;

  const V s = f / (2 + f);
  const V z = s * s;
  V curve;  // (2 atanh(s) / s - 2) / z
  if constexpr (F::kIsSingle) {
    curve = polynomial(z, 0.666667761, 0.399775419, 0.298723651);
  } else {
    curve = polynomial(z, 0.66666666666667313, 0.399999999994289, 0.28571428740105944, 0.22222198742728826,
                       0.18183558116785423, 0.15314154980612959, 0.14795367096761306);
  }
  const V finite = exponent * F::kLn2High + (f - (s * (f - z * curve) - exponent * F::kLn2Low));
  const V special = x == 0 ? splat<V>(-kInfinity) : x < 0 ? splat<V>(kNan) : x;
  return ((x > 0) & (x < T(kInfinity))) ? finite : special;
}

}  // namespace native

/// Clang fuses only what stands in one expression.
template <class T, int Lanes, int Parts, class V = Vector<T, Lanes, Parts>>
HDFG_INLINE V multiply_add(const Vector<T, Lanes, Parts>& a, const std::common_type_t<V>& b,
                           const std::common_type_t<V>& c) {
  HDFG_EACH_PART(V, a.part[n] * b.part[n] + c.part[n])
}

template <class V, class... Rest>
HDFG_INLINE V polynomial(const V& x, double first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return typename V::Element(first);
  } else {
    return multiply_add(x, polynomial(x, rest...), typename V::Element(first));
  }
}

HDFG_BINARY(lesser, native::lesser(a.part[n], b.part[n]))
HDFG_BINARY(with_sign, native::with_sign(a.part[n], b.part[n]))
HDFG_UNARY(power_of_two, native::power_of_two(a.part[n]))

/// x = n ln 2 + rest, and `shifted` is n + kShift.
template <class V, class T = typename V::Element, class F = native::FloatFormat<T>>
struct Exponent {
  V shifted;
  V rest;

  HDFG_INLINE explicit Exponent(const V& x) : shifted(multiply_add(x, T(1.4426950408889634), F::kShift)) {
    const V whole = shifted - F::kShift;
    rest = multiply_add(whole, -F::kLn2Low, multiply_add(whole, -F::kLn2High, x));
  }

  /// exp(rest) - 1
  HDFG_INLINE V excess() const {
    V curve;  // (exp(r) - 1 - r) / r^2
    if constexpr (F::kIsSingle) {
      curve = polynomial(rest, 0.500000006, 0.166665392, 0.0416662744, 0.00836713539, 0.00139471084);
    } else {
      curve = polynomial(rest, 0.5, 0.16666666666666677, 0.041666666666666703, 0.0083333333333209663,
                         0.0013888888888865861, 1.9841269888193173e-4, 2.4801587362723974e-5,
                         2.7557241800887439e-6, 2.7557240773389067e-7, 2.5109975699853925e-8,
                         2.0925086201331342e-9);
    }
    return multiply_add(rest * rest, curve, rest);
  }

  /// exp(rest)
  HDFG_INLINE V growth() const {
    if constexpr (F::kIsSingle) {
      return polynomial(rest, 1.0, 0.999999702, 0.499991477, 0.166676521, 0.0418981798, 0.00828929991);
    } else {
      return excess() + 1;
    }
  }

  /// exp(x) - 1, with nothing cancelled near zero, where 2^n is a normal number.
  HDFG_INLINE V exp_less_one() const {
    const V scale = power_of_two(shifted);
    return multiply_add(excess(), scale, scale - 1);
  }
};

/// Both ways to scale are exact for ordinary numbers, so a lane's result does not depend on its neighbours.
HDFG_ON_VECTORS exp(const Vector<T, Lanes, Parts>& x) {
  constexpr T kOrdinary = sizeof(T) == 4 ? 86 : 700;
  auto is_ordinary = native::abs(x.part[0]) < kOrdinary;
  HDFG_UNROLL
  for (int n = 1; n < Parts; ++n) is_ordinary &= native::abs(x.part[n]) < kOrdinary;
  const Exponent<V> e(x);
  const V growth = e.growth();
  if (__builtin_expect(native::all(is_ordinary), true))
    HDFG_EACH_PART(V, native::scaled(growth.part[n], e.shifted.part[n]))
  HDFG_EACH_PART(V, native::scaled_far(growth.part[n], e.shifted.part[n], x.part[n]))
}

HDFG_UNARY(log, native::log(a.part[n]))

HDFG_ON_VECTORS tanh(const Vector<T, Lanes, Parts>& x) {
  const V size = lesser(V(20), abs(x));
  const V grown = Exponent<V>(size + size).exp_less_one();
  return with_sign(grown / (grown + 2), x);
}

/// 1 - 2^(x * slope), where `slope` is log2(erfc(x)) / x. One polynomial serves every x, since its error
/// counts for less as erfc falls.
template <int Lanes, int Parts, class V = Vector<float, Lanes, Parts>>
HDFG_INLINE V erf(const Vector<float, Lanes, Parts>& x) {
  constexpr float kShift = native::FloatFormat<float>::kShift;
  const V size = lesser(V(4), abs(x));
  const V slope = polynomial(size, -1.62790704, -0.918444693, -0.148321569, 0.0278522111, -0.000265117356,
                             -0.00182816014, 0.00055735046, -5.97532817e-05);
  const V shifted = multiply_add(size, slope, kShift);
  const V rest = multiply_add(size, slope, kShift - shifted);
  const V scale = power_of_two(shifted);
  // (1 - 2^r) / r
  const V fall = polynomial(rest, -0.693147182, -0.240226492, -0.0555036739, -0.00961830933, -0.00133873941,
                            -0.00015382623);
  return with_sign(multiply_add(rest * scale, fall, 1 - scale), x);
}

template <int Lanes, int Parts, class V = Vector<double, Lanes, Parts>>
HDFG_INLINE V erf(const Vector<double, Lanes, Parts>& x) {
  const V size = lesser(V(6), abs(x));
  // erf(x) / x - 1, in x^2, below 1
  const V near =
      polynomial(size * size, 0.12837916709551257, -0.37612638903183748, 0.11283791670954884,
                 -0.026866170645077845, 0.0052239776248281453, -8.5483269814097245e-4, 1.2055331132398614e-4,
                 -1.4925595759232505e-5, 1.6461008276710817e-6, -1.6350394156812506e-7, 1.4660315242415839e-8,
                 -1.1374905146225429e-9, 5.960602182864164e-11);
  // log(erfc(x)), in x - 1, from there on
  const V far =
      polynomial(size - 1, -1.8496055099332483, -2.6389675142347757, -0.84310725635941526,
                 -0.04156109802502769, 0.010033825178591679, -0.0019779012126607476, 2.3731642284406022e-4,
                 2.6296357649635437e-5, -2.7199028449392084e-5, 9.6714499290501012e-6, -2.1320093635696351e-6,
                 2.0486033073782127e-7, 5.798714000636943e-8, -3.338243217538066e-8, 8.5165655772307262e-9,
                 -1.3187418152029542e-9, 1.1929127851059346e-10, -4.8635580458770977e-12);
  return with_sign(select(size >= 1, -Exponent<V>(far).exp_less_one(), multiply_add(size, near, size)), x);
}

}  // namespace rt
}  // namespace
