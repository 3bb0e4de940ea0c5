#ifndef LODESTONE_SCHEDULER_PLANNER_H_
#define LODESTONE_SCHEDULER_PLANNER_H_

#include <functional>
#include <optional>
#include <stop_token>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "engine/index_replica.h"
#include "engine/likeness.h"
#include "engine/plan.h"
#include "scheduler/failure.h"
#include "scheduler/pod_queue.h"

namespace lodestone {

// Gets the loop its plans without holding up other pods. What cannot be planned
// within kQuick is planned on a second index, by a thread that does not hold
// the engine's lock, and is only confirmed under it. That lock guards this.
class Planner {
 public:
  static constexpr absl::Duration kQuick = absl::Milliseconds(50);

  struct Task {
    // For a pod that does not wait with a gang.
    static Task For(const QueuedPod& entry, const Transaction& transaction);

    Likeness likeness;
    // One pod, or the waiting members of a gang.
    std::vector<PodPtr> pods;
    PlanOptions options;
  };
  // How much is found out about a pod that is not placed.
  enum class Detail : uint8_t { kNone, kCauses, kFull };
  struct Result {
    Plan plan;
    // Empty if the plan places the pods.
    Failure failure;
  };

  // Both must outlive this.
  Planner(Engine& engine, PodQueue& queue) : engine_(engine), queue_(queue) {}

  bool IsSlow(const Likeness& likeness) const {
    return slow_.contains(likeness);
  }
  // Nothing for a task that is slow.
  std::optional<Result> PlanNow(const Task& task, Detail detail,
                                Transaction& transaction);
  // Nothing while a slow task waits for its plan. Its pods are then to be
  // parked, and one becomes active when the plan is ready.
  std::optional<Result> Get(const Task& task, Transaction& transaction);

  // Plans one slow task, and says whether any was due. Call it without the
  // lock, from one thread.
  bool PlanSlowly(const std::stop_token& stop);

 private:
  struct Finished {
    Task task;
    Result result;
    // Of the engine, when planning began.
    uint64_t version = 0;
    absl::Duration taken;
  };
  struct Slow {
    // The latest, which is planned if it is wanted.
    Task task;
    bool wanted = false;
    Uptime not_before = kLongAgo;
    std::optional<Finished> finished;
  };

  std::optional<Finished> TakeDue(const Transaction& transaction);

  Engine& engine_;
  PodQueue& queue_;
  IndexReplica replica_{engine_};
  absl::node_hash_map<Likeness, Slow> slow_;
};

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_PLANNER_H_
