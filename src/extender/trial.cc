#include "extender/trial.h"

#include "rules/framework/evaluate.h"
#include "rules/keep_clear.h"

namespace lodestone {
namespace {

// A decision needs only what still passes; an explanation needs every reason.
const NodeSet& WorthChecking(const Findings& findings, Details details) {
  return details == Details::kKeep ? findings.candidates() : findings.passed();
}

}  // namespace

Trial::Trial(Index& index, const Profile& profile, const Pod& pod,
             absl::Time now)
    : index_(index), subject_{index, profile, pod, now}, absent_(index) {
  // A bound pod of this name is this pod, or one whose deletion is on its way.
  const Pod* known = index.FindPod(pod.ns, pod.name);
  if (known && !known->pending) {
    absent_.Lift(*known);
    bound_ = known->uid == pod.uid;
  }
  const Pod* assumed = index.FindAssumed(pod);
  if (assumed) absent_.Lift(*assumed);
  for (const Pod* held : index.held()) {
    if (held == assumed || held->spec->priority < pod.spec->priority) {
      absent_.Lift(*held);
    } else {
      holds_.push_back(held);
    }
  }
}

void Trial::Disregard(const Pod& held) {
  absent_.Lift(held);
  std::erase(holds_, &held);
}

Findings Trial::Check(Rules rules, const NodeSet& candidates, Details details) {
  Findings findings = RunFilters(subject_, rules, candidates, details);
  CheckWithoutHolds(rules, details, findings);
  CheckWithNominees(rules, details, findings);
  for (const Pod* held : holds_) {
    if (!bound_ && held->spec->priority > subject_.spec().priority) {
      KeepClear(subject_, *held, findings);
    }
  }
  return findings;
}

void Trial::CheckWithoutHolds(Rules rules, Details details,
                              Findings& findings) {
  if (holds_.empty() || WorthChecking(findings, details).empty()) return;
  WhatIf without(index_);
  bool any = false;
  for (const Pod* held : holds_) {
    if (!BearingOf(subject_, rules, *held).helps) continue;
    without.Lift(*held);
    any = true;
  }
  if (any)
    findings.Merge(
        RunFilters(subject_, rules, WorthChecking(findings, details), details));
}

void Trial::CheckWithNominees(Rules rules, Details details,
                              Findings& findings) {
  const Pod& pod = subject_.pod;
  for (const auto& [name, nominees] : index_.nominees()) {
    const std::optional<NodeId> node = index_.nodes().Find(name.view());
    if (!node || !WorthChecking(findings, details).Contains(*node)) continue;
    WhatIf with(index_);
    bool any = false;
    for (const Pod* nominee : nominees) {
      const bool self = nominee->ns == pod.ns && nominee->name == pod.name;
      if (self || nominee->spec->priority < pod.spec->priority ||
          index_.FindAssumed(*nominee)) {
        continue;
      }
      with.Place(nominee->On(name));
      any = true;
    }
    if (any)
      findings.Merge(RunFilters(subject_, rules, NodeSet::Of(*node), details));
  }
}

}  // namespace lodestone
