#ifndef LODESTONE_ENGINE_DECIDER_H_
#define LODESTONE_ENGINE_DECIDER_H_

#include "absl/time/time.h"
#include "engine/decision.h"
#include "engine/options.h"

namespace lodestone {

// Makes decisions on one index, at one time. It is how the searches that try
// many pods serve a Transaction and a View alike.
struct Decider {
  // `pod` must outlive the decision.
  Decision operator()(const Pod& pod) const {
    return {index, demands, options, pod, now};
  }

  Index& index;
  DemandCache& demands;
  const EngineOptions& options;
  absl::Time now;
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_DECIDER_H_
