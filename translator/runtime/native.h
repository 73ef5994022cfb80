// The CPU's own vectors. All that depends on the instruction set is here.
#pragma once

#include "translator/runtime/scalar.h"

namespace {
namespace rt {

// A vector wider than the CPU's would be many times slower.
#if defined(HDFG_VECTOR_BYTES)
inline constexpr int kVectorBytes = HDFG_VECTOR_BYTES;
#elif defined(__AVX512F__)
inline constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
inline constexpr int kVectorBytes = 32;
#else
inline constexpr int kVectorBytes = 16;
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr int kVectorRegisters = 32;
#else
inline constexpr int kVectorRegisters = 16;
#endif

template <class T>
inline constexpr int kLanes = kVectorBytes / sizeof(T);

template <class T, int Lanes>
struct NativeOf {
  typedef T Type __attribute__((vector_size(Lanes * sizeof(T))));  // NOLINT(modernize-use-using)
};
template <class T, int Lanes = kLanes<T>>
using Native = typename NativeOf<T, Lanes>::Type;

template <class V>
using ElementOf = std::decay_t<decltype(V{}[0])>;
template <class V>
inline constexpr int kLanesOf = sizeof(V) / sizeof(ElementOf<V>);

template <size_t Bytes>
using SignedOf = std::conditional_t<
    Bytes == 1, int8_t,
    std::conditional_t<Bytes == 2, int16_t, std::conditional_t<Bytes == 4, int32_t, int64_t>>>;

namespace native {

/// Subtracting zero changes no value, not even -0.
template <class V>
HDFG_INLINE V splat(ElementOf<V> value) {
  return value - V{};
}

template <class V>
HDFG_INLINE V iota() {
  V counted = {};
  HDFG_UNROLL
  for (int lane = 0; lane < kLanesOf<V>; ++lane) counted[lane] = ElementOf<V>(lane);
  return counted;
}

template <class V>
HDFG_INLINE V load(const void* from) {
  V loaded;
  __builtin_memcpy(&loaded, from, sizeof loaded);
  return loaded;
}

template <class V>
HDFG_INLINE void store(void* to, V value) {
  __builtin_memcpy(to, &value, sizeof value);
}

/// The low half, 0, or the high one, 1.
template <class V>
HDFG_INLINE auto half_of(V whole, int which) {
  using Half = Native<ElementOf<V>, kLanesOf<V> / 2>;
#if defined(__AVX512F__) && __GNUC__ >= 12
  // GCC takes the halves of so wide a register through the stack.
  if constexpr (sizeof(V) == 64) {
    const auto words = Native<float, 16>(whole);
    return Half(which == 0 ? __builtin_shufflevector(words, words, 0, 1, 2, 3, 4, 5, 6, 7)
                           : __builtin_shufflevector(words, words, 8, 9, 10, 11, 12, 13, 14, 15));
  }
#endif
  return load<Half>(reinterpret_cast<const char*>(&whole) + which * sizeof(Half));
}

/// The first `count` lanes, fewer than all; the rest are zero, and their memory is not touched.
template <class V>
HDFG_INLINE V load_first(const ElementOf<V>* from, int count) {
  [[maybe_unused]] constexpr int kWords = sizeof(ElementOf<V>) / 4;
#if defined(__AVX512F__)
  if constexpr (kWords > 0 && sizeof(V) == 64) {
    const auto mask = uint16_t((1U << (count * kWords)) - 1);
    return V(__builtin_ia32_loadups512_mask(reinterpret_cast<const float*>(from), Native<float, 16>{}, mask));
  }
#endif
#if defined(__AVX2__)
  if constexpr (kWords > 0 && sizeof(V) == 32) {
    const auto mask = iota<Native<int, 8>>() < count * kWords;
    return V(__builtin_ia32_maskloadps256(reinterpret_cast<const Native<float, 8>*>(from), mask));
  }
#endif
  V loaded = {};
  HDFG_UNROLL
  for (int lane = 0; lane < kLanesOf<V> - 1; ++lane) {
    if (lane < count) loaded[lane] = from[lane];
  }
  return loaded;
}

template <class V>
HDFG_INLINE void store_first(ElementOf<V>* to, V value, int count) {
  [[maybe_unused]] constexpr int kWords = sizeof(ElementOf<V>) / 4;
#if defined(__AVX512F__)
  if constexpr (kWords > 0 && sizeof(V) == 64) {
    const auto mask = uint16_t((1U << (count * kWords)) - 1);
    return __builtin_ia32_storeups512_mask(reinterpret_cast<float*>(to), Native<float, 16>(value), mask);
  }
#endif
  // AVX2's masked store takes longer on AMD's cores than these few plain ones.
  if constexpr (kLanesOf < V >> 1) {
    constexpr int kHalf = kLanesOf<V> / 2;
    auto half = half_of(value, 0);
    if (count & kHalf) {
      store(to, half);
      to += kHalf;
      half = half_of(value, 1);
    }
    store_first(to, half, count & (kHalf - 1));
  }
}

/// No operator gives a square root, and libm's stays scalar because it sets `errno`.
template <class V>
HDFG_INLINE V sqrt(V a) {
  [[maybe_unused]] constexpr bool kIsFloat = sizeof(ElementOf<V>) == 4;
#if defined(__AVX__) && !defined(HDFG_VECTOR_BYTES)
  if constexpr (sizeof(V) >= 16) {
    if constexpr (kIsFloat) __asm__("vsqrtps %0, %0" : "+x"(a));
    if constexpr (!kIsFloat) __asm__("vsqrtpd %0, %0" : "+x"(a));
    return a;
  }
#elif defined(__SSE2__)
  if constexpr (sizeof(V) == 16 && kIsFloat) return __builtin_ia32_sqrtps(a);
  if constexpr (sizeof(V) == 16 && !kIsFloat) return __builtin_ia32_sqrtpd(a);
#endif
  HDFG_UNROLL
  for (int lane = 0; lane < kLanesOf<V>; ++lane) a[lane] = rt::sqrt(ElementOf<V>(a[lane]));
  return a;
}

/// Whether each lane of a comparison's result is true.
template <class V>
HDFG_INLINE bool all(V mask) {
#if defined(__AVX2__)
  if constexpr (sizeof(V) == 32) return __builtin_ia32_movmskps256(Native<float, 8>(mask)) == 0xff;
#endif
#if defined(__SSE2__)
  if constexpr (sizeof(V) == 16) return __builtin_ia32_movmskps(Native<float, 4>(mask)) == 0xf;
#endif
  if constexpr (sizeof(V) <= sizeof(int64_t)) {
    return bits_as<SignedOf<sizeof(V)>>(mask) == -1;
  } else {
    return all(half_of(mask, 0) & half_of(mask, 1));
  }
}

/// `a < b ? a : b` and its mirror: `b` where either is NaN. GCC does not find these instructions by itself.
template <class V>
HDFG_INLINE V lesser(V a, V b) {
#if defined(__AVX__) && !defined(HDFG_VECTOR_BYTES)
  if constexpr (std::is_same_v<ElementOf<V>, float> && sizeof(V) >= 16) {
    __asm__("vminps %2, %1, %0" : "=x"(a) : "x"(a), "x"(b));
    return a;
  }
#endif
  return a < b ? a : b;
}

template <class V>
HDFG_INLINE V greater(V a, V b) {
#if defined(__AVX__) && !defined(HDFG_VECTOR_BYTES)
  if constexpr (std::is_same_v<ElementOf<V>, float> && sizeof(V) >= 16) {
    __asm__("vmaxps %2, %1, %0" : "=x"(a) : "x"(a), "x"(b));
    return a;
  }
#endif
  return a > b ? a : b;
}

}  // namespace native
}  // namespace rt
}  // namespace
