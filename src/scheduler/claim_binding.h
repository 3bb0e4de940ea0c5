// Binds the claims of a pod that has a node reserved, as kube-scheduler does.

#ifndef LODESTONE_SCHEDULER_CLAIM_BINDING_H_
#define LODESTONE_SCHEDULER_CLAIM_BINDING_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/transaction.h"

namespace lodestone {

struct ClaimWrite {
  // The object as it will be. Later pods are judged by it at once.
  ObjectPtr assumed;
  // A strategic merge patch, with the version that was judged as its
  // precondition.
  std::string patch;
};

// What must be written for the pod's volumes before it can be bound to `node`.
// `taken` is what Decision::Takes() gives.
std::vector<ClaimWrite> VolumeWritesFor(const CompiledPod& incoming,
                                        NodeId node,
                                        const std::vector<ObjectPtr>& taken);

// True once all the pod's claims are bound, to volumes that `node` can reach.
// An error says why they never will be.
absl::StatusOr<bool> AreClaimsBound(Decision& decision, const Symbol& node);

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_CLAIM_BINDING_H_
