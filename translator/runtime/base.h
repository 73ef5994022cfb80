// What all of the run-time support shares. It is C++17 for GCC and Clang, and has no external linkage.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <type_traits>

#define HDFG_INLINE inline __attribute__((always_inline))
#define HDFG_UNROLL _Pragma("GCC unroll 16")
// A kernel stays a function: that keeps compiles short, and the types that share the arena apart.
#define HDFG_KERNEL __attribute__((noinline))
// For what a GPU's kernels may call too.
#ifdef __CUDACC__
#define HDFG_PURE __host__ __device__
#else
#define HDFG_PURE
#endif

// A design may compare what its types already decide, such as an unsigned number with zero.
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wtautological-compare"
// GCC warns of a whole vector's load from a short tensor, in passes that the tensor's length rules out.
#pragma GCC diagnostic ignored "-Warray-bounds"

namespace {
namespace rt {

template <class To, class From>
HDFG_PURE HDFG_INLINE To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

/// Calls a loop's body, and gives its status. One that cannot fail returns nothing.
template <class Body, class... Args>
HDFG_INLINE int status_of(const Body& body, Args... args) {
  if constexpr (std::is_void_v<decltype(body(args...))>) {
    body(args...);
    return 0;
  } else {
    return body(args...);
  }
}

}  // namespace rt
}  // namespace
