// The weights file: 8 bytes that mark it, then the large constants as they lie in memory. Those that
// stay there come first, and then those that are only rearranged, in the order in which that happens.
#pragma once

#include <stdio.h>

#include "translator/runtime/base.h"

namespace {
namespace rt {

inline constexpr char kWeightsMark[8] = {'h', 'd', 'f', 'g', 'w', 't', 's', '1'};

/// Tells a damaged file, or one from another translation. `size` is a multiple of 8. `sum` is that of what
/// came before, and starts as the size of the whole part.
inline uint64_t checksum(const char* bytes, size_t size, uint64_t sum) {
  for (size_t offset = 0; offset < size; offset += 8) {
    uint64_t word = 0;
    __builtin_memcpy(&word, bytes + offset, 8);
    sum = ((sum ^ word) << 29 | (sum ^ word) >> 35) * 0x9e3779b97f4a7c15;
  }
  return sum;
}

/// Reads the file from start to end, one part at a time.
class WeightsFile {
 public:
  explicit WeightsFile(const char* path) : file_(path != nullptr ? fopen(path, "rb") : nullptr) {
    char mark[sizeof kWeightsMark];
    is_sound_ = file_ != nullptr && fread(mark, sizeof mark, 1, file_) == 1 &&
                __builtin_memcmp(mark, kWeightsMark, sizeof mark) == 0;
  }
  WeightsFile(const WeightsFile&) = delete;
  WeightsFile& operator=(const WeightsFile&) = delete;
  ~WeightsFile() {
    if (file_ != nullptr) fclose(file_);
  }

  static constexpr size_t kPiece = 1 << 18;  ///< It is summed while it is in the cache.

  /// Says whether the next `size` bytes are those that the source was written with.
  bool read(void* to, size_t size, uint64_t expected) {
    return read_pieces(
        size, expected, [&](size_t done) { return static_cast<char*>(to) + done; }, [](size_t, size_t) {});
  }

  /// The same, a piece at a time: to `place(offset)`, and then `take(offset, count)` is called.
  template <class Place, class Take>
  bool read_pieces(size_t size, uint64_t expected, const Place& place, const Take& take) {
    uint64_t sum = size;
    for (size_t done = 0; is_sound_ && done < size; done += kPiece) {
      char* const piece = place(done);
      const size_t count = size - done < kPiece ? size - done : kPiece;
      is_sound_ = fread(piece, 1, count, file_) == count;
      if (!is_sound_) break;
      sum = checksum(piece, count, sum);
      take(done, count);
    }
    return is_sound_ && sum == expected;
  }

  bool is_at_end() { return is_sound_ && fgetc(file_) == EOF; }

 private:
  FILE* file_;
  bool is_sound_;
};

}  // namespace rt
}  // namespace
