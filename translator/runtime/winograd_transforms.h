// Winograd's minimal filtering along one axis: `Tile` results of three taps from `Tile + 2` products.
#pragma once

#include "translator/runtime/base.h"

namespace {
namespace rt {

/// The results are `of_products` of the elementwise product of `of_inputs` and `of_taps`.
template <int Tile>
struct MinimalFilter;

/// Interpolates at 0, 1, -1 and infinity.
template <>
struct MinimalFilter<2> {
  template <class V>
  static HDFG_INLINE void of_taps(const V (&g)[3], V (&to)[4]) {
    to[0] = g[0];
    to[1] = (g[0] + g[2] + g[1]) * 0.5;
    to[2] = (g[0] + g[2] - g[1]) * 0.5;
    to[3] = g[2];
  }

  template <class V>
  static HDFG_INLINE void of_inputs(const V (&d)[4], V (&to)[4]) {
    to[0] = d[0] - d[2];
    to[1] = d[2] + d[1];
    to[2] = d[2] - d[1];
    to[3] = d[3] - d[1];
  }

  template <class V>
  static HDFG_INLINE void of_products(const V (&m)[4], V (&to)[2]) {
    to[0] = m[0] + (m[1] + m[2]);
    to[1] = m[3] + (m[1] - m[2]);
  }
};

/// Interpolates at 0, a, -a, b, -b and infinity. Points on both sides of 1 lose fewer digits than the usual 1
/// and 2, and each power of these that is used is exact in a float.
template <>
struct MinimalFilter<4> {
  static constexpr float kA = 0.625F;
  static constexpr float kB = 1.5F;
  static constexpr float kA2 = kA * kA;
  static constexpr float kB2 = kB * kB;

  template <class V>
  static HDFG_INLINE void of_taps(const V (&g)[3], V (&to)[6]) {
    constexpr double kScaleA = 0.5 / (double{kA2} * (kA2 - kB2));
    constexpr double kScaleB = 0.5 / (double{kB2} * (kB2 - kA2));
    to[0] = g[0] * (1 / double{kA2 * kB2});
    to[1] = (g[0] + double{kA2} * g[2] + double{kA} * g[1]) * kScaleA;
    to[2] = (g[0] + double{kA2} * g[2] - double{kA} * g[1]) * kScaleA;
    to[3] = (g[0] + double{kB2} * g[2] + double{kB} * g[1]) * kScaleB;
    to[4] = (g[0] + double{kB2} * g[2] - double{kB} * g[1]) * kScaleB;
    to[5] = g[2];
  }

  template <class V>
  static HDFG_INLINE void of_inputs(const V (&d)[6], V (&to)[6]) {
    const V even_a = d[4] - kB2 * d[2];
    const V odd_a = d[3] - kB2 * d[1];
    const V even_b = d[4] - kA2 * d[2];
    const V odd_b = d[3] - kA2 * d[1];
    to[0] = d[4] - (kA2 + kB2) * d[2] + kA2 * kB2 * d[0];
    to[1] = even_a + kA * odd_a;
    to[2] = even_a - kA * odd_a;
    to[3] = even_b + kB * odd_b;
    to[4] = even_b - kB * odd_b;
    to[5] = d[5] - (kA2 + kB2) * d[3] + kA2 * kB2 * d[1];
  }

  template <class V>
  static HDFG_INLINE void of_products(const V (&m)[6], V (&to)[4]) {
    const V even_a = m[1] + m[2];
    const V odd_a = m[1] - m[2];
    const V even_b = m[3] + m[4];
    const V odd_b = m[3] - m[4];
    to[0] = m[0] + even_a + even_b;
    to[1] = kA * odd_a + kB * odd_b;
    to[2] = kA2 * even_a + kB2 * even_b;
    to[3] = m[5] + kA2 * kA * odd_a + kB2 * kB * odd_b;
  }
};

}  // namespace rt
}  // namespace
