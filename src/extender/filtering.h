// The filter and prioritize verbs.

#ifndef LODESTONE_EXTENDER_FILTERING_H_
#define LODESTONE_EXTENDER_FILTERING_H_

#include <vector>

#include "absl/status/statusor.h"
#include "extender/step.h"
#include "extender/verbs.h"
#include "model/object.h"
#include "model/pod.h"

namespace lodestone {

absl::StatusOr<FilterResult> FilterOffer(Step& step, const PodPtr& pod,
                                         Offer offer);

std::vector<int> RankOffer(Step& step, const Pod& pod, Offer offer);

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_FILTERING_H_
