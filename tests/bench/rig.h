#ifndef LODESTONE_TESTS_BENCH_RIG_H_
#define LODESTONE_TESTS_BENCH_RIG_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "extender/extender.h"
#include "scheduler/scheduler.h"
#include "tests/support/workload/workload.h"

namespace lodestone {

// Bytes allocated and not yet freed, in the whole process.
int64_t HeapInUse();

// An extender set up as in `offload`, holding a workload's cluster, with the
// scheduler's and the watch's parts played around it.
class Rig {
 public:
  enum class FrontEnd : bool { kExtender, kLoop };

  struct Decision {
    // From the request's bytes to the reply's.
    double seconds = 0;
    // No offered node would do, so the pod is to be steered.
    bool missed = false;
  };

  // Decide() may be called `decisions` times.
  Rig(const std::string& workload, int nodes, int running, int decisions,
      FrontEnd front_end = FrontEnd::kExtender);

  // Offers 500 nodes for the backlog's next pod. As in a cluster, the pod is
  // seen pending first, and its reservation stands until it is seen bound, a
  // few decisions later. It is deleted after 500 more, so the size holds.
  Decision Decide();

  // Places the backlog's next pod by the own loop, among all nodes, and returns
  // the
  // seconds from the pod's arrival to its Binding in memory. It needs kLoop.
  double Schedule();

  // Places the backlog's next gang, and returns the seconds until all of it
  // was bound. It needs kLoop.
  double ScheduleGang();

  Engine& engine() { return engine_; }
  Extender& extender() { return extender_; }
  const workload::Workload& workload() const { return workload_; }

 private:
  std::string NextRequest(const std::string& pod);

  const workload::Workload workload_;
  const int nodes_;
  Engine engine_;
  Extender extender_;
  std::optional<Scheduler> scheduler_;
  int decided_ = 0;
  int next_node_ = 0;
  std::deque<PodPtr> reserved_;
  std::deque<PodPtr> bound_;
};

}  // namespace lodestone

#endif  // LODESTONE_TESTS_BENCH_RIG_H_
