#ifndef LODESTONE_REBALANCE_REBALANCER_H_
#define LODESTONE_REBALANCE_REBALANCER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "engine/engine.h"
#include "engine/index_replica.h"
#include "engine/moves/planner.h"
#include "engine/moves/protections.h"
#include "rebalance/violation_ages.h"

namespace lodestone {

struct RebalanceOptions {
  // The least time from one eviction to the next.
  absl::Duration interval = absl::Seconds(2);
  // How long a violation must last before it costs an eviction.
  absl::Duration after = absl::Minutes(1);
  // Whether this replica is the one that places pods. It is asked before each
  // plan, and may block.
  std::function<bool()> is_active = [] { return true; };
};

struct RebalanceStats {
  // By result: "placed", "elsewhere", "refused" or "overdue".
  std::map<std::string, int64_t> moves = {
      {"elsewhere", 0}, {"overdue", 0}, {"placed", 0}, {"refused", 0}};
  // Those whose replacement is not yet ready.
  int64_t open_moves = 0;
  // A replacement is overdue, so nothing in its namespace is moved.
  bool stalled = false;
};

// Carries out moves for the pods that opt in. Each is planned afresh, and none
// begins until the last one's replacement has a node:
//
//   hold the destination --> evict --> replacement bound --> workload ready
//
// A move that is still open after kReplacementPatience holds up only its own
// namespace.
//
// It keeps nothing that must outlive the process. A workload with a replica
// that is missing or not ready is never touched, so a successor waits as well.
// Thread-safe, but only one thread may call Step().
class Rebalancer final : private Observer {
 public:
  // How long a replacement may take to get a node. The destination is held for
  // that long.
  static constexpr absl::Duration kReplacementPatience = absl::Minutes(5);
  // Nothing more is moved while this many replacements are not ready.
  static constexpr size_t kMaxOpenMoves = 5;

  // Make it before the engine has any pod. `engine` must outlive it, and no
  // request may be pending when it is destroyed.
  explicit Rebalancer(Engine& engine, RebalanceOptions options = {});
  ~Rebalancer() override { engine_.RemoveObserver(*this); }

  // Begins at most one move. Call it several times a second.
  void Step(const std::stop_token& stop = {});

  RebalanceStats GetStats();

 private:
  struct OpenMove {
    enum class Phase : uint8_t {
      kEvicting,
      kAwaitingPod,
      kOverdue,
      kAwaitingReady
    };

    Move move;
    // It holds the destination.
    PodPtr stand_in;
    WorkloadId workload;
    Uptime began;
    Phase phase = Phase::kEvicting;
  };
  struct Pause {
    Uptime until = kLongAgo;
    absl::Duration length;
  };
  // What planning needs of the state below.
  struct Inputs {
    Uptime now;
    std::vector<PodPtr> evicted;
    std::vector<WorkloadId> paused;
    std::vector<Symbol> stuck_namespaces;
    std::vector<Symbol> relabelled_nodes;
    bool may_move = true;
  };
  // What it has found out.
  struct Review {
    // Those of `evicted` whose moves are over.
    std::vector<PodPtr> ended;
    std::optional<Move> next;
  };

  bool Places(const Pod& pod) const;
  bool Wants(const Pod& pod) const;
  void OnChange(Transaction& transaction, const Index::Change& change) override;
  void OnBound(const Pod& pod, Transaction& transaction);
  void NoteOverdue(Transaction& transaction);
  std::optional<Inputs> Prepare(Transaction& transaction);
  Review Look(View& view, const Inputs& inputs);
  void Apply(const Review& review, Transaction& transaction);
  void Begin(const Move& move, Transaction& transaction);
  void OnEvicted(const Move& move, const absl::Status& outcome,
                 Transaction& transaction);
  // Leaves the workload alone for a time, which doubles each time in a row.
  void PauseWorkload(const WorkloadId& workload, absl::Duration first,
                     const Transaction& transaction);

  Engine& engine_;
  const RebalanceOptions options_;
  IndexReplica replica_{engine_};
  // Only Step() uses it.
  ViolationAges ages_{options_.after};

  // The engine's lock guards these.
  int64_t wanted_pods_ = 0;
  Uptime next_look_ = kLongAgo;
  Uptime last_move_ = kLongAgo;
  std::list<OpenMove> open_;
  absl::flat_hash_map<WorkloadId, Pause> pauses_;
  // When each node last had its labels changed, if that was lately.
  absl::flat_hash_map<Symbol, Uptime> relabelled_;
  RebalanceStats stats_;
};

}  // namespace lodestone

#endif  // LODESTONE_REBALANCE_REBALANCER_H_
