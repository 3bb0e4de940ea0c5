#ifndef LODESTONE_SCHEDULER_SCHEDULER_H_
#define LODESTONE_SCHEDULER_SCHEDULER_H_

#include <condition_variable>
#include <functional>
#include <stop_token>
#include <vector>

#include "engine/engine.h"
#include "scheduler/attempts.h"
#include "scheduler/fence.h"
#include "scheduler/gang_attempts.h"
#include "scheduler/volcano_phases.h"
#include "scheduler/waker.h"

namespace lodestone {

struct SchedulerOptions {
  // Whether Bindings wait for Events, instead of Events being dropped.
  bool every_event = false;
  // If set, nothing is decided unless it holds.
  std::function<bool()> may_decide;
};

// Places the pending pods of EngineOptions::scheduled_names, with no
// kube-scheduler. It keeps its queue from the start, and decides and writes
// once it leads. Thread-safe.
class Scheduler final : private Observer {
 public:
  // Make it before the engine has any pod. `engine` must outlive it, and no
  // request may be pending when it is destroyed.
  explicit Scheduler(Engine& engine, const SchedulerOptions& options = {});
  ~Scheduler() override { engine_.RemoveObserver(*this); }

  // The snapshot must show every Binding that an earlier leader has made. With
  // `fence`, that leader may yet send more, which are first made to fail.
  void Lead(bool fence);

  // Does one short piece of work, and says whether there was any.
  bool Step();
  // Plans one pod or gang that is too slow for Step(), and says whether there
  // was any. Only one thread may call it.
  bool StepSlowly(const std::stop_token& stop = {});
  // Takes both sorts of step, and waits when there is nothing to do, until it
  // is told to stop.
  void Run(const std::stop_token& stop);

  SchedulerStats GetStats();

 private:
  void OnChange(Transaction& transaction, const Index::Change& change) override;
  void OnPod(const Pod* before, const PodPtr& after, Transaction& transaction);
  bool Work(Transaction& transaction);
  void WriteEvents(Transaction& transaction);
  // Ends Run()'s wait.
  void Signal();

  Engine& engine_;
  const SchedulerOptions options_;

  // The engine's lock guards these.
  bool leading_ = false;
  // The pods in kAwaitingClaims that a change may have let go on. The next is
  // last.
  std::vector<PodRef> to_review_;
  bool claims_changed_ = false;
  SchedulerStats stats_;
  PodQueue queue_;
  EventQueue events_{[this] { Signal(); }};
  Planner planner_{engine_, queue_};
  Attempts attempts_{queue_, planner_, events_, stats_, [this] { Signal(); }};
  GangAttempts gangs_{queue_, planner_, attempts_,
                      [this] { waker_.NoteOtherChange(); }};
  Waker waker_{queue_, planner_, gangs_};
  VolcanoPhases phases_;
  Fence fence_;

  // It is taken after the engine's lock.
  Mutex signal_mutex_;
  std::condition_variable_any signalled_;
  bool has_signal_ ABSL_GUARDED_BY(signal_mutex_) = false;
};

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_SCHEDULER_H_
