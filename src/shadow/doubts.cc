#include "shadow/doubts.h"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "engine/decision.h"
#include "index/index.h"
#include "index/savepoint.h"
#include "model/kind.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/counted.h"
#include "rules/framework/evaluate.h"

namespace lodestone {
namespace {

// How far the scheduler's cache of bound pods may be behind its queue.
constexpr absl::Duration kPodLag = absl::Seconds(1);
// How far its watch of any other kind may be behind.
constexpr absl::Duration kOtherLag = absl::Minutes(1);

using Test = absl::FunctionRef<bool()>;

const Pod* AsPod(const ObjectPtr& object) {
  return static_cast<const Pod*>(object.get());
}

// Of objects other than pods.
struct OtherChanges {
  bool MoveDomains() const {
    const auto moves = [](const Index::Change& change) {
      return change.latest().kind == Kind::kNode ||
             change.latest().kind == Kind::kNamespace;
    };
    return std::ranges::any_of(earlier, moves) ||
           std::ranges::any_of(later, moves);
  }

  // Newest first, and oldest first.
  History::Changes earlier;
  History::Changes later;
};

// Nothing if they are not all known.
std::optional<OtherChanges> OtherChangesAround(const Moment& moment,
                                               const Pod& pod) {
  const History::Wait* wait = moment.history.WaitOf(pod);
  std::optional<History::Changes> earlier =
      wait && wait->is_whole
          ? moment.history.OfOthersSince(wait->created_at - kOtherLag)
          : std::nullopt;
  if (!earlier) return std::nullopt;
  OtherChanges changes{*std::move(earlier)};
  for (const Arrival& each : moment.later) {
    if (each.kind == Kind::kPod || !IsReadByRules(each.kind)) continue;
    if (each.type == Arrival::Type::kBeginList) return std::nullopt;
    if (!each.object) continue;
    const Index::Change change =
        each.type == Arrival::Type::kErase
            ? Index::Change{.before = each.object}
            : Index::Change{moment.decide.index.objects().Get(
                                each.kind, each.object->ns, each.object->name),
                            each.object};
    if (BearsOnVerdicts(change)) changes.later.push_back(change);
  }
  return changes;
}

// Whether `test` holds now, or at any step back or ahead. It is taken to hold
// once time has run out.
bool HoldsAtAnyStep(Index& index, const OtherChanges& changes, Test test) {
  const auto holds = [&] { return test() || index.OutOfTime(); };
  const auto holds_along = [&](const History::Changes& steps,
                               ObjectPtr Index::Change::*side) {
    const Savepoint tried(index);
    return std::ranges::any_of(steps, [&](const Index::Change& step) {
      step.*side ? index.Upsert(step.*side) : index.Erase(step.latest());
      return holds();
    });
  };
  return holds() || holds_along(changes.earlier, &Index::Change::before) ||
         holds_along(changes.later, &Index::Change::after);
}

// The other pods of its scheduler that wait, and are not seen to get a node.
// The scheduler may be counting each of them on any node.
std::vector<PodPtr> OthersWaiting(const Moment& moment, const Pod& pod,
                                  const std::vector<PodPtr>& in_flight,
                                  const History::Changes& unseen) {
  absl::flat_hash_set<absl::string_view> settled;
  settled.insert(pod.uid);
  for (const PodPtr& other : in_flight) {
    if (!other->pending) settled.insert(other->uid);
  }
  std::vector<PodPtr> others;
  const auto add = [&](const PodPtr& other) {
    if (other->spec->scheduler_name == pod.spec->scheduler_name &&
        !settled.contains(other->uid))
      others.push_back(other);
  };
  for (const auto& [name, wait] : moment.history.waits()) add(wait.pod);
  for (const auto& [before, after] : unseen) {
    if (before && !after && AsPod(before)->pending)
      add(std::static_pointer_cast<const Pod>(before));
  }
  return others;
}

// Whether a conflict under `rule` between the pod and one that its scheduler
// has bound is a fault, whichever of the two was decided first.
bool ConflictsInAnyOrder(const CompiledPod& incoming, const Rule& rule,
                         const Pod& other, bool domains_moved) {
  int one_sided = 0;
  incoming.ForEachCounted([&](const Counted& counted) {
    one_sided += !counted.mutual && incoming.Requires(counted) &&
                 incoming.Selects(counted.selector, other);
  });
  if (!rule.counts || one_sided == 0) return true;
  // Replicas under a single constraint can change places.
  return one_sided == 1 && !domains_moved &&
         other.spec == incoming.pod().spec && other.ns == incoming.pod().ns &&
         !incoming.TellsApart(other, incoming.pod());
}

}  // namespace

std::vector<PodPtr> DecisionsInFlight(const Moment& moment,
                                      const Pod& besides) {
  std::vector<PodPtr> decided;
  absl::flat_hash_set<const Pod*> bound;
  for (const Arrival& each : moment.later) {
    if (each.kind != Kind::kPod || each.type != Arrival::Type::kUpsert)
      continue;
    const Pod& later = *AsPod(each.object);
    if (later.uid == besides.uid ||
        (later.pending && later.pending->nominated_node.empty()))
      continue;
    const Pod* now = moment.decide.index.FindPod(later.ns, later.name);
    if (!now || !now->pending || now->uid != later.uid) continue;
    if (later.pending
            ? later.pending->nominated_node != now->pending->nominated_node
            : bound.insert(now).second)
      decided.push_back(std::static_pointer_cast<const Pod>(each.object));
  }
  return decided;
}

std::optional<History::Changes> UnseenPodChanges(const Moment& moment,
                                                 const Pod& pod) {
  const History::Wait* wait = moment.history.WaitOf(pod);
  if (!wait) return std::nullopt;
  std::optional<History::Changes> changes =
      moment.history.OfPodsSince(wait->seen_at - kPodLag);
  if (changes)
    std::erase_if(*changes, [&](const Index::Change& change) {
      return change.latest().uid == pod.uid;
    });
  return changes;
}

bool MayHavePassed(const Moment& moment, const Pod& pod, const Rule& rule,
                   const Symbol& node) {
  const std::optional<History::Changes> unseen = UnseenPodChanges(moment, pod);
  const std::optional<OtherChanges> others = OtherChangesAround(moment, pod);
  if (!unseen || !others) return true;
  Index& index = moment.decide.index;
  const std::array only = {&rule};
  const Savepoint tried(index);
  const Decision decision = moment.decide(pod);
  const CompiledPod& incoming = decision.incoming();
  const auto helps = [&](const ObjectPtr& other) {
    return other && InfluenceOf(incoming, only, *AsPod(other)).helps;
  };
  const std::vector<PodPtr> in_flight = DecisionsInFlight(moment, pod);
  const bool domains_moved = others->MoveDomains();
  if (std::ranges::any_of(OthersWaiting(moment, pod, in_flight, *unseen),
                          helps))
    return true;

  for (const auto& [before, after] : *unseen) {
    const bool was_placed = before && !AsPod(before)->pending;
    if (!was_placed && (!after || AsPod(after)->pending)) continue;
    const Pod& other = *AsPod(after ? after : before);
    if (before && !was_placed &&
        other.spec->scheduler_name == pod.spec->scheduler_name &&
        !incoming.TellsApart(*AsPod(before), other) &&
        ConflictsInAnyOrder(incoming, rule, other, domains_moved))
      continue;
    if (helps(before) || helps(after)) return true;
    if (const Pod* known = index.FindPod(other.ns, other.name);
        known && !known->pending)
      index.Lift(*known);
  }

  const auto passes = [&] {
    const std::optional<NodeId> id = index.nodes().Find(node.view());
    return id &&
           !RunFilters(moment.decide(pod).incoming(), only, NodeSet::Of(*id))
                .passed()
                .empty();
  };
  {
    const Savepoint ahead(index);
    for (const PodPtr& other : in_flight) {
      if (other->pending || !helps(other)) continue;
      index.Upsert(other);
      if (!ConflictsInAnyOrder(incoming, rule, *other, domains_moved) ||
          passes())
        return true;
    }
  }
  return HoldsAtAnyStep(index, *others, passes);
}

bool MayHaveFailed(const Moment& moment, const Pod& pod, const Symbol& node) {
  const std::optional<History::Changes> unseen = UnseenPodChanges(moment, pod);
  const std::optional<OtherChanges> others = OtherChangesAround(moment, pod);
  if (!unseen || !others) return true;
  Index& index = moment.decide.index;
  const Savepoint tried(index);
  const Decision decision = moment.decide(pod);
  const auto influence = [&](const Pod& other) {
    return InfluenceOf(decision.incoming(), RulesBeyondDemand(), other);
  };
  const std::vector<PodPtr> in_flight = DecisionsInFlight(moment, pod);
  const std::vector<PodPtr> waiting =
      OthersWaiting(moment, pod, in_flight, *unseen);

  // Each pod counts wherever it has been, or is about to be.
  for (const auto& [before, after] : *unseen) {
    if (influence(*AsPod(after ? after : before)).helps ||
        (before && influence(*AsPod(before)).helps))
      return true;
    if (!before || (AsPod(before)->pending &&
                    AsPod(before)->pending->nominated_node.empty()))
      continue;
    auto earlier = std::make_shared<Pod>(*AsPod(before));
    // Its successor may have its name.
    const Pod* known = index.FindPod(earlier->ns, earlier->name);
    if (known && (known->uid != earlier->uid || earlier->pending))
      earlier->name += "#earlier";
    index.Upsert(std::move(earlier));
  }
  for (const PodPtr& other : in_flight) {
    if (influence(*other).helps) return true;
    index.Upsert(other);
  }
  for (const PodPtr& other : waiting) {
    if (influence(*other).hinders || index.OutOfTime()) return true;
    if (moment.decide(*other).Fits(AllRules(),
                                   index.nodes().Find(node.view()).value()))
      index.Assume(other->On(node));
  }
  return HoldsAtAnyStep(index, *others, [&] {
    const std::optional<NodeId> id = index.nodes().Find(node.view());
    return !id || !moment.decide(pod).Fits(AllRules(), *id);
  });
}

}  // namespace lodestone
