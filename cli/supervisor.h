// Watches over a command's work: shows its progress, and clears up when it is told to stop.
#pragma once

#include <functional>
#include <mutex>

namespace hdfg {

/// Runs `work`, which must not throw, on a large stack, since instantiation recurses as deeply as a design
/// nests. After a second, a terminal on standard error shows what it is doing. SIGINT, SIGTERM and SIGHUP
/// undo what is unfinished, and then end the process as they would have.
void supervise(const std::function<void()>& work);

/// Takes the line of progress off the terminal for as long as the lock is held.
[[nodiscard]] std::unique_lock<std::mutex> clear_progress();

}  // namespace hdfg
