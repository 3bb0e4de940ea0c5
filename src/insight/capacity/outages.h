#ifndef LODESTONE_INSIGHT_CAPACITY_OUTAGES_H_
#define LODESTONE_INSIGHT_CAPACITY_OUTAGES_H_

#include "absl/status/status.h"
#include "base/symbol.h"
#include "engine/view.h"
#include "insight/capacity/node_supply.h"
#include "lodestone/v1/insight.pb.h"
#include "workloads/caveats.h"

namespace lodestone {

// Fails each domain of `key` in turn, and fills in the response's outages. The
// view is left as it was, but for the nodes that `supply` adds. That may be
// null. `searches` is as for WriteLosses().
absl::Status FailEachDomain(const Symbol& key, View& view, NodeSupply* supply,
                            int searches, Caveats& caveats,
                            v1::SimulateResponse& response);

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_CAPACITY_OUTAGES_H_
