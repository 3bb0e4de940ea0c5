#ifndef LODESTONE_BASE_DEADLINES_H_
#define LODESTONE_BASE_DEADLINES_H_

#include "absl/container/flat_hash_map.h"
#include "base/clock.h"

namespace lodestone {

// At most one deadline for each item, so that finding those that are due takes
// no scan. Items with the same deadline come in the order that they were set.
template <typename T>
class Deadlines {
 public:
  // Replaces the item's deadline. kNever takes it away.
  void Set(T* item, Uptime due) {
    if (const auto known = places_.extract(item)) queue_.erase(known.mapped());
    if (due != kNever) places_[item] = queue_.emplace(due, item);
  }

  // Takes away the earliest item that is due. Null if there is none.
  T* PopDue(Uptime now) {
    if (queue_.empty() || queue_.begin()->first > now) return nullptr;
    T* const item = queue_.begin()->second;
    Set(item, kNever);
    return item;
  }

 private:
  std::multimap<Uptime, T*> queue_;
  absl::flat_hash_map<T*, typename decltype(queue_)::iterator> places_;
};

}  // namespace lodestone

#endif  // LODESTONE_BASE_DEADLINES_H_
