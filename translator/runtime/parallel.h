// Shares a loop among OpenMP's threads, where there are any and the work pays for it.
#pragma once

#include "translator/runtime/scalar.h"

#ifdef _OPENMP
#include <omp.h>
#include <sched.h>
#include <time.h>
#endif

namespace {
namespace rt {

/// Below about this many cycles, handing out a loop and moving its data between cores cost more than they
/// save.
inline constexpr double kLeastSharedCycles = 8000;
inline constexpr int kMostWorkers = 128;

/// How many threads an instance may use. Each has temporaries of its own.
inline int64_t count_workers() {
#ifdef _OPENMP
  return min(omp_get_max_threads(), kMostWorkers);
#else
  return 1;
#endif
}

using Slice = int (*)(const void* body, int64_t first, int64_t last, int64_t worker);

#ifdef _OPENMP
/// Starting and ending a parallel region costs ten times as much as handing a loop to threads that wait in
/// one.
inline constexpr double kLeastTeamCycles = 24000;
/// A long loop goes out in pieces of at least this, so that who ends first can help the others.
inline constexpr double kLeastPieceCycles = 60000;

/// Where other programs hold the cores, a thread can be away for a whole time slice. Once threads have lost
/// this much more than they gained, loops rest from them. Less than this is normal while woken threads find
/// their cores.
inline constexpr double kMostLostSeconds = 0.03;
/// Each rest that follows soon on another is twice as long.
inline constexpr double kShortestRestSeconds = 1.0 / 32;
inline constexpr double kLongestRestSeconds = 1;

/// What a thread that calls the design knows of its earlier calls. It changes no result.
struct History {
  double shareable_cycles = 0;  ///< Since the start of the last run.
  double lost_seconds = 0;
  double rest_seconds = 0;
  double rest_until = 0;

  /// `lost` is negative for a gain.
  void note_loss(double lost, double now) {
    lost_seconds = max(lost_seconds + lost, 0.0);
    if (lost_seconds <= kMostLostSeconds) return;
    const bool is_soon = rest_seconds > 0 && now < rest_until + kLongestRestSeconds;
    rest_seconds = is_soon ? min(2 * rest_seconds, kLongestRestSeconds) : kShortestRestSeconds;
    rest_until = now + rest_seconds;
    lost_seconds = 0;
  }
};
inline thread_local History history;

/// Spins, then gives way to other threads, then naps. Gives the seconds that it took after the spinning.
template <class Condition>
double wait_until(const Condition& condition) {
  constexpr int kSpins = 1000;
  constexpr double kAwakeSeconds = 0.002;
  constexpr timespec kNap = {0, 50000};
  for (int spin = 0; spin < kSpins; ++spin) {
    if (condition()) return 0;
#if defined(__SSE2__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
  }
  const double started = omp_get_wtime();
  while (!condition()) omp_get_wtime() < started + kAwakeSeconds ? sched_yield() : nanosleep(&kNap, nullptr);
  return omp_get_wtime() - started;
}

/// The threads of one parallel region. The first leads, and hands loops to the others.
class Team {
 public:
  /// Runs `task` on this thread, with `open` pointing to a team if threads are to be had.
  template <class Task>
  static int lead(int64_t workers, const Task& task) {
    // Always all threads: a change of their number would make OpenMP allocate.
    const auto size = int(min(workers, count_workers()));
    if (size <= 1 || omp_in_parallel()) return task();
    const double started = omp_get_wtime();
    if (started < history.rest_until) return task();
    Team team(size);
    int status = 0;
    double led = 0;
#pragma omp parallel num_threads(size)
    if (const int worker = omp_get_thread_num()) {
      team.help(worker);
    } else {
      team.size_ = omp_get_num_threads();
      open = &team;
      led = -omp_get_wtime();
      status = task();
      led += omp_get_wtime();
      open = nullptr;
      for (int other = 1; other < size; ++other) team.seats_[other].set(kDismissed);
    }
    const double ended = omp_get_wtime();
    double lost = ended - started - led + team.waited_seconds_;
    for (int worker = 1; worker < size; ++worker) lost -= team.seats_[worker].busy_seconds;
    history.note_loss(lost, ended);
    return status;
  }

  /// A worker gets the same part of equal loops, whose data is then still in its cache.
  int share(int64_t workers, double cycles, int64_t count, int64_t grain, const void* body, Slice slice) {
    const int64_t grains = (count - 1) / grain + 1;
    const auto used = int(min(min(workers, grains), int64_t(size_)));
    const bool is_long = cycles > 2 * kLeastPieceCycles * used;
    const int64_t piece = is_long ? int64_t(double(grains) * kLeastPieceCycles / cycles) + 1 : grains;
    loop_ = {body, slice, count, grain, piece, is_long ? used : 1};
    open = nullptr;
    for (int worker = used; worker-- > 0;) {
      Seat& seat = seats_[worker];
      seat.next = grains / used * worker + min(int64_t(worker), grains % used);
      seat.end = seat.next + grains / used + (worker < grains % used ? 1 : 0);
    }
    for (int worker = 1; worker < used; ++worker) seats_[worker].set(kOffered);
    int status = work(0);
    for (int worker = 1; worker < used; ++worker) {
      Seat& seat = seats_[worker];
      if (seat.change(kOffered, kIdle)) {  // Too late: it may be off its core.
        status = max(status, drain(seat, 0));
      } else {
        waited_seconds_ += wait_until([&] { return seat.get() == kIdle; });
        status = max(status, seat.status);
      }
    }
    open = this;
    return status;
  }

