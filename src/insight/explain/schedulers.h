// What Lodestone can tell of a pod that another scheduler places.

#ifndef LODESTONE_INSIGHT_EXPLAIN_SCHEDULERS_H_
#define LODESTONE_INSIGHT_EXPLAIN_SCHEDULERS_H_

#include "engine/view.h"
#include "model/pod.h"
#include "workloads/caveats.h"

namespace lodestone {

// Whether the pod's scheduler is known to be kube-scheduler or Lodestone.
bool HasKnownScheduler(const View& view, const PodSpec& spec);

// The pod without its requests for what no node lists, where its scheduler is
// unknown or runs other pods with such requests. Some scheduler or extender
// then counts them by itself, and `caveats` say so.
PodPtr WithoutOthersResources(const View& view, const Pod& pod,
                              Caveats& caveats);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_EXPLAIN_SCHEDULERS_H_
