// The filter and prioritize verbs.

#ifndef LODESTONE_PLACEMENT_FILTERING_H_
#define LODESTONE_PLACEMENT_FILTERING_H_

#include <vector>

#include "absl/status/statusor.h"
#include "placement/context.h"
#include "placement/verbs.h"

namespace lodestone {

absl::StatusOr<FilterResult> FilterOffer(Context& context, const PodPtr& pod,
                                         Offer offer);

absl::StatusOr<std::vector<int>> RankOffer(Context& context, const Pod& pod,
                                           Offer offer);

}  // namespace lodestone

#endif  // LODESTONE_PLACEMENT_FILTERING_H_
