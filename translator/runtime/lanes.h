// Loops that take several values of their index at once.
#pragma once

#include "translator/runtime/vector.h"

// Follows the parameters of a loop's body, which must be inlined for its vectors to stay in registers.
#define HDFG_BODY __attribute__((always_inline))

namespace {
namespace rt {

/// The values of the index that one pass takes: `Parts` full vectors, or the first `count` lanes of one.
template <int Lanes, int Parts, bool IsTail = false>
struct Pass {
  template <class T>
  using Of = Vector<T, Lanes, Parts>;

  int count = Lanes * Parts;

  template <class T>
  HDFG_INLINE Of<T> splat(T value) const {
    return value;
  }

  /// `first`, `first + 1`, ...
  HDFG_INLINE Of<int64_t> iota(int64_t first) const {
    using Part = typename Of<int64_t>::Part;
    Of<int64_t> counted;
    HDFG_UNROLL
    for (int n = 0; n < Parts; ++n) counted.part[n] = native::iota<Part>() + n * Lanes;
    return counted + first;
  }

  template <class T>
  HDFG_INLINE Of<T> load(const T* from) const {
    using Part = typename Of<T>::Part;
    if constexpr (std::is_same_v<T, bool>) {
      return convert<bool>(load(reinterpret_cast<const uint8_t*>(from)));
    } else if constexpr (IsTail) {
      HDFG_EACH_PART(Of<T>, native::load_first<Part>(from, count))
    } else {
      HDFG_EACH_PART(Of<T>, native::load<Part>(from + n * Lanes))
    }
  }

  /// From elements that are `stride` apart.
  template <class T>
  HDFG_INLINE Of<T> load(const T* from, int64_t stride) const {
    if constexpr (std::is_same_v<T, bool>) {
      return convert<bool>(load(reinterpret_cast<const uint8_t*>(from), stride));
    } else {
      HDFG_EACH_PART(Of<T>, gather(from + n * Lanes * stride, stride))
    }
  }

  template <class T>
  HDFG_INLINE void store(T* to, const Of<std::remove_cv_t<T>>& value) const {
    if constexpr (std::is_same_v<T, bool>) {
      store(reinterpret_cast<uint8_t*>(to), convert<uint8_t>(value));
    } else if constexpr (IsTail) {
      native::store_first(to, value.part[0], count);
    } else {
      HDFG_UNROLL
      for (int n = 0; n < Parts; ++n) native::store(to + n * Lanes, value.part[n]);
    }
  }

  template <class T>
  HDFG_INLINE void store(T* to, int64_t stride, const Of<std::remove_cv_t<T>>& value) const {
    for (int lane = 0; lane < count; ++lane) to[lane * stride] = T(value.part[lane / Lanes][lane % Lanes]);
  }

 private:
  template <class T>
  HDFG_INLINE Native<T, Lanes> gather(const T* from, int64_t stride) const {
    Native<T, Lanes> gathered = {};
    HDFG_UNROLL
    for (int lane = 0; lane < Lanes; ++lane) {
      if (!IsTail || lane < count) gathered[lane] = from[lane * stride];
    }
    return gathered;
  }
};

/// Calls `body(index, pass)` until the passes have covered the range, or one returns an error, which it
/// gives. `Widest` is the widest type that the body holds in vectors.
template <class Widest, int Parts = 1, class Body>
HDFG_INLINE int for_lanes(int64_t begin, int64_t end, const Body& body) {
  constexpr int kWidth = kLanes<Widest>;
  int64_t index = begin;
  if constexpr (Parts > 1) {
    for (; end - index >= Parts * kWidth; index += Parts * kWidth) {
      if (const int status = status_of(body, index, Pass<kWidth, Parts>{})) return status;
    }
  }
  for (; end - index >= kWidth; index += kWidth) {
    if (const int status = status_of(body, index, Pass<kWidth, 1>{})) return status;
  }
  return index < end ? status_of(body, index, Pass<kWidth, 1, true>{int(end - index)}) : 0;
}

/// Joins the lanes of one register, half with half.
template <class V, class Join>
HDFG_INLINE ElementOf<V> join_lanes(V lanes, Join join) {
  if constexpr (kLanesOf<V> == 1) {
    return lanes[0];
  } else {
    return join_lanes(join(native::half_of(lanes, 0), native::half_of(lanes, 1)), join);
  }
}

/// Joins `term(index, pass)` over the range. `join` takes two registers of `Lane`, a type that `T` is viewed
/// as.
template <class Widest, int Parts, class Lane, class T, class Term, class Join>
HDFG_INLINE T reduce(int64_t begin, int64_t end, T identity, const Term& term, Join join) {
  constexpr int kWidth = kLanes<Widest>;
  using Part = Native<Lane, kWidth>;
  const Part nothing = native::splat<Part>(Lane(identity));
  Part totals[Parts];
  HDFG_UNROLL
  for (Part& total : totals) total = nothing;
  int64_t index = begin;
  for (; end - index >= Parts * kWidth; index += Parts * kWidth) {
    const auto terms = term(index, Pass<kWidth, Parts>{});
    HDFG_UNROLL
    for (int n = 0; n < Parts; ++n) totals[n] = join(totals[n], Part(terms.part[n]));
  }
  HDFG_UNROLL
  for (int half = Parts / 2; half > 0; half /= 2) {
    HDFG_UNROLL
    for (int n = 0; n < half; ++n) totals[n] = join(totals[n], totals[n + half]);
  }
  Part total = totals[0];
  if constexpr (Parts > 1) {
    for (; end - index >= kWidth; index += kWidth)
      total = join(total, Part(term(index, Pass<kWidth, 1>{}).part[0]));
  }
  if (index < end) {
    const auto count = int(end - index);
    const auto terms = Part(term(index, Pass<kWidth, 1, true>{count}).part[0]);
    total = join(total, native::iota<Part>() < Lane(count) ? terms : nothing);
  }
  return T(join_lanes(total, join));
}

// Defines a reduction along an index. It starts from `identity`, and `Parts` is a power of two.
#define HDFG_REDUCTION(name, Lane, joined)                                               \
  template <class Widest, int Parts = 1, class T, class Term>                            \
  HDFG_INLINE T name(int64_t begin, int64_t end, T identity, const Term& term) {         \
    return reduce<Widest, Parts, Lane>(begin, end, identity, term,                       \
                                       [](auto a, auto b) HDFG_BODY { return joined; }); \
  }
template <class T>
using WrappingLane = ElementOf<typename Vector<T, 2, 1>::Arithmetic>;
HDFG_REDUCTION(sum_lanes, WrappingLane<T>, a + b)
HDFG_REDUCTION(prod_lanes, WrappingLane<T>, a* b)
HDFG_REDUCTION(max_lanes, T, native::max(a, b))
HDFG_REDUCTION(min_lanes, T, native::min(a, b))
#undef HDFG_REDUCTION

}  // namespace rt
}  // namespace
