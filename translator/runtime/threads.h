// What the threads of a GPU's kernel do together.
#pragma once

#include <cuda_runtime.h>

#include "translator/runtime/scalar.h"

namespace {
namespace rt {

__device__ inline int64_t block_index() { return blockIdx.x; }
__device__ inline int64_t thread_index() { return threadIdx.x; }

/// Keeps the run's first failure.
__device__ inline void fail(int* failure, int status) { atomicCAS(failure, 0, status); }

// clang-format off
__device__ inline void add_to(float* tensor, int64_t offset, float term) { atomicAdd(tensor + offset, term); }
__device__ inline void add_to(double* tensor, int64_t offset, double term) { atomicAdd(tensor + offset, term); }
template <class T>
__device__ void add_to(T* tensor, int64_t offset, T term) {
  using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;  // NOLINT(google-runtime-int)
  atomicAdd(reinterpret_cast<Word*>(tensor + offset), Word(term));
}
// clang-format on

/// Neighbouring elements that one thread moves with one instruction.
inline constexpr int kPack = 4;
template <class T>
struct alignas(kPack * sizeof(T) < 16 ? kPack * sizeof(T) : 16) Pack {
  T elements[kPack];
};

template <class T>
__device__ bool is_aligned_pack(const T* tensor, int64_t offset) {
  return (reinterpret_cast<uintptr_t>(tensor) + uintptr_t(offset) * sizeof(T)) % alignof(Pack<T>) == 0;
}

/// Leaves out what lies outside the tensor's `size`, so a guard need not be known yet.
template <class T>
__device__ void load_pack(T (&to)[kPack], const T* tensor, int64_t offset, int64_t size) {
  if (offset >= 0 && offset + kPack <= size && is_aligned_pack(tensor, offset)) {
    const Pack<T> pack = *reinterpret_cast<const Pack<T>*>(tensor + offset);
    for (int n = 0; n < kPack; ++n) to[n] = pack.elements[n];
    return;
  }
  for (int n = 0; n < kPack; ++n) {
    if (offset + n >= 0 && offset + n < size) to[n] = tensor[offset + n];
  }
}

/// Stores at most `count` elements.
template <class T>
__device__ void store_pack(T* tensor, int64_t offset, const T (&from)[kPack], int64_t count) {
  if (count >= kPack && is_aligned_pack(tensor, offset)) {
    Pack<T> pack;
    for (int n = 0; n < kPack; ++n) pack.elements[n] = from[n];
    *reinterpret_cast<Pack<T>*>(tensor + offset) = pack;
    return;
  }
  for (int n = 0; n < kPack; ++n) {
    if (n < count) tensor[offset + n] = from[n];
  }
}

inline constexpr int kWarp = 32;

__device__ inline void sync_warp() { __syncwarp(); }

/// The value of the lane that differs from this one in those bits.
template <class T>
__device__ T from_partner(T value, int bits) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof value);
  for (unsigned& word : words) word = __shfl_xor_sync(~0U, word, bits);
  memcpy(static_cast<void*>(&value), words, sizeof value);
  return value;
}

/// Every lane joins the same terms in the same order, and so ends with the same bits.
template <class T, class Join>
__device__ void join_warp(T& total, const Join& join) {
  for (int bits = kWarp / 2; bits > 0; bits /= 2) {
    const T other = from_partner(total, bits);
    total = (threadIdx.x & bits) == 0 ? join(total, other) : join(other, total);
  }
}

template <class T>
__device__ T plus(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return add(a, b);
  } else {
    return a + b;
  }
}

template <class T>
__device__ T times(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return mul(a, b);
  } else {
    return a * b;
  }
}

// clang-format off
template <class T> __device__ void warp_sum(T& total) { join_warp(total, [](T a, T b) { return plus(a, b); }); }
template <class T> __device__ void warp_prod(T& total) { join_warp(total, [](T a, T b) { return times(a, b); }); }
template <class T> __device__ void warp_max(T& total) { join_warp(total, [](T a, T b) { return max(a, b); }); }
template <class T> __device__ void warp_min(T& total) { join_warp(total, [](T a, T b) { return min(a, b); }); }
__device__ inline void warp_any(bool& total) { warp_max(total); }
__device__ inline void warp_all(bool& total) { warp_min(total); }
// clang-format on

/// A block computes kTile by kTile sums, and each of its threads kShare by kShare of them. An operand's tile
/// has kTileDepth lines, each longer by one so that a column of it lies in different banks.
inline constexpr int kTile = 64;
inline constexpr int kTileDepth = 16;
inline constexpr int kTileLine = kTile + 1;
inline constexpr int kShare = 4;
inline constexpr int kTileSide = kTile / kShare;  ///< In threads.

/// Waits until the block has filled the tiles, and again before it may overwrite them.
template <class T>
__device__ void multiply_tiles(T (&sums)[kShare * kShare], const T* left, const T* right) {
  __syncthreads();
  left += threadIdx.x / kTileSide;
  right += threadIdx.x % kTileSide;
  for (int k = 0; k < kTileDepth; ++k, left += kTileLine, right += kTileLine) {
    for (int row = 0; row < kShare; ++row) {
      for (int column = 0; column < kShare; ++column)
        sums[row * kShare + column] =
            plus(sums[row * kShare + column], times(left[row * kTileSide], right[column * kTileSide]));
    }
  }
  __syncthreads();
}

/// Calls `finish(row, column, sum)` for this thread's sums that are inside the product.
template <class T, class Finish>
__device__ void for_each_sum(const T (&sums)[kShare * kShare], int64_t first_row, int64_t rows,
                             int64_t first_column, int64_t columns, const Finish& finish) {
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
  for (int n = 0; n < kShare * kShare; ++n) {
    const int64_t row = first_row + threadIdx.x / kTileSide + n / kShare * kTileSide;
    const int64_t column = first_column + threadIdx.x % kTileSide + n % kShare * kTileSide;
    if (row < rows && column < columns) finish(row, column, sums[n]);
  }
}

}  // namespace rt
}  // namespace
