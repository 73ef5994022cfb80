// What long work is doing now, for whoever shows progress.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace hdfg {

class Activity;

/// Follows the activities of one thread, and may be asked from any other.
class ActivityBoard {
 public:
  /// The board must outlive the thread's activities.
  void follow_this_thread();
  /// From the outermost in: "running 3 of 10, interpreting".
  [[nodiscard]] std::string describe() const;

 private:
  friend class Activity;

  mutable std::mutex mutex_;
  std::vector<const Activity*> open_;
};

/// Names the work that is done while it lives. With no board it does nothing.
class Activity {
 public:
  /// It keeps a view of `what`. With a `total`, the work has so many parts, and starts at the first.
  explicit Activity(std::string_view what, int64_t total = 0);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

  void advance() { part_.fetch_add(1, std::memory_order_relaxed); }

 private:
  friend class ActivityBoard;

  ActivityBoard* board_;
  std::string_view what_;
  int64_t total_;
  std::atomic<int64_t> part_ = 1;
};

}  // namespace hdfg
