// A stand-in for the part of CUDA's C interface that generated code uses. It is for tests only.
#pragma once

#include <stddef.h>

// NOLINTBEGIN(readability-identifier-naming, modernize-use-using)
typedef struct CUstream_st* cudaStream_t;
typedef enum {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInvalidConfiguration = 9,
  cudaErrorFileNotFound = 301,
  cudaErrorIllegalAddress = 700,
  cudaErrorLaunchFailure = 719,
  cudaErrorUnknown = 999
} cudaError_t;
// NOLINTEND(readability-identifier-naming, modernize-use-using)
