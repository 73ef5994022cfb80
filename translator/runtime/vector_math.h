// exp, log, tanh and erf on vectors, within 4 units in the last place. `-ffast-math` would break them.
//
// The polynomials are weighted minimax fits of the function that each comment names.
#pragma once

#include "translator/runtime/vector.h"

namespace {
namespace rt {
namespace native {

/// `first + x * (second + x * ...)`
template <class V, class... Rest>
HDFG_INLINE V polynomial(V x, double first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat<V>(ElementOf<V>(first));
  } else {
    return polynomial(x, rest...) * x + ElementOf<V>(first);
  }
}

template <class V, class T = ElementOf<V>>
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

/// exp(x) = 2^n * (1 + excess), where the low bits of `exponent` hold n plus twice the bias.
template <class V>
struct Exponential {
  using F = FloatFormat<V>;

  Bits<V> exponent;
  V excess;

  /// 2^n, where that is a normal number.
  HDFG_INLINE V scale() const { return V((exponent - F::kBias) << F::kFraction); }

  /// Scaling by half of n at a time reaches subnormals, zero and infinity.
  HDFG_INLINE V value() const {
    const Bits<V> half = exponent >> 1 << F::kFraction;
    return (excess * V(half) + V(half)) * V((exponent << F::kFraction) - half);
  }
};

template <class V>
HDFG_INLINE Exponential<V> split_exp(V x) {
  using F = FloatFormat<V>;
  constexpr ElementOf<V> kOffset = F::kShift + 2 * F::kBias;
  const V shifted = x * ElementOf<V>(1.4426950408889634) + kOffset;
  const V whole = shifted - kOffset;
  const V r = x - whole * F::kLn2High - whole * F::kLn2Low;
  V curve;  // (exp(r) - 1 - r) / r^2
  if constexpr (F::kIsSingle) {
    curve = polynomial(r, 0.500000006, 0.166665392, 0.0416662744, 0.00836713539, 0.00139471084);
  } else {
    curve =
        polynomial(r, 0.5, 0.16666666666666677, 0.041666666666666703, 0.0083333333333209663,
                   0.0013888888888865861, 1.9841269888193173e-4, 2.4801587362723974e-5, 2.7557241800887439e-6,
                   2.7557240773389067e-7, 2.5109975699853925e-8, 2.0925086201331342e-9);
  }
  return {Bits<V>(shifted), r * r * curve + r};
}

template <class V>
HDFG_INLINE V exp(V x) {
  constexpr ElementOf<V> kLimit = FloatFormat<V>::kIsSingle ? 150 : 1000;
  return split_exp(lesser(splat<V>(kLimit), greater(splat<V>(-kLimit), x))).value();
}

template <class V>
HDFG_INLINE V log(V x) {
  using F = FloatFormat<V>;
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

template <class V>
HDFG_INLINE V tanh(V x) {
  const Exponential<V> e = split_exp(2 * lesser(splat<V>(20), abs(x)));
  const V scale = e.scale();
  const V grown = e.excess * scale + (scale - 1);  // exp(2 |x|) - 1, with nothing cancelled near zero
  return with_sign(grown / (grown + 2), x);
}

template <class V>
HDFG_INLINE V erf(V x) {
  constexpr bool kIsSingle = FloatFormat<V>::kIsSingle;
  const V size = lesser(splat<V>(kIsSingle ? 4 : 6), abs(x));
  V near;  // erf(x) / x - 1, in x^2, below 1
  V far;   // log(erfc(x)), in x - 1, from there on
  if constexpr (kIsSingle) {
    near = polynomial(size * size, 0.128379166, -0.376126271, 0.112836, -0.0268544392, 0.00518952486,
                      -8.02074785e-4, 7.88880742e-5);
    far = polynomial(size - 1, -1.84960552, -2.63896682, -0.843118298, -0.0415008612, 0.00989121415,
                     -0.00182642167, 1.85647118e-4);
  } else {
    near = polynomial(size * size, 0.12837916709551257, -0.37612638903183748, 0.11283791670954884,
                      -0.026866170645077845, 0.0052239776248281453, -8.5483269814097245e-4,
                      1.2055331132398614e-4, -1.4925595759232505e-5, 1.6461008276710817e-6,
                      -1.6350394156812506e-7, 1.4660315242415839e-8, -1.1374905146225429e-9,
                      5.960602182864164e-11);
    far = polynomial(size - 1, -1.8496055099332483, -2.6389675142347757, -0.84310725635941526,
                     -0.04156109802502769, 0.010033825178591679, -0.0019779012126607476,
                     2.3731642284406022e-4, 2.6296357649635437e-5, -2.7199028449392084e-5,
                     9.6714499290501012e-6, -2.1320093635696351e-6, 2.0486033073782127e-7,
                     5.798714000636943e-8, -3.338243217538066e-8, 8.5165655772307262e-9,
                     -1.3187418152029542e-9, 1.1929127851059346e-10, -4.8635580458770977e-12);
  }
  const Exponential<V> e = split_exp(far);
  const V scale = e.scale();
  return with_sign(size >= 1 ? (1 - scale) - e.excess * scale : size * near + size, x);
}

}  // namespace native

HDFG_UNARY(exp, native::exp(a.part[n]))
HDFG_UNARY(log, native::log(a.part[n]))
HDFG_UNARY(tanh, native::tanh(a.part[n]))
HDFG_UNARY(erf, native::erf(a.part[n]))

}  // namespace rt
}  // namespace
