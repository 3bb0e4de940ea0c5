#include "extender/preempting.h"

#include <algorithm>
#include <utility>

#include "extender/steering.h"
#include "extender/victims.h"
#include "glog/logging.h"

namespace lodestone {
namespace {

// How long victims have to start terminating.
constexpr absl::Duration kEvictionPatience = absl::Seconds(5);

// Whether only the scheduler can tell that a node will do.
bool NeedsVetting(const Pod& pod) {
  return pod.claims || pod.spec->has_resource_claims;
}

bool MayPreempt(const Context& context, const Pod& pod) {
  return context.options.preempt && context.cluster && pod.spec->may_preempt &&
         !pod.terminating && context.index.HasPodBelow(pod.spec->priority);
}

// A preemption that has been decided. It outlives changes to the index.
struct Sentence {
  Sentence(const Eviction& eviction, bool by_scheduler)
      : node(eviction.node),
        budget_violations(eviction.budget_violations),
        by_scheduler(by_scheduler) {
    for (const Pod* victim : eviction.victims) {
      victims.push_back(RefOf(*victim));
      if (!victim->terminating) running.push_back(victims.back());
    }
  }

  NodeId node;
  int64_t budget_violations;
  bool by_scheduler;
  std::vector<PodRef> victims;
  // Those that are not terminating already.
  std::vector<PodRef> running;
};

// Marks and deletes, as the scheduler does. The Eviction API would leave out
// the mark that tells the scheduler to wait, and it would take another victim.
void Evict(Context& context, const Record& record, const Sentence& sentence) {
  ++context.counters.preemptions;
  const StatusPatch mark{
      .condition_type = std::string(kDisruptionCondition),
      .reason = std::string(kPreemptionReason),
      .message =
          absl::StrCat(record.pod->spec->scheduler_name.view(),
                       ": preempting to accommodate a higher priority pod")};
  const std::string event = absl::StrCat("Preempted by pod ", record.pod->uid,
                                         " on node ", record.node().view());
  for (const PodRef& victim : sentence.running) {
    LOG(INFO) << "preempting " << victim.ns << "/" << victim.name << " on "
              << record.node().view() << " for " << record.pod->FullName();
    const auto failed = [&context, victim](const absl::Status& outcome) {
      if (!outcome.ok() && !absl::IsNotFound(outcome)) {
        ++context.counters.writes_failed;
        LOG(WARNING) << "could not preempt " << victim.ns << "/" << victim.name
                     << ": " << outcome;
      }
      return !outcome.ok();
    };
    const Cluster::Done deleted =
        context.Later([=, &context](const absl::Status& outcome) {
          if (failed(outcome)) return;
          ++context.counters.evictions;
          context.cluster->RecordEvent(victim, "Preempted", event);
        });
    context.cluster->PatchStatus(
        victim, mark, context.Later([=, &context](const absl::Status& outcome) {
          if (!failed(outcome)) context.cluster->DeletePod(victim, deleted);
        }));
  }
}

// The pods of `candidate`. Nothing if the snapshot lacks one, and so is no
// judge.
std::optional<Eviction> Resolve(const Index& index, const Victims& candidate) {
  const std::optional<NodeId> node = index.nodes().Find(candidate.node);
  if (!node) return std::nullopt;
  Eviction eviction{.node = *node,
                    .budget_violations = candidate.budget_violations};
  const std::vector<const Pod*>& pods = index.nodes()[*node].pods;
  for (const std::string& uid : candidate.uids) {
    const auto pod = std::ranges::find(pods, uid, &Pod::uid);
    if (pod == pods.end()) return std::nullopt;
    if (std::ranges::find(eviction.victims, *pod) == eviction.victims.end()) {
      eviction.victims.push_back(*pod);
    }
  }
  SortByImportance(eviction.victims);
  return eviction;
}

bool MakesRoom(Trial& trial, const Eviction& eviction) {
  WhatIf gone(trial.index());
  for (const Pod* victim : eviction.victims) gone.Lift(*victim);
  return !eviction.victims.empty() &&
         trial.Fits(trial.subject().profile.filters, eviction.node);
}

std::optional<Sentence> Judge(Context& context, const Record& record,
                              const std::vector<Victims>& candidates) {
  const Pod& pod = *record.pod;
  Trial trial = context.TrialOf(pod);
  VictimFinder finder(trial);
  std::optional<Eviction> mildest;
  bool corrected = false;
  for (const Victims& candidate : candidates) {
    std::optional<Eviction> eviction = Resolve(context.index, candidate);
    if (eviction && !MakesRoom(trial, *eviction)) {
      corrected = true;
      // Starting over finds it if an added victim frees the resources as well.
      eviction = NeedsVetting(pod)
                     ? finder.On(eviction->node, eviction->victims)
                     : finder.On(eviction->node);
    }
    if (eviction && (!mildest || IsMilder(*eviction, *mildest)))
      mildest = std::move(eviction);
  }
  // The scheduler stopped at so many candidates, of which some were no good.
  if (corrected && MayPreempt(context, pod) && !NeedsVetting(pod)) {
    const auto own =
        finder.Mildest(context.index.nodes().all() - record.doubt.nodes);
    if (own && (!mildest || IsMilder(*own, *mildest)))
      return Sentence(*own, /*by_scheduler=*/false);
  }
  if (!mildest) return std::nullopt;
  return Sentence(*mildest, /*by_scheduler=*/true);
}

// Null if it is gone.
const Pod* FindVictim(Context& context, const PodRef& victim) {
  const Pod* pod = context.index.FindPod(Symbol(victim.ns), victim.name);
  if (pod && SameUid(pod->uid, victim.uid)) return pod;
  const Record* record = context.ledger.Find(victim);
  return record ? record->assumed.get() : nullptr;
}

}  // namespace

std::vector<Victims> ReviewCandidates(Context& context, const PodPtr& pod,
                                      std::vector<Victims> candidates) {
  if (!context.Serves(*pod)) return candidates;
  Record& record = context.ledger.Open(pod, context.now);
  ReviewPreemption(context, record);
  if (record.phase >= Phase::kBinding || AwaitedNode(context, record))
    return {};
  // The scheduler may be asking because it has yet to see the last victims go.
  if (record.phase == Phase::kSteered) {
    const auto held = context.index.nodes().Find(record.node().view());
    if (held && context.now - record.stay.since < kEvictionPatience &&
        context.TrialOf(*pod).Fits(AllRules(), *held)) {
      return {};
    }
  }
  const std::optional<Sentence> sentence = Judge(context, record, candidates);
  if (!sentence) return {};

  context.Move(record, Phase::kPreempting,
               context.index.nodes()[sentence->node].name);
  record.stay.victims = sentence->victims;
  if (!sentence->by_scheduler) {
    // The scheduler is about to record a failure, and no nomination with it.
    record.stay.cue = "";
    record.stay.busy_until = context.now + absl::Milliseconds(100);
    Evict(context, record, *sentence);
    return {};
  }
  Victims chosen{.node = record.node().str(),
                 .budget_violations = sentence->budget_violations};
  for (const PodRef& victim : sentence->victims)
    chosen.uids.push_back(victim.uid);
  return {std::move(chosen)};
}

std::optional<absl::Status> PreemptAtFilter(Context& context, Record& record,
                                            const NodeSet& offered) {
  const Pod& pod = *record.pod;
  if (!MayPreempt(context, pod)) return std::nullopt;
  std::optional<Sentence> sentence;
  {
    Trial trial = context.TrialOf(pod);
    const NodeSet candidates =
        NeedsVetting(pod) ? offered
                          : context.index.nodes().all() - record.doubt.nodes;
    const std::optional<Eviction> eviction =
        VictimFinder(trial).Mildest(candidates);
    if (!eviction) return std::nullopt;
    sentence.emplace(*eviction, /*by_scheduler=*/false);
  }
  absl::Status error =
      HoldAndAnswer(context, record, Phase::kPreempting, sentence->node,
                    "preempting lower-priority pods to make room");
  record.stay.victims = sentence->victims;
  Evict(context, record, *sentence);
  return error;
}

void ReviewPreemption(Context& context, Record& record) {
  if (record.phase != Phase::kPreempting) return;
  bool any_left = false;
  for (const PodRef& ref : record.stay.victims) {
    const Pod* victim = FindVictim(context, ref);
    if (victim && victim->terminating) return;
    any_left |= victim != nullptr;
  }
  if (!any_left) {
    std::optional<std::string> cue = std::move(record.stay.cue);
    context.Move(record, Phase::kSteered, record.node());
    record.stay.cue = std::move(cue);
  } else if (context.now - record.stay.since >= kEvictionPatience) {
    context.Move(record, Phase::kRejected);
  }
}

std::optional<NodeId> AwaitedNode(Context& context, const Record& record) {
  const Pod& pod = *record.pod;
  const NodeTable& nodes = context.index.nodes();
  std::optional<NodeId> node;
  if (record.phase == Phase::kPreempting) {
    node = nodes.Find(record.node().view());
  } else if (pod.pending) {
    // From before a restart.
    node = nodes.Find(pod.pending->nominated_node.view());
    if (node && std::ranges::none_of(nodes[*node].pods, [&](const Pod* other) {
          return other->terminating && other->preempted &&
                 other->spec->priority < pod.spec->priority;
        })) {
      return std::nullopt;
    }
  }
  if (!node) return std::nullopt;
  const Findings findings =
      context.TrialOf(pod).Check(AllRules(), NodeSet::Of(*node));
  const bool hopeless = std::ranges::any_of(
      findings.rejections(),
      [](const auto& rejection) { return rejection.remedy == Remedy::kNone; });
  return hopeless ? std::nullopt : node;
}

}  // namespace lodestone
