#include "hdfg/activity.h"

#include <fmt/core.h>

#include <algorithm>

namespace hdfg {
namespace {

thread_local ActivityBoard* board_of_thread = nullptr;

}  // namespace

void ActivityBoard::follow_this_thread() { board_of_thread = this; }

std::string ActivityBoard::describe() const {
  const std::lock_guard lock(mutex_);
  std::string text;
  for (const Activity* activity : open_) {
    text += fmt::format("{}{}", text.empty() ? "" : ", ", activity->what_);
    if (activity->total_ > 1)
      text += fmt::format(" {} of {}", std::min(activity->part_.load(), activity->total_), activity->total_);
  }
  return text;
}

Activity::Activity(std::string_view what, int64_t total)
    : board_(board_of_thread), what_(what), total_(total) {
  if (board_ == nullptr) return;
  const std::lock_guard lock(board_->mutex_);
  board_->open_.push_back(this);
}

Activity::~Activity() {
  if (board_ == nullptr) return;
  const std::lock_guard lock(board_->mutex_);
  board_->open_.pop_back();
}

}  // namespace hdfg
