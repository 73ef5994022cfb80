// Checks how loops are shared among threads. Built with OpenMP.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <vector>

#include "translator/runtime/parallel.h"

namespace {

constexpr int kThreads = 3;

/// Whether each item is taken once, in slices that start at a grain, by workers that never overlap
/// themselves, and whether the last slice's failure comes back.
bool covers_once(double cycles, int64_t count, int64_t grain) {
  std::vector<int> taken(count);
  std::atomic<int> running[kThreads] = {};
  std::atomic<bool> is_orderly = true;
  const int status =
      rt::parallel(kThreads, cycles, count, grain, [&](int64_t first, int64_t last, int64_t worker) {
        if (++running[worker] != 1 || first % grain != 0 || first >= last) is_orderly = false;
        // A loop inside a shared one stays on its thread.
        const bool is_shared = last - first < count;
        rt::parallel(kThreads, cycles, last - first, 1, [&](int64_t from, int64_t to, int64_t inner) {
          for (int64_t item = from; item < to; ++item)
            taken[first + item] += int(1 + (is_shared ? inner : 0));
        });
        --running[worker];
        return last == count ? 7 : 0;
      });
  return is_orderly && status == 7 && std::count(taken.begin(), taken.end(), 1) == count;
}

bool covers_all_sizes() {
  bool holds = true;
  for (const double cycles : {100.0, 1e4, 1e5, 1e9}) {
    for (const int64_t count : {1, 2, 17, 1000})
      holds = holds && covers_once(cycles, count, 1) && covers_once(cycles, count, 16);
  }
  return holds;
}

/// Ends only if all threads are in the loop at once.
void meet() {
  std::atomic<int> arrived = 0;
  rt::parallel(kThreads, 1e5, kThreads, 1, [&](int64_t first, int64_t last, int64_t /*worker*/) {
    arrived += int(last - first);
    rt::wait_until([&] { return arrived == kThreads; });
  });
}

int count_slices(double cycles) {
  std::atomic<int> slices = 0;
  rt::parallel(kThreads, cycles, 99, 1, [&](int64_t, int64_t, int64_t) { ++slices; });
  return slices;
}

}  // namespace

int main() {
  int faults = 0;
  const auto expect = [&](bool holds, const char* what) {
    if (!holds) std::printf("%d: %s\n", ++faults, what);
  };
  omp_set_num_threads(kThreads);
  expect(covers_all_sizes(), "loops with teams of their own");

  rt::history = {};
  const auto has_team = [] { return rt::Team::open != nullptr ? 1 : 0; };
  expect(rt::with_team(kThreads, has_team) == 0, "no team for a run that shares nothing");
  expect(count_slices(1e5) == kThreads && count_slices(100) == 1, "only large work is shared");
  rt::history = {1e5};
  rt::with_team(kThreads, [&] {
    expect(has_team() == 1, "a team for a run like the last");
    expect(count_slices(1e4) == kThreads, "a team takes smaller loops");
    expect(count_slices(1e9) > kThreads, "a long loop goes out in pieces");
    meet();
    for (int round = 0; round < 50; ++round) expect(covers_all_sizes(), "loops of one team");
    return 0;
  });

  rt::History history;
  history.note_loss(0.9 * rt::kMostLostSeconds, 10);
  history.note_loss(-1, 10);
  history.note_loss(0.9 * rt::kMostLostSeconds, 10);
  expect(history.rest_until == 0, "gains make up for losses");
  history.note_loss(1, 10);
  expect(history.rest_until == 10 + rt::kShortestRestSeconds, "a short rest after a stall");
  history.note_loss(1, 10.5);
  expect(history.rest_seconds == 2 * rt::kShortestRestSeconds, "a longer rest after another");
  history.note_loss(1, 20);
  expect(history.rest_seconds == rt::kShortestRestSeconds, "old stalls are forgotten");
  rt::history.rest_until = HUGE_VAL;
  expect(count_slices(1e9) == 1, "no sharing during a rest");
  return faults;
}
