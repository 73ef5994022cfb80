// The clocks of a kernel that is built for a profile.
#pragma once

#include <time.h>

#include "translator/runtime/base.h"

namespace {
namespace rt {

template <int Count>
struct Timers {
  double seconds[Count];
  timespec lap_start;
};
template <int Count>
inline Timers<Count> timers = {};

template <int Count>
void start_laps() {
  clock_gettime(CLOCK_MONOTONIC, &timers<Count>.lap_start);
}

/// Adds the time since the last lap to one timer.
template <int Count>
void end_lap(int64_t timer) {
  const timespec start = timers<Count>.lap_start;
  start_laps<Count>();
  const timespec end = timers<Count>.lap_start;
  timers<Count>.seconds[timer] +=
      double(end.tv_sec - start.tv_sec) + 1e-9 * double(end.tv_nsec - start.tv_nsec);
}

}  // namespace rt
}  // namespace
