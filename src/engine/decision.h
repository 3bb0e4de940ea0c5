#ifndef LODESTONE_ENGINE_DECISION_H_
#define LODESTONE_ENGINE_DECISION_H_

#include <optional>
#include <vector>

#include "absl/time/time.h"
#include "engine/options.h"
#include "index/index.h"
#include "index/node_set.h"
#include "index/savepoint.h"
#include "model/pod.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/demand_cache.h"
#include "rules/framework/findings.h"
#include "rules/framework/profile.h"
#include "rules/framework/rule.h"

namespace lodestone {

// Where one pod can go. The pod is compiled once, and each call then judges the
// index as it stands and leaves it as it was. Pods may be placed and lifted
// between calls.
class Decision {
 public:
  // While this lives, the index is as the pod must see it: without the pod
  // itself or its stand-in, without the nodes held for its own gang or for less
  // important pods, and without the volumes that other pods count on. It is a
  // savepoint, so whatever else is tried meanwhile is undone with it.
  class Scope {
   public:
    explicit Scope(Decision& decision);
    ~Scope() { --decision_.scopes_; }

   private:
    Decision& decision_;
    Savepoint savepoint_;
  };

  // All must outlive this. `demands` serves only `index`.
  Decision(Index& index, DemandCache& demands, const EngineOptions& options,
           const Pod& pod, absl::Time now)
      : index_(index),
        demands_(demands),
        options_(options),
        incoming_(options.Compile(index, pod, now)) {}

  // A node passes only if it does so both with and without the pods that may or
  // may not come: those that Lodestone holds any node for, and those of at
  // least the same priority that are nominated to this one. It must also keep
  // clear of the limits of more important held pods.
  Findings Check(Rules rules, const NodeSet& candidates,
                 Details details = Details::kOmit);
  bool Fits(Rules rules, NodeId node) {
    return !Check(rules, NodeSet::Of(node)).passed().empty();
  }

  // Whether it would pass every rule if the held pods were bound.
  bool FitsOnceHoldsAreBound(NodeId node);

  // The nodes to choose from: those that pass Check() with every rule, and
  // leave room for the pending pods that can run nowhere else. It is far
  // quicker on many nodes, but may not say why the others fail.
  Findings FindFeasible(const NodeSet& candidates);
  // Passes the same nodes, for telling a user. A node that would pass but for
  // room that is held has that as its reason.
  Findings Explain(Rules rules, const NodeSet& candidates,
                   Details details = Details::kOmit);

  // The node that a move keeps for this pod, if the pod passes every rule
  // there.
  std::optional<NodeId> FindKeptPlace();

  // The best of the nodes that passed, if any did.
  std::optional<NodeId> Choose(const Findings& findings);

  // The claims, volumes and other objects that change if the pod takes `node`,
  // which has passed, as they would then be.
  std::vector<ObjectPtr> Takes(NodeId node);
  // Gives the pod those, and counts it on `node`. Call it under a savepoint.
  void Assume(NodeId node);

  const CompiledPod& incoming() const { return incoming_; }
  Index& index() { return index_; }

 private:
  void CheckAgainstUnboundPods(Rules rules, Findings& findings);
  void CheckWithoutHolds(Rules rules, Findings& findings);
  void CheckWithNominees(Rules rules, Findings& findings);
  void KeepClearOfHolds(Findings& findings) const;
  void LeaveRoomForPinnedPods(Findings& findings);
  void BlameHolds(Rules rules, Findings& findings);
  void TakeOthersClaims();

  Index& index_;
  DemandCache& demands_;
  const EngineOptions& options_;
  const CompiledPod incoming_;
  // How many are open.
  int scopes_ = 0;
};

// The cause that Explain() gives for room that is held.
extern const Cause kRoomIsHeld;

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_DECISION_H_
