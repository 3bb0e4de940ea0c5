// What the LimitRanges of a namespace do to a new pod or claim. An error is the
// refusal, and names the LimitRange.

#ifndef LODESTONE_WORKLOADS_LIMIT_RANGE_H_
#define LODESTONE_WORKLOADS_LIMIT_RANGE_H_

#include <cstdint>

#include "absl/status/status.h"
#include "base/symbol.h"
#include "index/object_store.h"
#include "k8s/pod.pb.h"
#include "model/storage.h"
#include "workloads/caveats.h"

namespace lodestone {

// Gives containers their default requests and limits, and checks the bounds.
absl::Status ApplyLimitRanges(const ObjectStore& objects, k8s::Pod& pod,
                              Caveats& caveats);

absl::Status CheckLimitRanges(const ObjectStore& objects, const Claim& claim);

// The least that a container may request of `resource`, whatever its limit.
int64_t SmallestRequest(const ObjectStore& objects, const Symbol& ns,
                        const Symbol& resource);

}  // namespace lodestone

#endif  // LODESTONE_WORKLOADS_LIMIT_RANGE_H_
