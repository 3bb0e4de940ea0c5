#include "shadow/arrivals.h"

#include <utility>

namespace lodestone {

void Arrivals::Add(Arrival::Type type, Kind kind, ObjectPtr object) {
  const MutexLock lock(mutex_);
  while (!closed_ && held_.size() >= kCapacity) has_room_.wait(mutex_);
  if (!closed_)
    held_.push_back({type, kind, std::move(object), engine_.options().clock()});
}

void Arrivals::MoveTo(std::deque<Arrival>& taken) {
  const MutexLock lock(mutex_);
  for (; !held_.empty() && taken.size() < kCapacity; held_.pop_front())
    taken.push_back(std::move(held_.front()));
  has_room_.notify_all();
}

void Arrivals::Close() {
  const MutexLock lock(mutex_);
  closed_ = true;
  has_room_.notify_all();
}

}  // namespace lodestone
