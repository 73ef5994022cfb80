// A stand-in for CUDA, which runs kernels on the CPU, one block at a time. It is for tests only.
//
// It is stricter than a GPU where that finds mistakes. The host cannot touch device memory, which starts as
// garbage and ends at a guard page. A kernel cannot be given host memory. With STAND_IN_FAILING_CALL=N in the
// environment, the N-th call fails.
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <type_traits>
#include <utility>
#include <vector>

#include "cuda_runtime_api.h"
#include "fibers.h"

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
#define __global__
#define __device__
#define __shared__ static
#define __launch_bounds__(threads)

namespace {

namespace stand_in {

struct Allocation {
  char* pages;
  size_t page_bytes;
  char* data;
  size_t bytes;
  bool is_managed;
};
std::vector<Allocation> allocations;
int calls = 0;
cudaError_t last_error = cudaSuccess;

inline bool is_on_device(const void* pointer, size_t bytes) {
  const auto* first = static_cast<const char*>(pointer);
  for (const Allocation& each : allocations) {
    if (first >= each.data && first + bytes <= each.data + each.bytes) return true;
  }
  return false;
}

inline void protect_memory(int access) {
  for (const Allocation& each : allocations) {
    if (!each.is_managed) mprotect(each.pages, each.page_bytes, access);
  }
}

/// Does the work of one call of the interface, which is the only time that device memory is open.
template <class Work>
cudaError_t call(bool is_valid, const Work& work) {
  const char* const failing = getenv("STAND_IN_FAILING_CALL");
  if (failing != nullptr && ++calls == atoi(failing)) return last_error = cudaErrorUnknown;
  if (!is_valid) return cudaErrorInvalidValue;
  protect_memory(PROT_READ | PROT_WRITE);
  const cudaError_t result = work();
  protect_memory(PROT_NONE);
  return result;
}

inline cudaError_t allocate(void** pointer, size_t bytes, bool is_managed) {
  return call(true, [&] {
    constexpr size_t kPage = 4096;
    constexpr size_t kAlignment = 256;
    const size_t page_bytes = (bytes + kPage - 1) / kPage * kPage;
    auto* const pages =
        static_cast<char*>(mmap(nullptr, page_bytes + kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (pages == MAP_FAILED || mprotect(pages, page_bytes, PROT_READ | PROT_WRITE) != 0)
      return cudaErrorMemoryAllocation;
    memset(pages, 0xff, page_bytes);
    allocations.push_back(
        {pages, page_bytes, pages + (page_bytes - bytes) / kAlignment * kAlignment, bytes, is_managed});
    *pointer = allocations.back().data;
    return cudaSuccess;
  });
}

template <class T>
bool suits_kernel(T argument) {
  if constexpr (std::is_pointer_v<T>) return is_on_device(argument, 0);
  return true;
}

}  // namespace stand_in

enum cudaMemcpyKind { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
constexpr unsigned cudaStreamNonBlocking = 1;

struct cudaLaunchConfig_t {
  dim3 gridDim;
  dim3 blockDim;
  cudaStream_t stream;
};

inline const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorLaunchFailure  ? "not all threads reached a barrier"
         : error == cudaErrorFileNotFound ? "file not found"
                                          : "the stand-in refused a call";
}

inline cudaError_t cudaGetLastError() { return std::exchange(stand_in::last_error, cudaSuccess); }

inline cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return stand_in::allocate(pointer, bytes, false);
}
inline cudaError_t cudaMallocManaged(void** pointer, size_t bytes) {
  return stand_in::allocate(pointer, bytes, true);
}

inline cudaError_t cudaFree(void* pointer) {
  for (auto each = stand_in::allocations.begin(); each != stand_in::allocations.end(); ++each) {
    if (each->data != pointer) continue;
    mprotect(each->pages, each->page_bytes, PROT_NONE);
    madvise(each->pages, each->page_bytes, MADV_DONTNEED);
    stand_in::allocations.erase(each);
    return cudaSuccess;
  }
  abort();
}

inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return stand_in::call(true, [&] { return *stream = reinterpret_cast<cudaStream_t>(stream), cudaSuccess; });
}
inline cudaError_t cudaStreamDestroy(cudaStream_t /*stream*/) { return cudaSuccess; }
inline cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
  return stand_in::call(true, [] { return cudaSuccess; });
}

inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                                   cudaStream_t /*stream*/) {
  const bool is_valid = stand_in::is_on_device(to, bytes) == (kind != cudaMemcpyDeviceToHost) &&
                        stand_in::is_on_device(from, bytes) == (kind != cudaMemcpyHostToDevice);
  return stand_in::call(is_valid, [&] { return memcpy(to, from, bytes), cudaSuccess; });
}

inline cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t /*stream*/) {
  return stand_in::call(stand_in::is_on_device(to, bytes),
                        [&] { return memset(to, value, bytes), cudaSuccess; });
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments... arguments) {
  const bool is_valid = config->gridDim.x > 0 && config->blockDim.x <= stand_in::kMostThreads &&
                        (stand_in::suits_kernel(arguments) && ...);
  return stand_in::call(is_valid, [&] {
    const auto thread = [&] { kernel(arguments...); };
    // The last block comes first, since nothing may depend on their order.
    for (blockIdx.x = config->gridDim.x; blockIdx.x-- > 0;) {
      if (!stand_in::run_block(config->blockDim.x, thread)) return cudaErrorLaunchFailure;
    }
    return cudaSuccess;
  });
}

template <class T>
T atomicAdd(T* total, T term) {
  const T old = *total;
  *total = old + term;
  return old;
}

inline int atomicCAS(int* word, int expected, int wanted) {
  const int old = *word;
  if (old == expected) *word = wanted;
  return old;
}

}  // namespace
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
