#ifndef LODESTONE_SHADOW_HISTORY_H_
#define LODESTONE_SHADOW_HISTORY_H_

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/clock.h"
#include "base/symbol.h"
#include "index/index.h"
#include "model/kind.h"
#include "model/object.h"
#include "model/pod.h"

namespace lodestone {

// The latest changes of a snapshot that can bear on a verdict, and since when
// each pod has waited. Another scheduler may not have seen those changes when
// it decided. Not thread-safe.
class History {
 public:
  // For pods, and again for all other objects.
  static constexpr size_t kMaxChanges = 10'000;

  struct Wait {
    PodPtr pod;
    // When the watch showed that it was there to be scheduled.
    Uptime seen_at;
    // By its own timestamp, which is earlier if the watch lagged.
    Uptime created_at;
    // False if it was waiting at a list, or has been edited since.
    bool is_whole = true;
  };
  using Waits = absl::flat_hash_map<std::pair<Symbol, std::string>, Wait>;
  using Changes = std::vector<Index::Change>;

  void Add(const Index::Change& change, const Instant& at);
  void BeginList(Kind kind);
  // `index` has just dropped what the list lacked.
  void EndList(Kind kind, Uptime at, const Index& index);

  bool IsListing(Kind kind) const { return listing_[kind]; }
  // Of each pending pod that has no scheduling gate.
  const Waits& waits() const { return waits_; }
  const Wait* WaitOf(const Pod& pod) const;

  // Newest first. Nothing if some changes since then are not known.
  std::optional<Changes> OfPodsSince(Uptime time) const {
    return Since(pods_, time);
  }
  std::optional<Changes> OfOthersSince(Uptime time) const {
    return Since(others_, time);
  }

 private:
  struct Log {
    std::deque<std::pair<Uptime, Index::Change>> changes;
    // Some that came until then are missing.
    Uptime lost_until = kLongAgo;
    // How many lists are under way.
    int lists = 0;
  };

  static std::optional<Changes> Since(const Log& log, Uptime time);
  Log& LogOf(Kind kind) { return kind == Kind::kPod ? pods_ : others_; }
  void NoteWait(const Index::Change& change, const Instant& at);

  Log pods_;
  Log others_;
  Waits waits_;
  KindSet listing_;
  KindSet listed_;
};

// Whether a rule may give another verdict after this change.
bool BearsOnVerdicts(const Index::Change& change);

}  // namespace lodestone

#endif  // LODESTONE_SHADOW_HISTORY_H_
