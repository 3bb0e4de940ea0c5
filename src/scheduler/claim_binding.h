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

// What must be written before the pod can be bound to `node`, volumes first.
std::vector<ClaimWrite> ClaimWritesFor(Decision& decision, NodeId node);

// True once all the pod's claims are bound, to volumes that `node` can reach.
// An error says why they never will be.
absl::StatusOr<bool> AreClaimsBound(Decision& decision, const Symbol& node);

}  // namespace lodestone

#endif  // LODESTONE_SCHEDULER_CLAIM_BINDING_H_
