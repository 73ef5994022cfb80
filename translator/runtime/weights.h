// The weights file: 8 bytes that mark it, then the large constants as they lie in memory.
#pragma once

#include <stdio.h>

#include "translator/runtime/base.h"

namespace {
namespace rt {

inline constexpr char kWeightsMark[8] = {'h', 'd', 'f', 'g', 'w', 't', 's', '1'};

/// Tells a damaged file, or one from another translation. `size` is a multiple of 8. `sum` is that of what
/// came before, and starts as the whole size.
inline uint64_t checksum(const char* bytes, size_t size, uint64_t sum) {
  for (size_t offset = 0; offset < size; offset += 8) {
    uint64_t word = 0;
    __builtin_memcpy(&word, bytes + offset, 8);
    sum = ((sum ^ word) << 29 | (sum ^ word) >> 35) * 0x9e3779b97f4a7c15;
  }
  return sum;
}

/// Says whether the file holds exactly the `size` bytes that the source was written with.
inline bool read_weights(const char* path, char* to, size_t size, uint64_t expected) {
  FILE* file = path != nullptr ? fopen(path, "rb") : nullptr;
  if (file == nullptr) return false;
  char mark[sizeof kWeightsMark];
  const bool is_whole =
      fread(mark, sizeof mark, 1, file) == 1 && fread(to, 1, size, file) == size && fgetc(file) == EOF;
  fclose(file);
  return is_whole && __builtin_memcmp(mark, kWeightsMark, sizeof mark) == 0 &&
         checksum(to, size, size) == expected;
}

}  // namespace rt
}  // namespace
