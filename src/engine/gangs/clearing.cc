// Plans for a gang that needs other pods to leave: by preemption, or by waiting
// for them to end.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <list>
#include <map>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "engine/gangs/planner.h"
#include "engine/victims.h"
#include "rules/framework/resource_view.h"

namespace lodestone {
namespace {

// Estimates pick the domains and nodes that are worth a real search. These
// bound that search.
constexpr size_t kMaxDomains = 16;
constexpr int kNodeSearchesPerDomain = 200;
constexpr size_t kMaxGangsToSingleOut = 8;

// The lower, the better. A pod that is terminating anyway is no loss.
auto HarmOf(const Decider& decide, std::vector<const Pod*> victims) {
  std::erase_if(victims, [](const Pod* pod) { return pod->terminating; });
  int64_t highest = std::numeric_limits<int64_t>::min();
  for (const Pod* victim : victims)
    highest = std::max<int64_t>(highest, victim->spec->priority);
  return std::tuple(OverBudget(decide.index, victims).size(),
                    GangsBrokenBy(decide.index, victims).size(), highest,
                    victims.size());
}

std::vector<const Pod*> RemovableOn(const NodeState& node,
                                    const Removable& removable) {
  std::vector<const Pod*> pods = node.pods;
  std::erase_if(pods, [&](const Pod* pod) { return !removable(*pod); });
  return pods;
}

// Members of whole gangs are spared first, and small pods before large, so that
// few must go.
void SortForSparing(const Decider& decide, const Pod& member,
                    const NodeState& node, std::vector<const Pod*>& pods) {
  const auto wanted = member.spec->demand.requests.Items();
  SortByImportance(pods);
  std::ranges::stable_sort(pods, {}, [&](const Pod* pod) {
    double size = 0;
    for (const auto& [name, amount] : wanted)
      size +=
          static_cast<double>(pod->spec->demand.requests.Get(name)) /
          static_cast<double>(std::max<int64_t>(node.allocatable.Get(name), 1));
    return std::tuple(pod->terminating,
                      GangsBrokenBy(decide.index, {pod}).empty(),
                      -int64_t{pod->spec->priority}, size);
  });
}

// The nodes of a domain on which removing pods may make a place, cheapest
// first.
class Prospects {
 public:
  Prospects(std::vector<NodeId> nodes, const Room& room,
            float Room::Places::*cost)
      : all_(std::move(nodes)) {
    std::ranges::stable_sort(all_, {}, [&](NodeId node) {
      const Room::Places& places = room.PlacesOn(node);
      return std::pair(places.cleared == places.now, places.*cost);
    });
  }

  // Calls `visit` until it has returned true `enough` times. A node for which
  // it returns false is not offered again for a like member.
  void Offer(const Pod& member, int enough,
             absl::FunctionRef<bool(NodeId)> visit) {
    if (std::exchange(spec_, &*member.spec) != &*member.spec || member.claims)
      left_.assign(all_.begin(), all_.end());
    for (auto node = left_.begin(); node != left_.end() && enough > 0;) {
      const bool useful = visit(*node);
      enough -= useful;
      node = useful ? std::next(node) : left_.erase(node);
    }
  }

