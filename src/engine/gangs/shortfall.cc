// Says how near a gang comes to fitting.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/counts.h"
#include "engine/gangs/planner.h"
#include "rules/framework/first_reasons.h"
#include "rules/node_resources_fit.h"

namespace lodestone {

namespace {

// The bound on room can overstate, so the few roomiest domains are tried.
constexpr size_t kDomainsTried = 8;

// Names the node that lacks least of one resource, if pods outside the gang
// hold it.
bool BlameHolder(const Index& index, const Findings& findings,
                 GangShortfall& shortfall) {
  const NodeTable& nodes = index.nodes();
  NodeSet hopeful = findings.candidates() - findings.passed();
  for (const Findings::Rejection& rejection : findings.rejections()) {
    if (rejection.rule != &kNodeResourcesFit ||
        rejection.remedy == Remedy::kNone)
      hopeful -= rejection.nodes;
  }
  const Pod& member = *shortfall.member;
  const auto requests = member.spec->demand.requests.Items();
  std::vector<std::tuple<double, absl::string_view, NodeId, size_t>> by_lack;
  const auto lack_of = [&](NodeId node, size_t i) {
    return requests[i].second - nodes[node].allocatable.Get(requests[i].first) +
           nodes[node].used.requests.Get(requests[i].first);
  };
  for (const NodeId node : hopeful) {
    std::pair<double, size_t> worst;
    for (size_t i = 0; i < requests.size(); ++i)
      worst = std::max(worst, {static_cast<double>(lack_of(node, i)) /
                                   static_cast<double>(requests[i].second),
                               i});
    if (worst.first > 0)
      by_lack.emplace_back(worst.first, nodes[node].name.view(), node,
                           worst.second);
  }
  std::ranges::sort(by_lack);
  for (const auto& [share, name, node, i] : by_lack) {
    const Symbol& resource = requests[i].first;
    const auto held_by = [&](const Pod* pod) {
      return pod->spec->demand.requests.Get(resource);
    };
    std::vector<const Pod*> holders = nodes[node].pods;
    std::erase_if(holders, [&](const Pod* pod) {
      return held_by(pod) == 0 || pod->gang() == member.gang() ||
             index.held().contains(pod);
    });
    std::ranges::sort(holders, {}, [&](const Pod* pod) {
      return std::pair(-held_by(pod), absl::string_view(pod->name));
    });
    int64_t lacking = lack_of(node, i);
    int count = 0;
    for (; count < std::ssize(holders) && lacking > 0; ++count)
      lacking -= held_by(holders[count]);
    if (lacking > 0) continue;
    shortfall.cause = absl::StrCat("node ", name, " lacks ",
                                   FormatAmount(resource, lack_of(node, i)),
                                   " ", resource.view());
    shortfall.holder = holders.front()->On(nodes[node].name);
    shortfall.other_holders = count - 1;
    return true;
  }
  return false;
}

}  // namespace

std::string GangShortfall::ToString(bool discreet) const {
  std::string text = absl::StrCat("the gang ", member->spec->gang.name.view(),
                                  " does not fit: ");
  if (!domain.empty())
    absl::StrAppend(&text, domain, " takes ", Grouped(taken), " of ",
                    Grouped(needed), "; ");
  text += cause;
  if (!holder) return text;
  absl::StrAppend(&text, ", held by ",
                  discreet && holder->ns != member->ns
                      ? "a pod of another namespace"
                      : "pod " + holder->FullName());
  return other_holders == 0
             ? text
             : absl::StrCat(text, " and ", Grouped(other_holders), " more");
}

GangShortfall GangPlanner::Explain() {
  const Room room(decide_, gang_);
  // The narrowest level that the gang cannot do without.
  const bool by_affinity = !gang_.affinity_key.empty() &&
                           gang_.affinity_key != gang_.required_key() &&
                           !gang_.started;
  std::vector<std::tuple<int, absl::string_view, const GangDomain*>> roomiest;
  for (const GangDomain& domain :
       levels_[levels_.size() - (by_affinity ? 2 : 1)])
    roomiest.emplace_back(-room.MostIn(domain.nodes), domain.value.view(),
                          &domain);
  std::ranges::sort(roomiest);
  roomiest.resize(std::min(roomiest.size(), kDomainsTried));
  GangShortfall best{
      .taken = -1,
      .member = gang_.waiting.front(),
      .cause = absl::StrCat(
          "no node has the label ",
          (by_affinity ? gang_.affinity_key : gang_.required_key()).view())};
  for (const auto& [most, name, domain] : roomiest) {
    if (-most <= best.taken) break;
    const auto lacking = room.ShortOfMinimum(domain->nodes);
    GangTrial trial(decide_, gang_, if_unjudged_);
    trial.FillIn(domain->Set());
    if (trial.size() <= best.taken) continue;
    best = {.domain = domain->Name(),
            .taken = trial.size(),
            .needed = gang_.needed,
            .member = gang_.waiting.front()};
    if (trial.is_enough()) {
      if (lacking)
        best.cause = absl::StrCat(
            "it lacks ", FormatAmount(lacking->first, lacking->second), " ",
            lacking->first.view(), " of the PodGroup's minResources");
      continue;
    }
    const std::vector<const Pod*> members = trial.plan().Members();
    const absl::flat_hash_set<const Pod*> placed(members.begin(),
                                                 members.end());
    best.member = *std::ranges::find_if(gang_.waiting, [&](const PodPtr& pod) {
      return !placed.contains(pod.get());
    });
    const Findings findings =
        decide_(*best.member)
            .Explain(AllRules(),
                     gang_.MayLeaveDomain(*best.member) ? index_.nodes().all()
                                                        : domain->Set(),
                     Details::kEveryReason);
    best.reasons = findings.Reasons();
    best.is_unjudged = !findings.passed().empty();
    if (std::ranges::count(best.reasons, &kRoomIsHeld, &Reason::cause) > 0 ||
        !BlameHolder(index_, findings, best))
      best.cause = "for the next, " + CountByCause(findings);
  }
  return best;
}

std::vector<DomainShare> GangPlanner::Survey() {
  const Room room(decide_, gang_);
  std::vector<DomainShare> shares;
  for (const GangDomain& domain : levels_.front()) {
    const bool has_minimum = !room.ShortOfMinimum(domain.nodes);
    GangTrial trial(decide_, gang_, if_unjudged_);
    if (room.MostIn(domain.nodes) > 0) trial.FillIn(domain.Set());
    shares.push_back({.key = domain.key,
                      .value = domain.value,
                      .taken = trial.size(),
                      .is_enough = has_minimum && trial.is_enough()});
  }
  return shares;
}

}  // namespace lodestone
