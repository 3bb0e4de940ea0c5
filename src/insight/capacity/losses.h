// The pods that an outage leaves without a node, and what would save them.

#ifndef LODESTONE_INSIGHT_CAPACITY_LOSSES_H_
#define LODESTONE_INSIGHT_CAPACITY_LOSSES_H_

#include "insight/simulate/replacer.h"
#include "lodestone/v1/insight.pb.h"

namespace lodestone {

// `replacer` has run. Those that are left without a node come first.
//
// Fixes are looked for in the first few losses, and each uses up one of
// `searches`.
void WriteLosses(
    Replacer& replacer, int& searches,
    google::protobuf::RepeatedPtrField<v1::SimulateResponse::Outage::Loss>& to);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_CAPACITY_LOSSES_H_
