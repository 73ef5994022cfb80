// `argmin` and `argmax` on vectors.
#pragma once

#include "translator/runtime/lanes.h"

namespace {
namespace rt {

/// The first NaN, else the first of the best terms; -1 if there are none.
template <bool WantsGreatest, class T>
HDFG_KERNEL int64_t search_one_by_one(const T* terms, int64_t count) {
  int64_t winner = count > 0 ? 0 : -1;
  for (int64_t k = 0; k < count; ++k) {
    if (native::is_nan(terms[k])) return k;
    if (WantsGreatest ? terms[k] > terms[winner] : terms[k] < terms[winner]) winner = k;
  }
  return winner;
}

/// Searches each of `rows`. Their stride is a multiple of 32, and all of it is read.
template <bool WantsGreatest, class T>
HDFG_INLINE void search_rows(int64_t* winners, const T* terms, int64_t stride, int64_t rows, int64_t count) {
  using V = Native<T>;
  using Position = SignedOf<sizeof(T)>;
  using Positions = Native<Position>;
  const auto better = [](auto a, auto b)
                          HDFG_BODY { return WantsGreatest ? native::greater(a, b) : native::lesser(a, b); };
  const auto earlier = [](auto a, auto b) HDFG_BODY { return a < b ? a : b; };
  for (int64_t i = 0; i < rows; ++i, terms += stride) {
    Position winner = -1;
    if (count > 0 && count < INT32_MAX - kLanes<T>) {
      // Lanes past the end repeat the first term, which changes no winner.
      const auto load = [&](int64_t k) HDFG_BODY {
        const V loaded = native::load<V>(terms + k);
        if (count % kLanes<T> == 0) return loaded;
        return native::iota<Positions>() < Position(count - k) ? loaded : native::splat<V>(terms[0]);
      };
      V best = load(0);
      for (int64_t k = kLanes<T>; k < count; k += kLanes<T>) best = better(best, load(k));
      best = native::splat<V>(join_lanes(best, better));
      // A lane with a NaN has all ones, and so does one that is not the best, but for its sign.
      Positions first = native::splat<Positions>(kHighest<Position>);
      for (int64_t k = 0; k < count; k += kLanes<T>) {
        const V loaded = load(k);
        const Positions here = native::iota<Positions>() + Position(k);
        first = earlier(first, here | ((loaded != best) & kHighest<Position>) | native::is_nan(loaded));
      }
      winner = join_lanes(first, earlier);
    }
    winners[i] = winner >= 0 ? winner : search_one_by_one<WantsGreatest>(terms, count);
  }
}

template <class T>
HDFG_INLINE void find_least(int64_t* winners, const T* terms, int64_t stride, int64_t rows, int64_t count) {
  search_rows<false>(winners, terms, stride, rows, count);
}

template <class T>
HDFG_INLINE void find_greatest(int64_t* winners, const T* terms, int64_t stride, int64_t rows,
                               int64_t count) {
  search_rows<true>(winners, terms, stride, rows, count);
}

}  // namespace rt
}  // namespace