 private:
  std::vector<NodeId> all_;
  std::list<NodeId> left_;
  const PodSpec* spec_ = nullptr;
};

}  // namespace

std::vector<const GangDomain*> GangPlanner::Cheapest(
    const Room& room, float Room::Places::*cost) const {
  std::vector<
      std::tuple<bool, float, size_t, absl::string_view, const GangDomain*>>
      ranked;
  for (size_t level = 0; level < levels_.size(); ++level) {
    for (const GangDomain& domain : levels_[level]) {
      if (room.MostIn(domain.nodes) < gang_.needed ||
          room.ShortOfMinimum(domain.nodes))
        continue;
      std::vector<float> costs;
      for (const NodeId node : domain.nodes) {
        const Room::Places& places = room.PlacesOn(node);
        costs.insert(costs.end(), std::min(places.now, gang_.needed), 0);
        for (int more = 0;
             more < std::min(places.cleared - places.now, gang_.needed); ++more)
          costs.push_back(std::max(places.*cost, more > 0 ? 1.0F : 0.0F));
      }
      const auto end =
          costs.begin() + std::min<ptrdiff_t>(std::ssize(costs), gang_.needed);
      std::ranges::nth_element(costs, end);
      // There the first member's node would settle the domain for all.
      const bool last_resort =
          !gang_.affinity_key.empty() && domain.key != gang_.affinity_key;
      ranked.emplace_back(last_resort,
                          std::accumulate(costs.begin(), end, 0.0F), level,
                          domain.value.view(), &domain);
    }
  }
  std::ranges::sort(ranked);
  std::vector<const GangDomain*> domains;
  for (size_t i = 0; i < std::min(ranked.size(), kMaxDomains); ++i)
    domains.push_back(std::get<const GangDomain*>(ranked[i]));
  return domains;
}

std::optional<GangPlan> GangPlanner::Preempt() {
  if (!gang_.may_preempt || !index_.HasPodBelow(gang_.priority))
    return std::nullopt;
  const GangId own = gang_.first().gang();
  const Removable lesser = [&](const Pod& pod) {
    return pod.spec->priority < gang_.priority && pod.gang() != own;
  };
  const Room room(decide_, gang_, lesser);
  std::optional<GangPlan> best;
  const auto consider = [&](const std::optional<GangPlan>& plan) {
    if (plan && (!best || HarmOf(decide_, plan->Victims()) <
                              HarmOf(decide_, best->Victims())))
      best = plan;
  };
  for (const GangDomain* domain : Cheapest(room, &Room::Places::victims)) {
    const std::optional<GangPlan> plan = PreemptIn(*domain, room, lesser);
    consider(plan);
    if (!plan || GangsBrokenBy(index_, plan->Victims()).size() < 2) continue;

    // The first gang that was broken may have been too small. Each of the
    // largest is tried alone.
    std::vector<const Pod*> inside;
    for (const NodeId node : domain->nodes)
      std::ranges::copy(RemovableOn(index_.nodes()[node], lesser),
                        std::back_inserter(inside));
    const std::map<GangId, int> breakable = GangsBrokenBy(index_, inside);
    std::vector<std::pair<GangId, int>> largest(breakable.begin(),
                                                breakable.end());
    std::ranges::stable_sort(largest, std::greater(),
                             &std::pair<GangId, int>::second);
    largest.resize(std::min(largest.size(), kMaxGangsToSingleOut));
    for (const auto& other : largest) {
      consider(PreemptIn(*domain, room, [&](const Pod& pod) {
        return lesser(pod) &&
               (pod.gang() == other.first || !breakable.contains(pod.gang()));
      }));
    }
  }
  return best;
}

std::optional<GangPlan> GangPlanner::PreemptIn(const GangDomain& domain,
                                               const Room& room,
                                               const Removable& removable) {
  const NodeSet nodes = domain.Set();
  const int choices = std::max(kNodeSearchesPerDomain / gang_.needed, 1);
  Prospects inside(domain.nodes, room, &Room::Places::victims);
  std::optional<Prospects> anywhere;
  GangPlan plan;
  {
    GangTrial trial(decide_, gang_, if_unjudged_);
    trial.AssignEach([&](const PodPtr& member) {
      std::optional<GangPlan::Assignment> best = trial.FindIn(nodes, member);
      // Nobody is evicted for a member that the gang can do without.
      if (best || trial.is_enough()) return best;
      Decision decision = decide_(*member);
      if (gang_.MayLeaveDomain(*member) && !anywhere)
        anywhere.emplace(index_.nodes().all().ToVector(), room,
                         &Room::Places::victims);
      Prospects& prospects = gang_.MayLeaveDomain(*member) ? *anywhere : inside;
      prospects.Offer(*member, choices, [&](NodeId node) {
        std::vector<const Pod*> lesser =
            RemovableOn(index_.nodes()[node], removable);
        SortForSparing(decide_, *member, index_.nodes()[node], lesser);
        std::optional<Eviction> eviction =
            FindVictimsAmong(decision, node, std::move(lesser));
        if (eviction && (!best || HarmOf(decide_, eviction->victims) <
                                      HarmOf(decide_, best->victims)))
          best = {member, node, eviction->victims};
        return eviction.has_value();
      });
      return best;
    });
    if (!trial.is_enough()) return std::nullopt;
    plan = trial.plan();
  }
  return Verify(plan, domain);
}

std::optional<GangPlan> GangPlanner::Verify(const GangPlan& plan,
                                            const GangDomain& domain) {
  GangTrial trial(decide_, gang_, if_unjudged_);
  const std::vector<const Pod*> victims = plan.Victims();
  for (const Pod* victim : victims) index_.Lift(*victim);
  // Nobody is evicted for the members that minResources stands for.
  if (victims.empty() || Room(decide_, gang_).ShortOfMinimum(domain.nodes))
    return std::nullopt;
  for (const GangPlan::Assignment& each : plan.assignments) {
    if (!trial.Fits(*each.pod, each.node)) return std::nullopt;
    trial.Assign(each);
  }
  return trial.plan();
}

std::optional<GangPlan> GangPlanner::Gather(
    const absl::flat_hash_set<std::string>& staying) {
  const GangId own = gang_.first().gang();
  const Removable passing = [&](const Pod& pod) {
    const bool may_go =
        pod.terminating || pod.spec->finite ||
        (gang_.may_preempt && pod.spec->priority < gang_.priority);
    return may_go && !staying.contains(pod.uid) && !pod.spec->tied_to_node &&
           !index_.held().contains(&pod) &&
           (pod.spec->gang.name.empty() || pod.gang() != own);
  };
  const Room room(decide_, gang_, passing);
  for (const GangDomain* domain : Cheapest(room, &Room::Places::lack)) {
    const NodeSet nodes = domain->Set();
    Prospects prospects(domain->nodes, room, &Room::Places::lack);
    GangTrial trial(decide_, gang_, if_unjudged_);
    trial.AssignEach([&](const PodPtr& member) {
      if (trial.size() >= gang_.needed && trial.is_enough())
        return std::optional<GangPlan::Assignment>();
      std::optional<GangPlan::Assignment> found = trial.FindIn(nodes, member);
      if (found) return found;
      prospects.Offer(*member, 1, [&](NodeId node) {
        const std::vector<const Pod*> pods =
            RemovableOn(index_.nodes()[node], passing);
        if (pods.empty() || index_.OutOfTime()) return false;
        const Savepoint without(index_);
        for (const Pod* pod : pods) index_.Lift(*pod);
        if (trial.BestFor(*member, NodeSet::Of(node)))
          found = {member, node, pods};
        return found.has_value();
      });
      return found;
    });
    if (trial.is_enough() && !trial.plan().Victims().empty())
      return trial.plan();
  }
  return std::nullopt;
}

}  // namespace lodestone
