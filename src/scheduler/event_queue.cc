#include "scheduler/event_queue.h"

#include <deque>
#include <utility>

#include "absl/status/status.h"

namespace lodestone {

void EventQueue::Add(PodEvent event) {
  (event.warning ? warnings_ : others_).push_back(std::move(event));
  if (size() <= kCapacity) return;
  (others_.empty() ? warnings_ : others_).pop_front();
  ++dropped_;
}

void EventQueue::Write(Transaction& transaction, int in_flight, bool all) {
  while (in_flight_ < in_flight) {
    std::deque<PodEvent>& queue =
        warnings_.empty() && all ? others_ : warnings_;
    if (queue.empty()) return;
    ++in_flight_;
    transaction.RecordEvent(queue.front(), [this](Transaction& /*later*/,
                                                  const absl::Status& outcome) {
      --in_flight_;
      ++(outcome.ok() ? written_ : dropped_);
      on_room_();
    });
    queue.pop_front();
  }
}

}  // namespace lodestone
