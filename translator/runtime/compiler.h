// What a kernel asks of its compiler, whatever the flags. It comes before all other code.
#pragma once

// GCC 12 turns a short loop of conditional loads, such as padding, into masked loads of the wrong elements.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("no-tree-loop-if-convert")
#endif
