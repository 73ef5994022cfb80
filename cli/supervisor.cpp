#include "cli/supervisor.h"

#include <fmt/core.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "hdfg/activity.h"
#include "hdfg/io/interruption.h"

namespace hdfg {
namespace {

constexpr size_t kStackBytes = size_t{256} << 20;
constexpr const char* kEraseLine = "\r\x1b[K";

sem_t wake_up;  // One of the few things that a signal handler may use.
std::atomic<int> stop_signal = 0;
std::mutex terminal_mutex;
bool shows_progress = false;

/// Says whether it was woken within a fifth of a second.
bool wait_a_tick() {
  constexpr int64_t kSecond = 1'000'000'000;
  timespec until{};
  clock_gettime(CLOCK_REALTIME, &until);
  const int64_t nanoseconds = until.tv_nsec + kSecond / 5;
  until = {until.tv_sec + nanoseconds / kSecond, nanoseconds % kSecond};
  return sem_timedwait(&wake_up, &until) == 0;
}

void catch_stop_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const auto earlier = std::signal(number, [](int caught) {
      stop_signal = caught;
      sem_post(&wake_up);
    });
    if (earlier == SIG_IGN) std::signal(number, SIG_IGN);  // As under nohup.
  }
}

/// A job in the background would write into what its user is typing.
bool owns_terminal() {
  const char* const kind = std::getenv("TERM");
  return tcgetpgrp(STDERR_FILENO) == getpgrp() && kind != nullptr && std::string_view(kind) != "dumb";
}

/// The work may be stuck in a write with the lock, and the terminal may be paused. This waits for neither.
void show_progress(const std::string& line) {
  const std::unique_lock lock(terminal_mutex, std::try_to_lock);
  pollfd terminal{STDERR_FILENO, POLLOUT, 0};
  if (!lock || (line.empty() && !shows_progress) || poll(&terminal, 1, 0) <= 0) return;
  winsize window{};
  const size_t columns =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 ? window.ws_col : 80;
  std::fputs((kEraseLine + line.substr(0, columns - 1)).c_str(), stderr);
  shows_progress = !line.empty();
}

void stop() {
  show_progress("");
  undo_unfinished_work();
  std::signal(stop_signal, SIG_DFL);
  std::raise(stop_signal);
}

void watch(const ActivityBoard& board) {
  const auto start = std::chrono::steady_clock::now();
  while (!wait_a_tick()) {
    const auto seconds = (std::chrono::steady_clock::now() - start) / std::chrono::seconds(1);
    if (seconds == 0 || !owns_terminal()) continue;
    const std::string doing = board.describe();
    show_progress(fmt::format("[{} s] {}", seconds, doing.empty() ? "working" : doing));
  }
  stop_signal == 0 ? show_progress("") : stop();
}

}  // namespace

void supervise(const std::function<void()>& work) {
  ActivityBoard board;
  std::function<void()> task = [&] {
    catch_stop_signals();
    board.follow_this_thread();
    work();
    sem_post(&wake_up);
  };
  const auto start = [](void* argument) -> void* {
    (*static_cast<std::function<void()>*>(argument))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_t thread{};
  const bool started =
      sem_init(&wake_up, 0, 0) == 0 && pthread_create(&thread, &attributes, start, &task) == 0;
  pthread_attr_destroy(&attributes);
  // Where the system refuses such a thread, the usual stack still serves all but the deepest designs.
  if (!started) return work();
  watch(board);
  pthread_join(thread, nullptr);
}

std::unique_lock<std::mutex> clear_progress() {
  // Ctrl-C also reaches the compiler, whose failure is then no news.
  if (stop_signal != 0) stop();
  std::unique_lock lock(terminal_mutex);
  if (std::exchange(shows_progress, false)) std::fputs(kEraseLine, stderr);
  return lock;
}

}  // namespace hdfg
