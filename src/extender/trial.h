#ifndef LODESTONE_EXTENDER_TRIAL_H_
#define LODESTONE_EXTENDER_TRIAL_H_

#include <vector>

#include "absl/time/time.h"
#include "index/index.h"
#include "rules/framework/findings.h"
#include "rules/framework/rule.h"

namespace lodestone {

// The index as one pod must see it, for as long as this lives: without the pod
// itself, and without the nodes held for less important pods.
class Trial {
 public:
  Trial(Index& index, const Profile& profile, const Pod& pod, absl::Time now);

  // A node passes only if it does so both with and without the pods that may or
  // may not come: those that Lodestone holds any node for, and those of at
  // least the same priority that are nominated to this one. It must also keep
  // clear of the limits of more important held pods.
  Findings Check(Rules rules, const NodeSet& candidates,
                 Details details = Details::kOmit);
  bool Fits(Rules rules, NodeId node) {
    return !Check(rules, NodeSet::Of(node)).passed().empty();
  }

  // Leaves a held pod out for the rest of the trial.
  void Disregard(const Pod& held);

  const Subject& subject() const { return subject_; }
  Index& index() { return index_; }

 private:
  void CheckWithoutHolds(Rules rules, Details details, Findings& findings);
  void CheckWithNominees(Rules rules, Details details, Findings& findings);

  Index& index_;
  const Subject subject_;
  WhatIf absent_;
  // The pod runs already, so it is not asked to keep clear of held pods.
  bool bound_ = false;
  // The held pods that count.
  std::vector<const Pod*> holds_;
};

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_TRIAL_H_
