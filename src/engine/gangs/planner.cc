// Plans for a gang that needs no pod to leave.

#include "engine/gangs/planner.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <tuple>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "engine/likeness.h"
#include "rules/framework/counted.h"

namespace lodestone {
namespace {

// These bound the search that follows when taking the best node for each member
// in turn has failed.
constexpr int kMaxSteps = 5'000;
constexpr size_t kMaxSearchedMembers = 64;

// Whether no choice of a node can cost the gang a place: its members are alike,
// and at most one term keeps them apart.
bool IsOrderFree(const Gang& gang) {
  const Pod& first = gang.first();
  const PodSpec& spec = *first.spec;
  int required = 0;
  int mutual = 0;
  ForEachCounted(spec, [&](const Counted& counted) {
    if (counted.force == Counted::Force::kRequired) ++required;
    if (counted.mutual) ++mutual;
  });
  return std::ranges::all_of(gang.waiting,
                             [&](const PodPtr& pod) {
                               return pod->spec == first.spec && !pod->claims;
                             }) &&
         (!spec.own_rules || spec.own_rules->clauses.empty()) &&
         required == mutual && mutual <= 1;
}

}  // namespace

void DisregardHolds(Index& index, const Gang& gang, const Pod* outranked) {
  for (const Pod* held :
       std::vector(index.held().begin(), index.held().end())) {
    if (held->spec->priority < gang.priority ||
        held->gang() == gang.first().gang() ||
        (outranked && held->gang() == outranked->gang() && !IsStandIn(*held)))
      index.Forget(*held);
  }
  // A nominee would keep its own fellows off its node.
  for (const PodPtr& member : gang.waiting) {
    if (member->pending && !member->pending->nominated_node.empty())
      index.Erase(*member);
  }
}

GangPlanner::GangPlanner(const Decider& decide, const Gang& gang,
                         IfUnjudged if_unjudged, const Pod* outranked)
    : decide_(decide),
      index_(decide.index),
      gang_(gang),
      if_unjudged_(if_unjudged),
      savepoint_(index_),
      levels_(DomainsFor(index_, gang)) {
  for (const PodPtr& member : gang.waiting) {
    const Pod* held = index_.FindAssumed(*member);
    const Symbol nominated =
        member->pending ? member->pending->nominated_node : Symbol();
    if (const auto node =
            index_.nodes().Find((held ? held->node_name : nominated).view()))
      earlier_[member.get()] = *node;
  }
  DisregardHolds(index_, gang, outranked);
}

std::optional<GangPlan> GangPlanner::Fit() {
  if (std::optional<GangPlan> plan = FitAsBefore()) return plan;
  const Room room(decide_, gang_);
  steps_left_ =
      gang_.waiting.size() <= kMaxSearchedMembers && !IsOrderFree(gang_)
          ? kMaxSteps
          : 0;
  const int all = static_cast<int>(gang_.waiting.size());
  for (const int wanted : all == gang_.needed
                              ? std::vector{all}
                              : std::vector{all, gang_.needed}) {
    for (const std::vector<GangDomain>& level : levels_) {
      std::vector<std::tuple<int64_t, absl::string_view, const GangDomain*>>
          ranked;
      for (const GangDomain& domain : level) {
        if (room.MostIn(domain.nodes) < wanted ||
            room.ShortOfMinimum(domain.nodes))
          continue;
        // A gang that must leave members out takes the domain with the most
        // room.
        ranked.emplace_back(
            (wanted == all ? 1 : -1) * room.FreePlacesIn(domain.nodes),
            domain.value.view(), &domain);
      }
      std::ranges::sort(ranked);
      std::vector<const GangDomain*> domains;
      domains.reserve(ranked.size());
      for (const auto& [slack, name, domain] : ranked)
        domains.push_back(domain);
      if (std::optional<GangPlan> plan = FitIn(domains, wanted)) return plan;
    }
  }
  return std::nullopt;
}

std::optional<GangPlan> GangPlanner::FitAsBefore() {
  if (std::ssize(earlier_) < gang_.needed || gang_.min_resources != Resources())
    return std::nullopt;
  GangTrial trial(decide_, gang_, if_unjudged_);
  trial.AssignEach(
      [&](const PodPtr& member) -> std::optional<GangPlan::Assignment> {
        const auto node = earlier_.find(member.get());
        if (node == earlier_.end() || !trial.Fits(*member, node->second))
          return std::nullopt;
        return {{member, node->second}};
      });
  return trial.is_enough() ? std::optional(trial.plan()) : std::nullopt;
}

std::optional<GangPlan> GangPlanner::FitIn(
    const std::vector<const GangDomain*>& domains, int wanted) {
  for (const GangDomain* domain : domains) {
    GangTrial trial(decide_, gang_, if_unjudged_);
    trial.FillIn(domain->Set());
    if (trial.size() >= wanted && trial.is_enough()) return trial.plan();
  }

  if (steps_left_ <= 0) return std::nullopt;
  // Under affinity and spread, it can matter which spec of member goes first.
  std::vector<std::vector<PodPtr>> by_spec;
  for (const PodPtr& pod : gang_.waiting) {
    if (by_spec.empty() || by_spec.back().front()->spec != pod->spec)
      by_spec.emplace_back();
    by_spec.back().push_back(pod);
  }
  std::vector<size_t> order(by_spec.size());
  std::iota(order.begin(), order.end(), 0);
  do {
    std::vector<PodPtr> members;
    for (const size_t i : order)
      members.insert(members.end(), by_spec[i].begin(), by_spec[i].end());
    for (const GangDomain* domain : domains) {
      if (GangPlan plan;
          steps_left_ > 0 && Search(domain->Set(), members, wanted, {}, plan))
        return plan;
    }
  } while (steps_left_-- > 0 && !domains.empty() && !index_.OutOfTime() &&
           std::ranges::next_permutation(order).found);
  return std::nullopt;
}

bool GangPlanner::Search(const NodeSet& domain,
                         absl::Span<const PodPtr> members, int wanted,
                         NodeSet tried, GangPlan& plan) {
  if (std::ssize(plan.assignments) + std::ssize(members) < wanted) return false;
  if (members.empty()) return gang_.IsEnough(plan.Members());
  const PodPtr& pod = members.front();
  members.remove_prefix(1);
  const bool next_is_alike =
      !members.empty() && Likeness::Of(*pod) == Likeness::Of(*members.front());
  const NodeSet& nodes =
      gang_.MayLeaveDomain(*pod) ? index_.nodes().all() : domain;
  while (steps_left_-- > 0 && !index_.OutOfTime()) {
    GangTrial trial(decide_, gang_, if_unjudged_);
    const std::optional<NodeId> node = trial.BestFor(*pod, nodes - tried);
    if (!node)
      return Search(domain, members, wanted, next_is_alike ? tried : NodeSet(),
                    plan);
    trial.Assign(
        plan.assignments.emplace_back(GangPlan::Assignment{pod, *node}));
    if (Search(domain, members, wanted, next_is_alike ? tried : NodeSet(),
               plan)) {
      plan.unjudged.insert(plan.unjudged.end(), trial.plan().unjudged.begin(),
                           trial.plan().unjudged.end());
      return true;
    }
    plan.assignments.pop_back();
    tried.Insert(*node);
  }
  return false;
}

}  // namespace lodestone
