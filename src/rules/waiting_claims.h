// The part of VolumeBinding for claims that wait for their first consumer.

#ifndef LODESTONE_RULES_WAITING_CLAIMS_H_
#define LODESTONE_RULES_WAITING_CLAIMS_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "index/node_set.h"
#include "model/object.h"
#include "model/storage.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"

namespace lodestone {

struct WaitingClaim {
  const Claim* claim;
  // The existing volume that it gets, if there is just one candidate node. Null
  // if one is to be provisioned.
  const Volume* match = nullptr;
};

// Rejects the nodes on which one of `claims` can neither be matched with a
// volume nor provisioned.
std::vector<WaitingClaim> MatchWaitingClaims(const CompiledPod& incoming,
                                             std::vector<const Claim*> claims,
                                             Findings& findings);

// By node: the share of the storage that `claims` would leave free, in percent.
// It is of the volumes that they match there, or else of what can be
// provisioned. All of `nodes` must have passed.
absl::flat_hash_map<NodeId, int64_t> StorageLeftFree(
    const CompiledPod& incoming, std::vector<const Claim*> claims,
    const NodeSet& nodes);

// Adds what changes when a volume is provisioned for `claim` on `node`.
void Provision(const CompiledPod& incoming, const Claim& claim, NodeId node,
               std::vector<ObjectPtr>& changed);

}  // namespace lodestone

#endif  // LODESTONE_RULES_WAITING_CLAIMS_H_
