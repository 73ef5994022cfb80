// Shares a loop among OpenMP's threads, where there are any and the work pays for waking them.
#pragma once

#include "translator/runtime/scalar.h"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace {
namespace rt {

/// Below about this many cycles, starting and joining threads costs more than they save.
inline constexpr double kLeastSharedCycles = 80000;

/// How many threads an instance may use. Each has temporaries of its own.
inline int64_t count_workers() {
#ifdef _OPENMP
  return omp_get_max_threads();
#else
  return 1;
#endif
}

using Slice = int (*)(const void* body, int64_t first, int64_t last, int64_t worker);

#ifdef _OPENMP
/// Where other programs hold the cores, a barrier can wait for a whole time slice. Once threads have lost
/// this much more than they gained, loops rest from them. Less than this is normal while woken threads find
/// their cores.
inline constexpr double kMostLostSeconds = 0.03;
inline constexpr double kRestSeconds = 0.5;
/// These concern the machine, so instances share them. They change no result.
inline double lost_seconds = 0;
inline double rest_until = 0;

inline bool is_resting() {
  double until = 0;
#pragma omp atomic read
  until = rest_until;
  return omp_get_wtime() < until;
}

/// `lost` is negative for a gain.
inline void note_loss(double lost) {
  double total = 0;
#pragma omp atomic read
  total = lost_seconds;
  total = max(total + lost, 0.0);
  if (total > kMostLostSeconds) {
#pragma omp atomic write
    rest_until = omp_get_wtime() + kRestSeconds;
    total = 0;
  }
#pragma omp atomic write
  lost_seconds = total;
}

inline int share_among(int team, int64_t count, int64_t grain, const void* body, Slice slice) {
  const int64_t grains = (count - 1) / grain + 1;
  const double started = omp_get_wtime();
  double busy = 0;
  int status = 0;
#pragma omp parallel num_threads(team) reduction(+ : busy) reduction(max : status)
  {
    const int64_t threads = omp_get_num_threads();
    const int64_t worker = omp_get_thread_num();
    const auto start = [&](int64_t n) {
      return min(count, (grains / threads * n + min(n, grains % threads)) * grain);
    };
    busy = -omp_get_wtime();
    status = slice(body, start(worker), start(worker + 1), worker);
    busy += omp_get_wtime();
  }
  note_loss(omp_get_wtime() - started - busy);
  return status;
}
#endif

inline int share([[maybe_unused]] int64_t workers, [[maybe_unused]] double cycles, int64_t count,
                 [[maybe_unused]] int64_t grain, const void* body, Slice slice) {
  if (count <= 0) return 0;
#ifdef _OPENMP
  // Always the whole team: a change of its size would make OpenMP allocate.
  const auto team = int(min(workers, count_workers()));
  if (team > 1 && count > grain && cycles >= kLeastSharedCycles && !omp_in_parallel() && !is_resting()) {
    return share_among(team, count, grain, body, slice);
  }
#endif
  return slice(body, 0, count, 0);
}

/// Calls `body(first, last, worker)` on slices that cover [0, count) and start at multiples of `grain`.
/// Gives an error that one of them returned, once all have ended.
template <class Body>
int parallel(int64_t workers, double cycles, int64_t count, int64_t grain, const Body& body) {
  return share(workers, cycles, count, grain, &body,
               [](const void* shared, int64_t first, int64_t last, int64_t worker) {
                 const Body own =
                     *static_cast<const Body*>(shared);  // A copy, whose captures can stay in registers.
                 return status_of(own, first, last, worker);
               });
}

/// Starts the threads, so that the first run need not.
inline void start_workers([[maybe_unused]] int64_t workers) {
#ifdef _OPENMP
  // The compiler would drop an empty region.
#pragma omp parallel num_threads(int(workers))
  __asm__ volatile("");
#endif
}

}  // namespace rt
}  // namespace