  /// The team that this thread leads, unless it is inside one of that team's loops.
  static inline thread_local Team* open = nullptr;

 private:
  enum State : int { kIdle, kOffered, kTaken, kDismissed };

  /// All that passes between the leader and one worker, in one cache line.
  struct alignas(64) Seat {
    int state;
    int status;
    int64_t next;  ///< The grains of its part that nobody has taken yet.
    int64_t end;
    double busy_seconds;

    int get() const { return __atomic_load_n(&state, __ATOMIC_ACQUIRE); }
    void set(int to) { __atomic_store_n(&state, to, __ATOMIC_RELEASE); }
    bool change(int from, int to) {
      return get() == from &&
             __atomic_compare_exchange_n(&state, &from, to, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
    }
  };

  struct alignas(64) Loop {
    const void* body;
    Slice slice;
    int64_t count;
    int64_t grain;
    int64_t piece;  ///< The fewest grains that are taken at once.
    int parts;      ///< How many parts each worker tries: its own, or all.
  };

  explicit Team(int size) {
    for (int worker = 0; worker < size; ++worker) seats_[worker] = {};
  }

  /// Takes half of what is left of a part, until nothing is.
  int drain(Seat& part, int worker) {
    int status = 0;
    for (int64_t first = 0; (first = __atomic_load_n(&part.next, __ATOMIC_RELAXED)) < part.end;) {
      const int64_t left = part.end - first;
      const int64_t last = left < 2 * loop_.piece ? part.end : first + left / 2;
      if (!__atomic_compare_exchange_n(&part.next, &first, last, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
      status = max(
          status, loop_.slice(loop_.body, first * loop_.grain, min(last * loop_.grain, loop_.count), worker));
    }
    return status;
  }

  int work(int worker) {
    int status = drain(seats_[worker], worker);
    for (int n = 1; n < loop_.parts; ++n)
      status = max(status, drain(seats_[(worker + n) % loop_.parts], worker));
    return status;
  }

  void help(int worker) {
    Seat& seat = seats_[worker];
    double busy = 0;
    while (true) {
      wait_until([&] { return seat.get() != kIdle; });
      if (seat.get() == kDismissed) break;
      if (!seat.change(kOffered, kTaken)) continue;
      busy -= omp_get_wtime();
      seat.status = work(worker);
      seat.set(kIdle);
      busy += omp_get_wtime();
    }
    seat.busy_seconds = busy;
  }

  int size_ = 1;
  double waited_seconds_ = 0;
  Loop loop_ = {};
  Seat seats_[kMostWorkers];
};
#endif

HDFG_KERNEL inline int share([[maybe_unused]] int64_t workers, [[maybe_unused]] double cycles, int64_t count,
                             [[maybe_unused]] int64_t grain, const void* body, Slice slice) {
  if (count <= 0) return 0;
#ifdef _OPENMP
  if (workers > 1 && count > grain && cycles >= kLeastSharedCycles) {
    history.shareable_cycles += cycles;
    const auto task = [&] {
      return Team::open ? Team::open->share(workers, cycles, count, grain, body, slice)
                        : slice(body, 0, count, 0);
    };
    return Team::open || cycles < kLeastTeamCycles ? task() : Team::lead(workers, task);
  }
#endif
  return slice(body, 0, count, 0);
}

/// Calls `body(first, last, worker)` on slices that cover [0, count) and start at multiples of `grain`. A
/// worker may get several, or none. Gives an error that one of them returned, once all have ended.
template <class Body>
int parallel(int64_t workers, double cycles, int64_t count, int64_t grain, const Body& body) {
  return share(workers, cycles, count, grain, &body,
               [](const void* shared, int64_t first, int64_t last, int64_t worker) {
                 const Body own =
                     *static_cast<const Body*>(shared);  // A copy, whose captures can stay in registers.
                 return status_of(own, first, last, worker);
               });
}

/// Gives `run()`. One team serves all of its loops, if those of the last run would have paid for one.
template <class Run>
int with_team([[maybe_unused]] int64_t workers, const Run& run) {
#ifdef _OPENMP
  const bool pays = history.shareable_cycles >= kLeastTeamCycles;
  history.shareable_cycles = 0;
  return Team::lead(pays ? workers : 1, [&]() HDFG_KERNEL { return run(); });
#else
  return run();
#endif
}

/// Starts the threads and has their own variables allocated, so that the first run need not.
inline void start_workers([[maybe_unused]] int64_t workers) {
#ifdef _OPENMP
#pragma omp parallel num_threads(int(workers))
  __asm__ volatile("" : : "r"(&history));
#endif
}

}  // namespace rt
}  // namespace
