#include "hdfg/io/interruption.h"

#include <vector>

namespace hdfg {
namespace {

std::recursive_mutex interruption_mutex;
std::vector<const OnInterruption*> unfinished_work;

}  // namespace

OnInterruption::OnInterruption(std::function<void()> undo) : undo_(std::move(undo)) {
  const auto held = hold_interruptions();
  unfinished_work.push_back(this);
}

OnInterruption::~OnInterruption() {
  const auto held = hold_interruptions();
  std::erase(unfinished_work, this);
}

std::unique_lock<std::recursive_mutex> hold_interruptions() { return std::unique_lock(interruption_mutex); }

void undo_unfinished_work() {
  interruption_mutex.lock();
  for (; !unfinished_work.empty(); unfinished_work.pop_back()) unfinished_work.back()->undo_();
}

}  // namespace hdfg
