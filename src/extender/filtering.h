// The filter and prioritize verbs.

#ifndef LODESTONE_EXTENDER_FILTERING_H_
#define LODESTONE_EXTENDER_FILTERING_H_

#include <vector>

#include "absl/status/statusor.h"
#include "extender/context.h"
#include "extender/verbs.h"

namespace lodestone {

absl::StatusOr<FilterResult> FilterOffer(Context& context, const PodPtr& pod,
                                         Offer offer);

absl::StatusOr<std::vector<int>> RankOffer(Context& context, const Pod& pod,
                                           Offer offer);

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_FILTERING_H_
