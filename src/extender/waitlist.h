#ifndef LODESTONE_EXTENDER_WAITLIST_H_
#define LODESTONE_EXTENDER_WAITLIST_H_

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "base/clock.h"
#include "base/deadlines.h"
#include "extender/record.h"

namespace lodestone {

// The pods that wait for room. Each is due for a search once the cluster has
// changed or its own time has come, and costs nothing until then.
class Waitlist {
 public:
  struct Times {
    Uptime not_before;
    // Even if nothing changes.
    Uptime at_latest;
  };

  // The record has just found no room in that version of the cluster.
  void Add(Record* record, uint64_t version, const Times& times) {
    Notice(version);
    unchanged_[record] = times.not_before;
    due_.Set(record, std::max(times.not_before, times.at_latest));
  }

  void Remove(Record* record) {
    unchanged_.erase(record);
    due_.Set(record, kNever);
  }

  // Removes the record that has been due longest. Null if none is due.
  Record* PopDue(uint64_t version, Uptime now) {
    Notice(version);
    Record* const record = due_.PopDue(now);
    unchanged_.erase(record);
    return record;
  }

 private:
  void Notice(uint64_t version) {
    if (std::exchange(version_, version) == version) return;
    for (const auto& [record, not_before] : std::exchange(unchanged_, {}))
      due_.Set(record, not_before);
  }

  uint64_t version_ = 0;
  // Those that were searched for in that version, each with its `not_before`.
  absl::flat_hash_map<Record*, Uptime> unchanged_;
  Deadlines<Record> due_;
};

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_WAITLIST_H_
