// What a kernel asks of its compiler, whatever the flags. It comes before all other code.
#pragma once

// GCC 12 turns a short loop of conditional loads, such as padding, into masked loads of the wrong elements.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#pragma GCC optimize("no-tree-loop-if-convert")
#endif

// Not every design calls every function, and one may compare an unsigned number with zero.
#ifdef __NVCC__
#pragma nv_diag_suppress 177, 186, 550
#endif
