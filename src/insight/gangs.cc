#include "insight/gangs.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "engine/gangs/planner.h"
#include "engine/stand_in.h"
#include "workloads/caveats.h"

namespace lodestone {
namespace {

bool HasNode(const Index& index, const Pod& pod) {
  const Pod* known = index.FindPod(pod.ns, pod.name);
  const Pod* assumed = index.FindAssumed(pod);
  return (known && !known->pending) ||
         (assumed && !index.held().contains(assumed));
}

// `pod` comes first, so that it is not the one to be left out.
std::vector<PodPtr> WaitingWith(const View& view, const Index& index,
                                const Pod& pod) {
  std::vector<PodPtr> waiting;
  for (const Pod* other : index.gangs().Of(pod).pending) {
    if (other->name != pod.name && !other->terminating &&
        other->spec->details.gates.empty() && !HasNode(index, *other) &&
        view.options().KeepsGangOf(*other->spec))
      waiting.push_back(std::make_shared<Pod>(*other));
  }
  std::ranges::sort(waiting, {}, [](const PodPtr& each) {
    return std::tie(each->created, each->name);
  });
  waiting.insert(waiting.begin(), std::make_shared<Pod>(pod));
  return waiting;
}

// As the loop has them. One gang at a time holds room, and one that outranks it
// may take that over.
PlanOptions OptionsFor(const Index& index, const Pod& pod) {
  PlanOptions options{.if_unjudged = IfUnjudged::kPass, .may_gather = true};
  for (const Pod* held : index.held()) {
    const Pod* member = index.FindPod(held->ns, held->name);
    if (!member || held->spec->gang.name.empty() ||
        held->gang() == pod.gang() || !Nomination::Of(*member).node.empty())
      continue;
    options.may_gather = RankOfGang(index, pod) < RankOfGang(index, *held);
    if (options.may_gather) options.outranked = held->On(held->node_name);
    break;
  }
  return options;
}

// Such as " in rack r2", if all the members share a domain of a key that they
// name.
std::string WhereIs(const NodeTable& nodes, const Gang& gang,
                    const Placement& plan) {
  for (const Symbol& key :
       {gang.preferred_key, gang.affinity_key, gang.required_key()}) {
    const auto value_on = [&](const Plan::Assignment& each) {
      const Symbol* value =
          nodes[nodes.Find(each.node.view()).value()].node->labels.Find(key);
      return value ? *value : Symbol();
    };
    const Symbol value = value_on(plan.assignments.front());
    if (!value.empty() &&
        std::ranges::count(plan.assignments, value, value_on) ==
            std::ssize(plan.assignments))
      return absl::StrCat(" in ", key.view(), " ", value.view());
  }
  return "";
}

void Describe(View& view, const Gang& gang, const Placement& plan,
              v1::ExplainResponse::Gang& to) {
  to.set_name(gang.first().spec->gang.name.str());
  to.set_needed(gang.needed);
  for (const DomainShare& share :
       GangPlanner(view.decider(), gang, IfUnjudged::kPass).Survey()) {
    to.set_topology_key(share.key.str());
    v1::ExplainResponse::Gang::Domain& domain = *to.add_domains();
    domain.set_value(share.value.str());
    domain.set_taken(share.taken);
    domain.set_enough(share.is_enough);
  }
  for (const auto& [member, node, victims] : plan.assignments) {
    v1::SimulateResponse::Placement& placement = *to.add_placements();
    placement.set_pod(member->FullName());
    placement.set_node_name(node.str());
    for (const PodPtr& victim : victims)
      placement.add_victims(victim->FullName());
  }
}

}  // namespace

void JoinGang(View& view, const Pod& pod) {
  if (!view.options().KeepsGangOf(*pod.spec) || !pod.node_name.empty()) return;
  auto member = std::make_shared<Pod>(pod);
  if (!member->pending) member->pending = std::make_shared<PendingStatus>();
  view.index().Upsert(std::move(member));
}

void GatherRoom(View& view, const Pod& pod) {
  Index& index = view.index();
  if (!view.options().Schedules(*pod.spec) ||
      !WaitsWithGang(index, view.options(), pod))
    return;
  const PlanOptions options = OptionsFor(index, pod);
  if (!options.may_gather) return;
  const Plan plan = PlanGang(
      view.decider(), Gang::Of(index, WaitingWith(view, index, pod)), options);
  ReleaseRoom(view, pod);
  if (plan.action != Plan::Action::kGather) return;
  if (options.outranked) ReleaseRoom(view, *options.outranked);
  for (const auto& [member, node, victims] : plan.assignments) {
    if (!IsStandIn(*member))
      index.Assume(member->On(node), Index::Standing::kHeld);
  }
}

void ReleaseRoom(View& view, const Pod& pod) {
  if (!WaitsWithGang(view.index(), view.options(), pod)) return;
  const auto& held = view.index().gangs().Of(pod).held;
  for (const Pod* member : std::vector(held.begin(), held.end()))
    view.index().Forget(*member);
}

std::optional<GangVerdict> JudgeGang(View& view, const Pod& pod,
                                     Fallback fallback,
                                     v1::ExplainResponse* response) {
  Index& index = view.index();
  if (!WaitsWithGang(index, view.options(), pod) || !pod.node_name.empty() ||
      HasNode(index, pod))
    return std::nullopt;
  const Gang gang = Gang::Of(index, WaitingWith(view, index, pod));
  if (gang.obstacle != Gang::Obstacle::kNone)
    return GangVerdict{
        .text = AsSentence(gang.why),
        .judged = gang.obstacle != Gang::Obstacle::kNotJudged,
        .is_incomplete = gang.obstacle != Gang::Obstacle::kNotJudged};
  std::optional<GangShortfall> shortfall;
  PlanOptions options = OptionsFor(index, pod);
  options.may_evict = fallback != Fallback::kNone;
  options.may_gather = false;
  Placement placement = Foresee(view, pod, [&] {
    Plan plan = PlanGang(view.decider(), gang, options);
    shortfall = plan.shortfall;
    return plan;
  });
  if (response) Describe(view, gang, placement, *response->mutable_gang());
  if (placement.assignments.empty())
    return GangVerdict{
        .text = AsSentence(shortfall.value().ToString(/*discreet=*/false))};
  const std::string fits =
      absl::StrCat("The gang ", pod.spec->gang.name.view(), " fits",
                   WhereIs(index.nodes(), gang, placement));
  if (placement.node.empty())
    return GangVerdict{.text = fits + ", but without this pod."};
  return GangVerdict{std::move(placement), fits + "."};
}

}  // namespace lodestone
