// Large matrix products, on cuBLAS.
#pragma once

#include <cublas_v2.h>

#include "translator/runtime/device.h"

namespace {
namespace rt {

/// A batch of matrices. Along its rows or along its columns, the elements are neighbours.
template <class T>
struct Matrices {
  T* data;
  int64_t batch_stride;
  int64_t line_stride;
  bool is_transposed;  ///< Its lines are its columns.
};

class DeviceWithBlas : public Device {
 public:
  ~DeviceWithBlas() {
    if (handle_ != nullptr) cublasDestroy(handle_);
  }

  bool open() {
    if (Device::open()) check_blas(cublasCreate(&handle_));
    return is_sound();
  }

  /// cuBLAS reads row-major matrices as their transposes, so it is asked for right' * left'.
  template <class T>
  void multiply(int64_t batch, int64_t rows, int64_t columns, int64_t depth, Matrices<T> result,
                Matrices<const T> left, Matrices<const T> right) {
    if (batch <= 0 || rows <= 0 || columns <= 0 || !is_sound()) return;
    // Setting it gives up the handle's workspace.
    if (stream != blas_stream_) check_blas(cublasSetStream(handle_, blas_stream_ = stream));
    const T one = 1;
    const T zero = 0;
    const auto form = [](const auto& matrices) { return matrices.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
    const auto call = [&](auto gemm) {
      check_blas(gemm(handle_, form(right), form(left), columns, rows, max<int64_t>(depth, 0), &one,
                      right.data, max<int64_t>(right.line_stride, 1), right.batch_stride, left.data,
                      max<int64_t>(left.line_stride, 1), left.batch_stride, &zero, result.data,
                      result.line_stride, result.batch_stride, batch));
    };
    if constexpr (sizeof(T) == sizeof(float)) {
      call(cublasSgemmStridedBatched_64);
    } else {
      call(cublasDgemmStridedBatched_64);
    }
  }

 private:
  void check_blas(cublasStatus_t result) {
    note(result == CUBLAS_STATUS_SUCCESS ? 0 : kFirstLibraryError - int(result));
  }

  cublasHandle_t handle_ = nullptr;
  cudaStream_t blas_stream_ = nullptr;
};

template <class T>
void multiply_on_cublas(DeviceWithBlas& device, int64_t batch, int64_t rows, int64_t columns, int64_t depth,
                        Matrices<T> result, Matrices<const T> left, Matrices<const T> right) {
  device.multiply(batch, rows, columns, depth, result, left, right);
}

}  // namespace rt
}  // namespace
