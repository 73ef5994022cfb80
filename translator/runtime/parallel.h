// Shares a loop among OpenMP's threads, where there are any and the work pays for waking them.
#pragma once

#include "translator/runtime/scalar.h"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace {
namespace rt {

/// Below about this many cycles, starting and joining threads costs more than they save.
inline constexpr double kLeastSharedCycles = 40000;

/// How many threads an instance may use. Each has temporaries of its own.
inline int64_t count_workers() {
#ifdef _OPENMP
  return omp_get_max_threads();
#else
  return 1;
#endif
}

using Slice = int (*)(const void* body, int64_t first, int64_t last, int64_t worker);

inline int share([[maybe_unused]] int64_t workers, [[maybe_unused]] double cycles, int64_t count,
                 [[maybe_unused]] int64_t grain, const void* body, Slice slice) {
  if (count <= 0) return 0;
#ifdef _OPENMP
  const int64_t grains = (count - 1) / grain + 1;
  // Always the whole team: a change of its size would make OpenMP allocate.
  const auto team = int(min(workers, count_workers()));
  if (team > 1 && grains > 1 && cycles >= kLeastSharedCycles && !omp_in_parallel()) {
    int status = 0;
#pragma omp parallel num_threads(team)
    {
      const int64_t threads = omp_get_num_threads();
      const int64_t worker = omp_get_thread_num();
      const auto start = [&](int64_t n) {
        return min(count, (grains / threads * n + min(n, grains % threads)) * grain);
      };
      if (const int failed = slice(body, start(worker), start(worker + 1), worker)) {
#pragma omp atomic write
        status = failed;
      }
    }
    return status;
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
inline void start_workers(int64_t workers) {
  parallel(workers, kLeastSharedCycles, workers, 1, [](int64_t, int64_t, int64_t) {});
}

}  // namespace rt
}  // namespace
