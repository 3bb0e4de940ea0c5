#ifndef LODESTONE_EXTENDER_RECORD_H_
#define LODESTONE_EXTENDER_RECORD_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "base/clock.h"
#include "base/symbol.h"
#include "client/cluster.h"
#include "index/node_set.h"
#include "model/object.h"

namespace lodestone {

// The state machine of each pod that the scheduler has asked about.
//
//                 filter
//   kAsked ---+-> kAsked       (perhaps with a reservation, until bind)
//      ^      +-> kRejected    (until woken)
//      |      +-> kSteered     (until offered)
//      |      +-> kPreempting -> kSteered
//      +--- filtered again, bound, expired or woken
//
// A record ends, in any phase, when the watch shows its pod bound or gone.
enum class Phase : uint8_t {
  // The next move is the scheduler's.
  kAsked,
  // No node fits. The pod is woken when one does.
  kRejected,
  // The engine holds a node until the scheduler offers it.
  kSteered,
  // The engine holds a node while its victims go.
  kPreempting,
};

struct Record {
  // What lasts for one phase.
  struct PhaseData {
    // No other phase has it, not even in a later record of the same pod.
    uint64_t serial = 0;
    Uptime since;
    // The rest is for a pod that holds a node.
    Symbol node;
    // The node is nominated once the pod's failure message contains this.
    std::optional<std::string> awaited_failure;
    // No nomination is written before then.
    Uptime nominate_after = kLongAgo;
  };

  // Nodes that fit as far as Lodestone can tell, but that the scheduler did not
  // take. It may know better or merely lag, so they are left alone for a time,
  // which grows.
  struct Backoff {
    NodeSet nodes;
    // How many nominations the scheduler has passed over.
    int passed_over = 0;
    Uptime until = kNever;
    absl::Duration span = absl::Seconds(1);
  };

  // As the scheduler last sent it, or as it has been edited since.
  PodPtr pod;
  Phase phase = Phase::kAsked;
  PhaseData current;
  Backoff backoff;

  // How many times a node has been held for the pod.
  int holds = 0;
  // Its last two rejections on a sampled offer, the older first.
  std::array<Uptime, 2> rejected_at = {kLongAgo, kLongAgo};
};

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_RECORD_H_
