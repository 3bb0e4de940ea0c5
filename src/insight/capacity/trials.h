#ifndef LODESTONE_INSIGHT_CAPACITY_TRIALS_H_
#define LODESTONE_INSIGHT_CAPACITY_TRIALS_H_

#include <cstdint>
#include <functional>

#include "absl/status/statusor.h"
#include "insight/simulate/simulator.h"
#include "lodestone/v1/insight.pb.h"

namespace lodestone {

// Runs variations of a simulation, undoing each, and keeps count of the work.
class Trials {
 public:
  explicit Trials(Simulator& simulator) : simulator_(simulator) {}

  // `then` sees the view as the run has left it.
  absl::StatusOr<v1::SimulateResponse> Run(
      const Variation& variation,
      const std::function<absl::Status(const v1::SimulateResponse&)>& then =
          nullptr);

  // Whether there is time to try for a better answer. It goes by the work done,
  // and not by the clock, so that an answer does not depend on the machine.
  bool MayRefine() const { return work_ < kRefinementWork; }

 private:
  // In pods placed, each run counting as so many as the cluster has nodes, and
  // a tenth of its pods.
  static constexpr int64_t kRefinementWork = 100'000;

  Simulator& simulator_;
  int64_t work_ = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_CAPACITY_TRIALS_H_
