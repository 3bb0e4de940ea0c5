#ifndef LODESTONE_ENGINE_FRESHNESS_H_
#define LODESTONE_ENGINE_FRESHNESS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "model/kind.h"

namespace lodestone {

// Whether a snapshot that watches feed is complete and recent. Not thread-safe.
class Freshness {
 public:
  struct Watch {
    int64_t lists = 0;
    int64_t skipped = 0;
    bool listing = false;
    // Whether the last list of an optional kind failed.
    bool failed = false;
    // When the kind was last known to be current; never, before its first list.
    Uptime current_at = kLongAgo;
    Uptime list_began_at;
  };

  void BeginList(Kind kind, Uptime now);
  void EndList(Kind kind);
  void Heard(Kind kind, Uptime now);
  void Skipped(Kind kind) { ++watches_[kind].skipped; }

  void Failed(Kind kind) { watches_[kind].failed = true; }

  // The optional kinds that could not be listed, or are older than `limit`.
  KindSet Unlisted(Uptime now, absl::Duration limit) const;
  // Unavailable, naming the kind, if one is yet to be listed, or if a required
  // one is older than `limit`.
  absl::Status Check(Uptime now, absl::Duration limit) const;
  const Watch& operator[](Kind kind) const { return watches_[kind]; }

 private:
  PerKind<Watch> watches_;
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_FRESHNESS_H_
