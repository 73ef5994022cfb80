// A stand-in for cuBLAS's batched product of column-major matrices, with its rules for arguments.
#pragma once

#include "cuda_runtime.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace {

using cublasHandle_t = struct cublasContext*;
enum cublasStatus_t { CUBLAS_STATUS_SUCCESS = 0, CUBLAS_STATUS_INVALID_VALUE = 7 };
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T };

inline cublasStatus_t cublasCreate(cublasHandle_t* /*handle*/) { return CUBLAS_STATUS_SUCCESS; }
inline cublasStatus_t cublasDestroy(cublasHandle_t /*handle*/) { return CUBLAS_STATUS_SUCCESS; }
inline cublasStatus_t cublasSetStream(cublasHandle_t /*handle*/, cudaStream_t /*stream*/) {
  return CUBLAS_STATUS_SUCCESS;
}

template <class T>
cublasStatus_t strided_gemm(cublasHandle_t /*handle*/, cublasOperation_t form_a, cublasOperation_t form_b,
                            int64_t m, int64_t n, int64_t k, const T* alpha, const T* a, int64_t lda,
                            int64_t stride_a, const T* b, int64_t ldb, int64_t stride_b, const T* beta, T* c,
                            int64_t ldc, int64_t stride_c, int64_t count) {
  const bool is_valid = lda >= (form_a == CUBLAS_OP_N ? m : k) && ldb >= (form_b == CUBLAS_OP_N ? k : n) &&
                        ldc >= m && lda > 0 && ldb > 0;
  const cudaError_t result = stand_in::call(is_valid, [&] {
    for (; count-- > 0; a += stride_a, b += stride_b, c += stride_c) {
      for (int64_t cell = 0; cell < m * n; ++cell) {
        const int64_t i = cell % m;
        const int64_t j = cell / m;
        T sum = 0;
        for (int64_t l = 0; l < k; ++l)
          sum += a[form_a == CUBLAS_OP_N ? i + l * lda : l + i * lda] *
                 b[form_b == CUBLAS_OP_N ? l + j * ldb : j + l * ldb];
        c[i + j * ldc] = *alpha * sum + (*beta == 0 ? 0 : *beta * c[i + j * ldc]);
      }
    }
    return cudaSuccess;
  });
  return result == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}
constexpr auto cublasSgemmStridedBatched_64 = strided_gemm<float>;
constexpr auto cublasDgemmStridedBatched_64 = strided_gemm<double>;

}  // namespace
// NOLINTEND(readability-identifier-naming)
