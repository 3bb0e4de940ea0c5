
#include "extender/preempting.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/time/time.h"
#include "client/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/ledger.h"
#include "engine/transaction.h"
#include "engine/victims.h"
#include "extender/steering.h"
#include "index/index.h"
#include "index/node_table.h"
#include "index/savepoint.h"
#include "model/pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

// Whether only the scheduler can tell that a node will do.
bool NeedsVetting(const Decision& decision) {
  const CompiledPod& incoming = decision.incoming();
  return incoming.pod().claims ||
         std::ranges::any_of(AllRules(), [&](const Rule* rule) {
           return rule->use == Rule::Use::kNever && incoming.Needs(*rule);
         });
}

bool MayPreempt(const Step& step, const Pod& pod) {
  return step.options().preempt && pod.spec->may_preempt && !pod.terminating &&
         step.engine().index().HasPodBelow(pod.spec->priority);
}

// The scheduler may be asking about a pod that has been deleted or bound.
bool IsSeenPending(const Step& step, const Pod& pod) {
  const PodPtr seen = step.engine().FindPod(RefOf(pod));
  return seen && seen->pending && !seen->terminating;
}

// The pods of `candidate`. Nothing if one of them does not count on that node,
// or is only held there: then the snapshot cannot tell what evicting would do.
std::optional<Eviction> Resolve(const Index& index, NodeId node,
                                const Victims& candidate) {
  Eviction eviction{.node = node,
                    .budget_violations = candidate.budget_violations};
  const std::vector<const Pod*>& pods = index.nodes()[node].pods;
  for (const std::string& uid : candidate.uids) {
    const auto pod = std::ranges::find(pods, uid, &Pod::uid);
    if (pod == pods.end() || index.held().contains(*pod)) return std::nullopt;
    eviction.victims.push_back(*pod);
  }
  SortByImportance(eviction.victims);
  eviction.broken_gangs = GangsBrokenBy(index, eviction.victims).size();
  return eviction;
}

bool MakesRoom(Decision& decision, const Eviction& eviction) {
  const Savepoint evicted(decision.index());
  for (const Pod* victim : eviction.victims) decision.index().Lift(*victim);
  return !eviction.victims.empty() &&
         decision.Fits(decision.incoming().profile().filters, eviction.node);
}

struct Choice {
  std::optional<Eviction> mildest;
  // Whether it is on none of the scheduler's nodes, so Lodestone must evict.
  bool own = false;
};

Choice ChooseVictims(const Step& step, const Record& record, Decision& decision,
                     const std::vector<Victims>& candidates) {
  const Pod& pod = *record.pod;
  const Decision::Scope scope(decision);
  Choice choice;
  const auto consider = [&](std::optional<Eviction> eviction, bool own) {
    if (eviction && (!choice.mildest || IsMilder(*eviction, *choice.mildest))) {
      choice = {std::move(eviction), own};
    }
  };
  bool corrected = false;
  NodeSet seen;
  for (const Victims& candidate : candidates) {
    const std::optional<NodeId> node = step.nodes().Find(candidate.node);
    if (!node || seen.Contains(*node)) continue;
    seen.Insert(*node);
    std::optional<Eviction> eviction =
        Resolve(decision.index(), *node, candidate);
    // The scheduler knows nothing of gangs, and other victims may spare one.
    if (eviction &&
        (eviction->broken_gangs > 0 || !MakesRoom(decision, *eviction))) {
      corrected = true;
      // A victim that Lodestone adds may also free the resources for which the
      // scheduler chose its own, so those are chosen afresh. They stay if the
      // scheduler may have had a reason that Lodestone cannot see.
      if (!NeedsVetting(decision)) eviction->victims.clear();
      eviction = FindVictims(decision, *node, eviction->victims);
    }
    consider(std::move(eviction), /*own=*/false);
  }
  // The scheduler stopped at so many candidates, of which some were no good.
  if (corrected && MayPreempt(step, pod) && !NeedsVetting(decision) &&
      IsSeenPending(step, pod)) {
    consider(FindMildestEviction(decision, step.NodesFor(record)),
             /*own=*/true);
  }
  return choice;
}

