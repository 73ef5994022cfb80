// The host's side of a GPU: its memory, its stream, and the first error of a run.
#pragma once

#include <limits.h>

#include <vector>

#include "translator/runtime/memory.h"
#include "translator/runtime/threads.h"
#include "translator/runtime/weights.h"

namespace {
namespace rt {

/// As Memory. With `IsManaged` the host may read and write it too, between runs.
template <bool IsManaged>
class MemoryOnDevice {
 public:
  MemoryOnDevice() = default;
  MemoryOnDevice(const MemoryOnDevice&) = delete;
  MemoryOnDevice& operator=(const MemoryOnDevice&) = delete;
  ~MemoryOnDevice() { release(); }

  bool reserve(Size bytes) {
    if (bytes.overflowed) return false;
    if (data_ != nullptr && bytes.value <= capacity_) return true;
    release();
    const auto size = size_t(max<int64_t>(bytes.value, 1));
    if ((IsManaged ? cudaMallocManaged(&data_, size) : cudaMalloc(&data_, size)) != cudaSuccess)
      data_ = nullptr;
    capacity_ = bytes.value;
    return data_ != nullptr;
  }

  template <class T>
  [[nodiscard]] T* at(int64_t offset) const {
    return reinterpret_cast<T*>(static_cast<char*>(data_) + offset);
  }

 private:
  /// It waits for the kernels that may still use it.
  void release() {
    if (data_ != nullptr) cudaFree(data_);
  }

  void* data_ = nullptr;
  int64_t capacity_ = 0;
};
using DeviceMemory = MemoryOnDevice<false>;
using ManagedMemory = MemoryOnDevice<true>;

/// A tensor of the host that a run reads `from`, or writes `to`.
struct HostTensor {
  const void* from;
  void* to;
  Size bytes;
  void* on_device = nullptr;
};

/// After an error it does nothing more, until `finish` has given that error.
class Device {
 public:
  /// Statuses below zero are errors of CUDA, and from this one down those of cuBLAS.
  static constexpr int kFirstLibraryError = -10000;
  static constexpr int kNoMemory = 2;

  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device() {
    if (own_stream_ != nullptr) cudaStreamDestroy(own_stream_);
  }

  static const char* message(int status) {
    if (status > 0) return "unknown status";
    return status <= kFirstLibraryError ? "a call of cuBLAS failed"
                                        : cudaGetErrorString(cudaError_t(-status));
  }

  bool open() {
    check(cudaStreamCreateWithFlags(&own_stream_, cudaStreamNonBlocking));
    stream = own_stream_;
    if (is_sound() && !failure_.reserve(sizeof(int))) note(kNoMemory);
    return is_sound();
  }

  [[nodiscard]] bool is_sound() const { return error_ == 0; }
  void note(int status) {
    // An allocation also fails for an earlier fault, which is then the error.
    const cudaError_t cause = status == kNoMemory ? cudaGetLastError() : cudaSuccess;
    if (is_sound())
      error_ = cause == cudaSuccess || cause == cudaErrorMemoryAllocation ? status : -int(cause);
  }
  void check(cudaError_t result) { note(-int(result)); }

  [[nodiscard]] cudaStream_t own_stream() const { return own_stream_; }
  /// Where kernels say that they have failed. The run then ends with a wait for them.
  int* failure() {
    if (!may_have_failed_) clear(failure_.at<int>(0), 1);
    may_have_failed_ = true;
    return failure_.at<int>(0);
  }

  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), int64_t blocks, int threads, Arguments... arguments) {
    if (blocks > INT_MAX) check(cudaErrorInvalidConfiguration);
    if (blocks <= 0 || !is_sound()) return;
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(unsigned(blocks));
    config.blockDim = dim3(unsigned(threads));
    config.stream = stream;
    check(cudaLaunchKernelEx(&config, kernel, arguments...));
  }

  template <class T>
  void copy(T* to, const T* from, int64_t count) {
    move(to, from, count * int64_t{sizeof(T)}, cudaMemcpyDeviceToDevice);
  }
  template <class T>
  void clear(T* to, int64_t count) {
    if (count > 0 && is_sound()) check(cudaMemsetAsync(to, 0, size_t(count) * sizeof(T), stream));
  }
  template <class T>
  void upload(T* to, const void* from, int64_t count) {
    move(to, from, count * int64_t{sizeof(T)}, cudaMemcpyHostToDevice);
  }

  /// Waits for an element on which the host's loops or branches depend. After a failure it is zero, so that
  /// they end.
  template <class T>
  T fetch(const T* element) {
    T value{};
    move(&value, element, sizeof value, cudaMemcpyDeviceToHost);
    wait();
    return is_sound() ? value : T{};
  }

  bool load(WeightsFile& file, void* to, size_t bytes, uint64_t checksum) {
    std::vector<char> piece(WeightsFile::kPiece);
    const auto take = [&](size_t done, size_t count) {
      upload(static_cast<char*>(to) + done, piece.data(), int64_t(count));
      wait();
    };
    if (!file.read_pieces(
            bytes, checksum, [&](size_t) { return piece.data(); }, take))
      check(cudaErrorFileNotFound);
    return is_sound();
  }

  void wait() {
    int failed = 0;
    if (may_have_failed_) move(&failed, failure_.at<int>(0), sizeof failed, cudaMemcpyDeviceToHost);
    check(cudaStreamSynchronize(stream));
    note(failed);
    may_have_failed_ = false;
  }

  /// Ends a run whose host code gave `status`, and gives the first error.
  int finish(int status) {
    if (may_have_failed_) wait();
    note(status);
    const int first = error_;
    error_ = 0;
    return first;
  }

  /// Finds room for the tensors, and copies the inputs there.
  int bring_in(std::vector<HostTensor>& tensors) {
    stream = own_stream_;
    Layout layout(0);
    std::vector<int64_t> offsets;
    for (const HostTensor& tensor : tensors) offsets.push_back(layout.add({tensor.bytes}));
    if (layout.bytes().overflowed) return 1;
    if (!copies_.reserve(layout.bytes())) return finish(kNoMemory);
    for (size_t n = 0; n < tensors.size(); ++n) {
      tensors[n].on_device = copies_.at<char>(offsets[n]);
      if (tensors[n].from != nullptr)
        move(tensors[n].on_device, tensors[n].from, tensors[n].bytes.value, cudaMemcpyHostToDevice);
    }
    return finish(0);
  }

  int bring_out(const std::vector<HostTensor>& tensors, int status) {
    note(status);
    for (const HostTensor& tensor : tensors) {
      if (tensor.to != nullptr) move(tensor.to, tensor.on_device, tensor.bytes.value, cudaMemcpyDeviceToHost);
    }
    wait();
    return finish(0);
  }

  cudaStream_t stream = nullptr;  ///< Of the last run.

 private:
  void move(void* to, const void* from, int64_t bytes, cudaMemcpyKind kind) {
    if (bytes > 0 && is_sound()) check(cudaMemcpyAsync(to, from, size_t(bytes), kind, stream));
  }

  cudaStream_t own_stream_ = nullptr;
  DeviceMemory failure_;
  DeviceMemory copies_;
  int error_ = 0;
  bool may_have_failed_ = false;
};

}  // namespace rt
}  // namespace
