#include "scheduler/plan.h"

#include <algorithm>
#include <optional>

namespace lodestone {
namespace {

// The watch may not yet show that the victims were told to go.
bool HasJustEvicted(const QueuedPod& entry, const Transaction& transaction) {
  return transaction.now().uptime - entry.evicted_at < kEvictionPatience &&
         std::ranges::any_of(entry.victims, [&](const PodRef& victim) {
           return transaction.FindPod(victim) ||
                  transaction.FindReservation(victim);
         });
}

}  // namespace

bool AwaitsVictims(const QueuedPod& entry, const Transaction& transaction) {
  const NodeTable& nodes = transaction.index().nodes();
  const std::optional<NodeId> node = entry.nominated.empty()
                                         ? std::nullopt
                                         : nodes.Find(entry.nominated.view());
  return node && (HasJustEvicted(entry, transaction) ||
                  HasVictimsLeaving(nodes[*node], *entry.pod->spec));
}

Plan PlanFor(const QueuedPod& entry, Decision& decision,
             const Transaction& transaction) {
  const NodeTable& nodes = transaction.index().nodes();
  const std::optional<NodeId> nominated =
      entry.nominated.empty() ? std::nullopt
                              : nodes.Find(entry.nominated.view());
  if (nominated &&
      !decision.Check(AllRules(), NodeSet::Of(*nominated)).Judged().empty())
    return {.node = nominated};

  if (const std::optional<NodeId> kept = decision.FindKeptPlace())
    return {.node = kept};

  Findings findings = decision.FindFeasible(nodes.all());
  // Then another scheduler might place the pod with no victim.
  const bool may_fit = !findings.passed().empty();
  findings.RejectUnjudged();
  if (const std::optional<NodeId> node = decision.Choose(findings))
    return {.node = node};

  const PodSpec& spec = *entry.pod->spec;
  if (may_fit || !spec.may_preempt || !transaction.live()) return {};
  if (AwaitsVictims(entry, transaction) && !IsHopeless(decision, *nominated))
    return {.awaits_victims = true};
  if (!transaction.index().HasPodBelow(spec.priority)) return {};
  return {
      .eviction = FindMildestEviction(
          decision,
          nodes.all() - decision.Check(AllRules(), nodes.all()).Unjudged())};
}

}  // namespace lodestone
