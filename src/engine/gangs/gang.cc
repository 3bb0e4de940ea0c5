#include "engine/gangs/gang.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/counts.h"
#include "kube/stored.h"
#include "rules/framework/counted.h"

namespace lodestone {
namespace {

using Obstacle = Gang::Obstacle;

// A PodGroup cannot make Lodestone invent more pods than this.
constexpr int kMaxStandIns = 10'000;

void Block(Gang& gang, Obstacle obstacle, absl::string_view why) {
  if (gang.obstacle != Obstacle::kNone) return;
  gang.obstacle = obstacle;
  gang.why =
      absl::StrCat("the gang ", gang.first().spec->gang.name.view(), " ", why);
}

// Calls `visit` with the key of each required affinity term that selects
// `other`.
void ForEachKeyTo(const Index& index, const Pod& pod, const Pod& other,
                  absl::FunctionRef<void(const Symbol&)> visit) {
  ForEachCounted(*pod.spec, [&](const Counted& counted) {
    if (counted.aim == Counted::Aim::kEnough &&
        counted.force == Counted::Force::kRequired &&
        !counted.topology_key.empty() &&
        index.objects().Selects(*counted.selector, other))
      visit(counted.topology_key);
  });
}

// Also finds the affinity key.
void Order(const Index& index, Gang& gang) {
  // The first member of each spec, by which ties keep their order.
  absl::flat_hash_map<const PodSpec*, size_t> firsts;
  for (size_t i = 0; i < gang.waiting.size(); ++i)
    firsts.try_emplace(&*gang.waiting[i]->spec, i);
  using Rank = std::tuple<bool, bool, int64_t, int64_t, int64_t, size_t>;
  absl::flat_hash_map<const PodSpec*, Rank> ranks;
  for (const auto& [spec, position] : firsts) {
    if (index.OutOfTime()) return;
    // A member that needs another beside it cannot go first.
    bool needs_other = false;
    bool needs_own = false;
    for (const auto& [other, at] : firsts) {
      ForEachKeyTo(index, *gang.waiting[position], *gang.waiting[at],
                   [&, own = other == spec](const Symbol& key) {
                     (own ? needs_own : needs_other) = true;
                     if (gang.affinity_key.empty() || key < gang.affinity_key)
                       gang.affinity_key = key;
                   });
    }
    const Resources& requests = spec->demand.requests;
    int64_t devices = 0;
    for (const auto& [name, amount] : requests.extended)
      devices = std::max(devices, amount);
    ranks[spec] = {needs_other && !needs_own,
                   gang.MayLeaveDomain(*gang.waiting[position]),
                   -devices,
                   -requests.cpu,
                   -requests.memory,
                   position};
  }
  std::ranges::stable_sort(
      gang.waiting, {}, [&](const PodPtr& pod) { return ranks[&*pod->spec]; });

  // Where some may be left out, those that a task cannot do without go first.
  std::map<Symbol, int32_t> left = gang.min_by_task;
  std::vector<PodPtr> spare;
  std::erase_if(gang.waiting, [&](const PodPtr& pod) {
    if (left[pod->spec->gang.task]-- > 0) return false;
    spare.push_back(pod);
    return true;
  });
  gang.waiting.insert(gang.waiting.end(), spare.begin(), spare.end());
}

void ReadKeys(Gang& gang) {
  std::map<PodSet, int> sizes;
  int largest = 0;
  for (const PodPtr& pod : gang.waiting) {
    const GangRef& own = pod->spec->gang;
    if (gang.preferred_key.empty()) gang.preferred_key = own.preferred_key;
    if (own.required_key.empty() || ++sizes[own.pod_set()] <= largest) continue;
    ++largest;
    gang.pod_set = own.pod_set();
  }
}

void ReadGroup(const Index& index, Gang& gang) {
  const GangRef& ref = gang.first().spec->gang;
  if (ref.is_in_annotation()) return;
  const PodGroup* group = GroupOfGang(index, gang.first());
  if (!group && index.objects().IsUnlisted(ref.source)) {
    Block(gang, Obstacle::kNotJudged,
          absl::StrCat("has an unknown size, as no ", InfoOf(ref.source).name,
                       " could be read"));
  } else if (!group) {
    Block(gang, Obstacle::kTooFewMembers,
          "waits for its PodGroup to be created");
  } else if (group->has_hard_network_topology) {
    Block(gang, Obstacle::kNotJudged,
          "has a hard networkTopology, which Lodestone does not read; name a "
          "node label in the annotation "
          "kueue.x-k8s.io/podset-required-topology instead");
  } else if (!gang.started) {
    gang.min_by_task = group->min_by_task;
    gang.min_resources = group->min_resources;
  }
}

}  // namespace

const PodGroup* GroupOfGang(const Index& index, const Pod& pod) {
  const GangRef& gang = pod.spec->gang;
  return gang.is_in_annotation() ? nullptr
                                 : index.objects().Find<PodGroup>(
                                       gang.source, pod.ns, gang.name.view());
}

std::optional<int> MinPodsOf(const Index& index, const Pod& pod) {
  if (pod.spec->gang.is_in_annotation()) return pod.spec->gang.min_pods;
  const PodGroup* group = GroupOfGang(index, pod);
  return group ? std::optional(group->min_pods) : std::nullopt;
}

int MembersSucceeded(const Index& index, const Pod& pod) {
  const PodSpec& spec = *pod.spec;
  const auto* job = spec.owner_kind_name == "Job"
                        ? index.objects().Find<Controller>(
                              Kind::kJob, pod.ns, spec.owner_name.view())
                        : nullptr;
  // A Job's count outlasts its pods.
  int own = job ? job->succeeded : 0;
  int others = 0;
  for (const auto& [owner, count] : index.gangs().Of(pod).succeeded) {
    if (owner == spec.owner_name) {
      own = std::max(own, count);
    } else {
      others += count;
    }
  }
  return own > 0 || (job && job->failed > 0) ? own + others : 0;
}

int MembersLacking(const Index& index, const Pod& pod) {
  const std::optional<int> least = MinPodsOf(index, pod);
  return least
             ? *least - static_cast<int>(index.gangs().Of(pod).placed.size()) -
                   MembersSucceeded(index, pod)
             : 1;
}

GangRank RankOfGang(const Index& index, const Pod& member) {
  const GangTable::Members& members = index.gangs().Of(member);
  int32_t priority = member.spec->priority;
  // A pod that is yet to be created is the youngest.
  int64_t created = INT64_MAX;
  for (const Pod* pod : members.pending) {
    priority = std::min(priority, pod->spec->priority);
    if (pod->created != 0) created = std::min(created, pod->created);
  }
  return {-int64_t{priority}, members.placed.empty(), created};
}

std::map<GangId, int> GangsBrokenBy(const Index& index,
                                    const std::vector<const Pod*>& victims) {
  std::map<GangId, int> lost;
  std::map<GangId, int> broken;
  for (const Pod* victim : victims) {
    if (victim->spec->gang.name.empty() || victim->terminating) continue;
    const int lacking = MembersLacking(index, *victim);
    if (lacking <= 0 && lacking + ++lost[victim->gang()] > 0)
      broken[victim->gang()] =
          static_cast<int>(index.gangs().Of(*victim).placed.size());
  }
  return broken;
}

Gang Gang::Of(const Index& index, std::vector<PodPtr> waiting) {
  Gang gang{.waiting = std::move(waiting)};
  const int placed =
      static_cast<int>(index.gangs().Of(gang.first()).placed.size()) +
      MembersSucceeded(index, gang.first());
  const int present = static_cast<int>(gang.waiting.size());
  gang.started = placed > 0;
  gang.priority = gang.first().spec->priority;
  int least = 0;
  std::vector<const Pod*> members;
  std::vector<PodPtr> leaders;
  for (const PodPtr& pod : gang.waiting) {
    least = std::max(least, MinPodsOf(index, *pod).value_or(0));
    gang.priority = std::min(gang.priority, pod->spec->priority);
    gang.may_preempt &= pod->spec->may_preempt;
    members.push_back(pod.get());
    if (pod->spec->gang.goes_first) leaders.push_back(pod);
  }
  ReadGroup(index, gang);
  ReadKeys(gang);
  gang.needed = gang.started ? std::clamp(least - placed, 1, present) : least;
  if (!leaders.empty() && gang.needed > present &&
      gang.needed - present <= kMaxStandIns) {
    gang.min_by_task.clear();
    for (int i = present; i < gang.needed; ++i)
      gang.waiting.push_back(StandInFor(*leaders[i % leaders.size()], i));
  } else if (!gang.IsEnough(members)) {
    // With no count of those that have come, so that each arrival does not
    // change it.
    Block(gang, Obstacle::kTooFewMembers,
          absl::StrCat("waits for the rest of its ", Several(least, "pod"),
                       " to be created"));
  }
  Order(index, gang);
  return gang;
}

bool Gang::IsEnough(const std::vector<const Pod*>& members) const {
  return std::ssize(members) >= needed &&
         std::ranges::all_of(min_by_task, [&](const auto& task) {
           return std::ranges::count(members, task.first, [](const Pod* pod) {
                    return pod->spec->gang.task;
                  }) >= task.second;
         });
}

}  // namespace lodestone
