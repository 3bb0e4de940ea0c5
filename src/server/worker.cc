#include "server/worker.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace lodestone {

Worker::Worker(absl::string_view tasks)
    : tasks_(tasks), thread_([this] {
        while (const std::function<void()> task = Next()) task();
      }) {}

Worker::~Worker() {
  {
    const MutexLock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

absl::Status Worker::Submit(std::function<void()> task) {
  const MutexLock lock(mutex_);
  if (waiting_.size() >= kMaxWaiting) {
    return absl::ResourceExhaustedError(
        absl::StrCat("lodestone: ", kMaxWaiting, " ", tasks_,
                     " are already waiting; try again shortly"));
  }
  waiting_.push_back(std::move(task));
  changed_.notify_one();
  return absl::OkStatus();
}

std::function<void()> Worker::Next() {
  const MutexLock lock(mutex_);
  while (waiting_.empty() && !stopping_) changed_.wait(mutex_);
  if (waiting_.empty()) return nullptr;
  std::function<void()> task = std::move(waiting_.front());
  waiting_.pop_front();
  return task;
}

}  // namespace lodestone
