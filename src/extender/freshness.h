#ifndef LODESTONE_EXTENDER_FRESHNESS_H_
#define LODESTONE_EXTENDER_FRESHNESS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "model/kind.h"

namespace lodestone {

// Whether a snapshot that watches feed is complete and recent. Not thread-safe.
class Freshness {
 public:
  struct Watch {
    int64_t lists = 0;
    int64_t skipped = 0;
    bool listing = false;
    // When the kind was last known to be current; never, before its first list.
    absl::Time current_at = absl::InfinitePast();
    absl::Time list_began_at;
  };

  void BeginList(Kind kind, absl::Time now);
  void EndList(Kind kind);
  void Heard(Kind kind, absl::Time now);
  void Skipped(Kind kind) { ++watches_[kind].skipped; }

  // Unavailable, naming the kind, if one is unlisted or older than `limit`.
  absl::Status Check(absl::Time now, absl::Duration limit) const;
  const Watch& operator[](Kind kind) const { return watches_[kind]; }

 private:
  PerKind<Watch> watches_;
};

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_FRESHNESS_H_