void AwaitVictims(Step& step, const Pod& pod, const Eviction& eviction) {
  std::vector<PodRef> victims;
  victims.reserve(eviction.victims.size());
  for (const Pod* victim : eviction.victims) victims.push_back(RefOf(*victim));
  step.engine().AwaitVictims(pod, std::move(victims));
}

}  // namespace

std::vector<Victims> ReviewCandidates(Step& step, const PodPtr& pod,
                                      const std::vector<Victims>& candidates) {
  const PodRef ref = RefOf(*pod);
  // No event would end a hold for a pod that the watch has shown bound.
  if (const PodPtr seen = step.engine().FindPod(ref); seen && !seen->pending)
    return {};
  Record& record = step.Open(pod);
  ReviewPreemption(step, record);
  Decision decision = step.engine().Decide(*pod);
  if (!step.engine().CheckUnbound(ref).ok() || AwaitedNode(record, decision))
    return {};
  // The scheduler may be asking because it has yet to see the last victims go.
  if (record.phase == Phase::kSteered &&
      step.now() - record.current.since < kEvictionPatience) {
    const auto held = step.nodes().Find(record.current.node.view());
    if (held && decision.Fits(AllRules(), *held)) return {};
  }

  const auto [eviction, own] =
      ChooseVictims(step, record, decision, candidates);
  if (!eviction) return {};
  step.Hold(record, Phase::kPreempting, eviction->node);
  AwaitVictims(step, *pod, *eviction);
  if (own) {
    // The scheduler is about to record a failure, and no nomination with it.
    record.current.awaited_failure = "";
    record.current.nominate_after = step.now() + absl::Milliseconds(100);
    step.engine().EvictVictims(*pod);
    return {};
  }
  Victims chosen{.node = record.current.node.str(),
                 .budget_violations = eviction->budget_violations};
  for (const Pod* victim : eviction->victims)
    chosen.uids.push_back(victim->uid);
  return {std::move(chosen)};
}

std::optional<absl::Status> PreemptAtFilter(Step& step, Record& record,
                                            Decision& decision,
                                            const NodeSet& offered) {
  const Pod& pod = *record.pod;
  if (!MayPreempt(step, pod)) return std::nullopt;
  const std::optional<Eviction> eviction = FindMildestEviction(
      decision, NeedsVetting(decision) ? offered : step.NodesFor(record));
  if (!eviction) return std::nullopt;
  if (!IsSeenPending(step, pod))
    return TryAgain("the pod is not pending in the snapshot");
  absl::Status error =
      HoldAndAnswer(step, record, Phase::kPreempting, eviction->node,
                    "preempting lower-priority pods to make room");
  AwaitVictims(step, pod, *eviction);
  step.engine().EvictVictims(pod);
  return error;
}

void ReviewPreemption(Step& step, Record& record) {
  if (record.phase != Phase::kPreempting) return;
  const VictimState victims = step.engine().StateOfVictims(*record.pod);
  if (victims == VictimState::kGone) {
    Record::PhaseData last = std::move(record.current);
    step.Move(record, Phase::kSteered, last.node);
    record.current.awaited_failure = std::move(last.awaited_failure);
  } else if (victims == VictimState::kStaying) {
    step.Release(record, Phase::kRejected);
  }
}

std::optional<NodeId> AwaitedNode(const Record& record, Decision& decision) {
  // Otherwise the preemption may be from before a restart.
  return AwaitedNode(decision,
                     record.phase == Phase::kPreempting
                         ? Nomination{record.current.node, /*has_evicted=*/true}
                         : Nomination::Of(*record.pod));
}

}  // namespace lodestone
