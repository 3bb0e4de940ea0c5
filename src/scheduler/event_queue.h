#ifndef LODESTONE_SCHEDULER_EVENT_QUEUE_H_
#define LODESTONE_SCHEDULER_EVENT_QUEUE_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <utility>

#include "engine/transaction.h"

namespace lodestone {

// Events that wait to be written. One costs the API server about twice a
// Binding, so they yield to Bindings, and the oldest are dropped if too many
// wait.
class EventQueue {
 public:
  static constexpr size_t kCapacity = 8192;

  // `on_room` is called when a write has ended.
  explicit EventQueue(std::function<void()> on_room)
      : on_room_(std::move(on_room)) {}

  void Add(PodEvent event);
  // Starts writes until `in_flight` are under way, with warnings first. Other
  // events wait unless `all` is set.
  void Write(Transaction& transaction, int in_flight, bool all);

  size_t size() const { return warnings_.size() + others_.size(); }
  int64_t written() const { return written_; }
  int64_t dropped() const { return dropped_; }

 private:
  const std::function<void()> on_room_;
  std::deque<PodEvent> warnings_;
  std::deque<PodEvent> others_;
  int in_flight_ = 0;
  int64_t written_ = 0;
  int64_t dropped_ = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_EVENT_QUEUE_H_
