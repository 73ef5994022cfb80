#include "cli/supervisor.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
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
constexpr int kTickMilliseconds = 200;
constexpr const char* kEraseLine = "\r\x1b[K";

std::array<int, 2> wake_pipe;
std::atomic<int> stop_signal = 0;
std::mutex terminal_mutex;
bool shows_progress = false;

void wake_supervisor() { [[maybe_unused]] const ssize_t count = write(wake_pipe[1], "", 1); }

void catch_stop_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const auto earlier = std::signal(number, [](int caught) {
      stop_signal = caught;
      wake_supervisor();
    });
    if (earlier == SIG_IGN) std::signal(number, SIG_IGN);  // As under nohup.
  }
}

/// A job in the background would write into what its user is typing.
bool owns_terminal() {
  const char* const kind = std::getenv("TERM");
  return tcgetpgrp(STDERR_FILENO) == getpgrp() && kind != nullptr && std::string_view(kind) != "dumb";
}

/// The work may be stuck in a write with the lock, so this never waits for it.
void show_progress(const std::string& line) {
  const std::unique_lock lock(terminal_mutex, std::try_to_lock);
  if (!lock || (line.empty() && !shows_progress)) return;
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
  for (pollfd wake{wake_pipe[0], POLLIN, 0}; poll(&wake, 1, kTickMilliseconds) <= 0;) {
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
    wake_supervisor();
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
      pipe2(wake_pipe.data(), O_CLOEXEC) == 0 && pthread_create(&thread, &attributes, start, &task) == 0;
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
