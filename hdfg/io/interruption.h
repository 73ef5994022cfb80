// What must be cleared away if the process is told to stop, when no destructor will run.
#pragma once

#include <functional>
#include <mutex>

namespace hdfg {

/// Offers its `undo` to `undo_unfinished_work` while it lives.
class OnInterruption {
 public:
  explicit OnInterruption(std::function<void()> undo);
  OnInterruption(const OnInterruption&) = delete;
  OnInterruption& operator=(const OnInterruption&) = delete;
  ~OnInterruption();

 private:
  friend void undo_unfinished_work();

  std::function<void()> undo_;
};

/// No undoing starts while the lock is held. It guards all that an `undo` reads.
[[nodiscard]] std::unique_lock<std::recursive_mutex> hold_interruptions();

/// Calls each `undo`, newest first. It keeps the lock, so that no other thread makes anything more, and the
/// caller must then end the process. It is not for a signal handler.
void undo_unfinished_work();

}  // namespace hdfg
