// Offsets for temporaries, such that two overlap only if they are never live together.
//
// The translator calls this where it knows every size, and generated code where it does not.
#pragma once

#include "translator/runtime/memory.h"

namespace {
namespace rt {

/// A place in the arena that is needed from one step of the run to another.
struct Slot {
  int first;
  int last;
  int size;  ///< A position in a list of sizes, which many slots share.
};

/// Fitting takes quadratic time, so more slots than this are put one after another.
inline constexpr int kMostFittedSlots = 2048;

/// What `place` works on: one for each slot.
struct Block {
  int first;
  int last;
  int slot;
  int above;  ///< The placed block with the next offset, or -1.
  int64_t bytes;
  int64_t offset;
};

/// Puts each block in turn at the lowest offset that is free for its whole life, so that each stretch of the
/// run stays within few addresses, which are then in the cache. Gives the block that ends highest.
inline int fit_in_order(Block* blocks, int count) {
  int lowest = -1;
  int highest = 0;
  for (int n = 0; n < count; ++n) {
    Block& block = blocks[n];
    block.offset = 0;
    int* link = &lowest;
    for (int at = lowest; at >= 0 && blocks[at].offset < block.offset + block.bytes; at = blocks[at].above) {
      const Block& other = blocks[at];
      if (other.first > block.last || block.first > other.last) continue;
      block.offset = max(block.offset, other.offset + other.bytes);
      link = &blocks[at].above;
    }
    while (*link >= 0 && blocks[*link].offset < block.offset) link = &blocks[*link].above;
    block.above = *link;
    *link = n;
    if (block.offset + block.bytes > blocks[highest].offset + blocks[highest].bytes) highest = n;
  }
  return highest;
}

inline void move_block_forward(Block* blocks, int from, int to) {
  const Block moved = blocks[from];
  __builtin_memmove(blocks + to + 1, blocks + to, size_t(from - to) * sizeof(Block));
  blocks[to] = moved;
}

/// The most bytes that are live at once.
inline int64_t peak_of(const Block* blocks, int count) {
  int64_t peak = 0;
  for (int n = 0; n < count; ++n) {
    int64_t live = 0;
    for (int other = 0; other < count; ++other) {
      const bool is_live = blocks[other].first <= blocks[n].first && blocks[n].first <= blocks[other].last;
      live += is_live ? blocks[other].bytes : 0;
    }
    peak = max(peak, live);
  }
  return peak;
}

/// Fills `offsets`, and gives the arena's size. Large blocks choose first. While the arena is well above the
/// peak of live bytes, the block that ends highest gets to choose first in another round.
inline Size place(const Slot* slots, int count, const Size* sizes, Block* blocks, int64_t* offsets) {
  Layout stacked(0);
  for (int n = 0; n < count; ++n) {
    offsets[n] = stacked.add({sizes[slots[n].size]});
    if (stacked.bytes().overflowed) break;
    blocks[n] = {slots[n].first, slots[n].last, n, -1, stacked.bytes().value - offsets[n], 0};
  }
  if (stacked.bytes().overflowed || count > kMostFittedSlots) return stacked.bytes();
  for (int n = 1; n < count; ++n) {
    int to = n;
    while (to > 0 && blocks[to - 1].bytes < blocks[n].bytes) --to;
    move_block_forward(blocks, n, to);
  }
  constexpr int kMostRounds = 32;
  const int64_t peak = peak_of(blocks, count);
  int64_t least = stacked.bytes().value;
  for (int round = 0; least - peak > peak / 32; ++round) {
    if (round == kMostRounds || round * count > 2 * kMostFittedSlots) break;
    const int highest = fit_in_order(blocks, count);
    if (blocks[highest].offset + blocks[highest].bytes < least) {
      least = blocks[highest].offset + blocks[highest].bytes;
      for (int n = 0; n < count; ++n) offsets[blocks[n].slot] = blocks[n].offset;
    }
    move_block_forward(blocks, highest, 0);
  }
  return least;
}

/// The offsets of temporaries whose sizes are known only at run time.
template <int SlotCount, int SizeCount>
class Offsets {
 public:
  /// Gives the arena's size. Does no work while the sizes are those of the call before.
  Size arrange(const Slot (&slots)[SlotCount], const Size (&sizes)[SizeCount]) {
    bool is_same = !bytes_.overflowed;
    for (int n = 0; n < SizeCount; ++n) {
      is_same = is_same && !sizes[n].overflowed && sizes[n].value == sizes_[n].value;
      sizes_[n] = sizes[n];
    }
    if (!is_same) bytes_ = place(slots, SlotCount, sizes_, blocks_, offsets_);
    return bytes_;
  }
  int64_t operator[](int slot) const { return offsets_[slot]; }

 private:
  Size sizes_[SizeCount];
  Size bytes_;
  int64_t offsets_[SlotCount] = {};
  Block blocks_[SlotCount] = {};
};

}  // namespace rt
}  // namespace
