// The threads of a block, as fibers. Each runs alone until it reaches a barrier, so one that is missing
// shows.
#pragma once

#include <setjmp.h>
#include <stdlib.h>
#include <ucontext.h>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
namespace {

struct dim3 {
  explicit dim3(unsigned size = 1) : x(size) {}
  unsigned x;
};
dim3 blockIdx;
dim3 threadIdx;

namespace stand_in {

constexpr unsigned kMostThreads = 1024;
constexpr unsigned kLanes = 32;

enum class State : unsigned char { Ready, AtWarp, AtBlock, Ended };

struct Fiber {
  jmp_buf place;
  State state;
  bool has_stack;
  unsigned offered[2];  ///< By turns, so that a shuffle needs only one barrier.
  unsigned shuffles;
};
Fiber fibers[kMostThreads];
jmp_buf scheduler;
void (*work)(const void*);
const void* work_data;

/// `_longjmp` spares the system call that `swapcontext` makes.
inline void pause_as(State state) {
  fibers[threadIdx.x].state = state;
  if (_setjmp(fibers[threadIdx.x].place) == 0) _longjmp(scheduler, 1);
}

[[noreturn]] inline void serve_blocks() {
  for (;; pause_as(State::Ended)) work(work_data);
}

__attribute__((noinline)) inline void resume(Fiber& fiber) {
  constexpr size_t kStackBytes = 1 << 17;
  if (_setjmp(scheduler) != 0) return;
  if (fiber.has_stack) _longjmp(fiber.place, 1);
  fiber.has_stack = true;
  static ucontext_t start;
  getcontext(&start);
  start.uc_stack = {malloc(kStackBytes), 0, kStackBytes};
  makecontext(&start, serve_blocks, 0);
  setcontext(&start);
}

/// Lets these threads go on if all of them wait at such a barrier.
inline bool release(unsigned first, unsigned end, State barrier) {
  for (unsigned n = first; n < end; ++n) {
    if (fibers[n].state != barrier) return false;
  }
  for (unsigned n = first; n < end; ++n) fibers[n].state = State::Ready;
  return true;
}

/// Says whether all threads ended. Odd blocks run theirs backwards.
template <class Thread>
bool run_block(unsigned threads, const Thread& thread) {
  work = [](const void* data) { (*static_cast<const Thread*>(data))(); };
  work_data = &thread;
  for (unsigned n = 0; n < threads; ++n) fibers[n].state = State::Ready, fibers[n].shuffles = 0;
  for (bool goes_on = true; goes_on;) {
    for (unsigned n = 0; n < threads; ++n) {
      threadIdx.x = blockIdx.x % 2 == 0 ? n : threads - 1 - n;
      if (fibers[threadIdx.x].state == State::Ready) resume(fibers[threadIdx.x]);
    }
    goes_on = release(0, threads, State::AtBlock);
    for (unsigned first = 0; first + kLanes <= threads; first += kLanes)
      goes_on = release(first, first + kLanes, State::AtWarp) || goes_on;
  }
  return release(0, threads, State::Ended);
}

}  // namespace stand_in

inline void __syncthreads() { stand_in::pause_as(stand_in::State::AtBlock); }
inline void __syncwarp() { stand_in::pause_as(stand_in::State::AtWarp); }

inline unsigned __shfl_xor_sync(unsigned /*lanes*/, unsigned word, int bits) {
  const unsigned turn = stand_in::fibers[threadIdx.x].shuffles++ % 2;
  stand_in::fibers[threadIdx.x].offered[turn] = word;
  __syncwarp();
  return stand_in::fibers[threadIdx.x ^ unsigned(bits)].offered[turn];
}

}  // namespace
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
