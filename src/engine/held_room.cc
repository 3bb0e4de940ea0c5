// The part of a Decision that deals with room which other pods are about to
// take.

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "engine/decision.h"
#include "engine/stand_in.h"
#include "engine/victims.h"
#include "rules/framework/evaluate.h"

namespace lodestone {

const Cause kRoomIsHeld = {"node(s) had room that is held for $0"};

namespace {

constexpr Rule kHeldRoom = {.name = "HeldRoom"};

// It goes into the condition of `pod`, so it names nothing of another
// namespace.
Symbol PurposeOf(const Pod& held, const Pod& pod) {
  const Symbol& gang = held.spec->gang.name;
  if (gang.empty())
    return Symbol(IsStandIn(held)
                      ? "the replacement of a pod that is being moved"
                      : "a nominated pod");
  return Symbol(held.ns == pod.ns ? "the gang " + gang.str()
                                  : "a gang of another namespace");
}

std::string DescribeHold(const Pod& held, const Symbol& node) {
  const std::string name = held.FullName();
  return absl::StrCat(
      "room on ", node.view(), " is held for ",
      IsStandIn(held) ? "a pod like " : "",
      name.substr(0, absl::string_view(name).find(kStandInMark)),
      held.spec->gang.name.empty() ? "" : " of the gang ",
      held.spec->gang.name.view());
}

// False if the node surely has room for them all. It spares most nodes a check.
bool MayCrowd(const NodeState& node, const Pod& pod,
              const std::vector<const Pod*>& others) {
  Resources free = node.allocatable;
  free.Add(node.used.requests, -1);
  free.Add(pod.spec->demand.requests, -1);
  for (const Pod* other : others) free.Add(other->spec->demand.requests, -1);
  return !pod.spec->ports.empty() ||
         std::ssize(node.pods) + std::ssize(others) >= node.max_pods ||
         std::min({free.cpu, free.memory, free.ephemeral_storage}) < 0 ||
         std::ranges::any_of(free.extended,
                             [](const auto& each) { return each.second < 0; });
}

}  // namespace

void Decision::BlameHolds(Rules rules, Findings& findings) {
  if (index_.held().empty()) return;
  std::vector<const Pod*> holders(index_.held().begin(), index_.held().end());
  Findings failing(findings.candidates() - findings.passed(), Details::kOmit);
  {
    const Scope scope(*this);
    std::erase_if(holders,
                  [&](const Pod* held) { return index_.IsLifted(*held); });
    // A node that is kept clear has that as its reason already.
    KeepClearOfHolds(failing);
  }
  if (holders.empty()) return;
  const Savepoint without(index_);
  for (const Pod* held : holders) index_.Lift(*held);
  const NodeSet freed = Check(rules, failing.passed()).passed();
  if (freed.empty()) return;

  SortByImportance(holders);
  absl::flat_hash_map<Symbol, const Pod*> by_node;
  for (const Pod* held : holders) by_node.try_emplace(held->node_name, held);
  // A node with no hold of its own fails by a rule that looks beyond it, or by
  // a volume.
  const auto distant =
      RulesWhere([](const Rule& rule) { return !rule.kubelet_checks; });
  const auto afar = std::ranges::find_if(holders, [&](const Pod* held) {
    return InfluenceOf(incoming_, distant, *held).hinders ||
           (held->claims && incoming_.pod().claims);
  });
  const auto holder_of = [&](NodeId node) -> const Pod& {
    return *by_node
                .try_emplace(index_.nodes()[node].name,
                             afar == holders.end() ? holders.front() : *afar)
                .first->second;
  };
  std::map<Symbol, NodeSet> by_purpose;
  for (const NodeId node : freed)
    by_purpose[PurposeOf(holder_of(node), incoming_.pod())].Insert(node);
  findings.Withdraw(freed);
  findings.Begin(kHeldRoom);
  for (const auto& [purpose, nodes] : by_purpose) {
    findings.Reject(
        nodes, {&kRoomIsHeld, purpose}, Remedy::kEviction, [&](NodeId node) {
          return DescribeHold(holder_of(node), holder_of(node).node_name);
        });
  }
}

// kube-scheduler does not, so only the own loop's pods do. A less important pod
// gets its room only if there is another node.
void Decision::LeaveRoomForPinnedPods(Findings& findings) {
  const Pod& pod = incoming_.pod();
  if (index_.pinned().empty() || !options_.Schedules(*pod.spec)) return;
  const bool is_pinned = !pod.spec->pinned_node.empty();
  for (const auto& [name, pinned] : index_.pinned()) {
    const std::optional<NodeId> node = index_.nodes().Find(name.view());
    if (!node || !findings.passed().Contains(*node) ||
        (pod.pending && pod.pending->nominated_node == name) ||
        !MayCrowd(index_.nodes()[*node], pod, pinned) || index_.OutOfTime())
      continue;
    const NodeSet here = NodeSet::Of(*node);
    const auto fits = [&](const CompiledPod& compiled) {
      return !RunFilters(compiled, AllRules(), here).passed().empty();
    };
    std::vector<const Pod*> others = pinned;
    SortByImportance(others);
    const Savepoint with(index_);
    for (const Pod* other : others) {
      const PodSpec& spec = *other->spec;
      const bool is_coming =
          !other->terminating && spec.details.gates.empty() &&
          spec.gang.name.empty() && !index_.FindAssumed(*other) &&
          (spec.scheduler_name == "default-scheduler" ||
           index_.ShowsWorkOf(spec.scheduler_name) || options_.Schedules(spec));
      // Two pinned pods must not each leave the node to the other.
      if (!is_coming || (is_pinned && spec.priority <= pod.spec->priority) ||
          !fits(options_.Compile(index_, *other, incoming_.now())))
        continue;
      index_.Assume(other->On(name));
      if (fits(incoming_)) continue;
      if (spec.priority < pod.spec->priority) {
        findings.Penalize(here, [](NodeId) { return 1; });
      } else {
        findings.Begin(kHeldRoom);
        findings.Reject(
            here, {&kRoomIsHeld, Symbol("a pod that can run on no other node")},
            Remedy::kEviction, [&](NodeId) {
              return DescribeHold(*other, other->spec->pinned_node);
            });
      }
      break;
    }
  }
}

}  // namespace lodestone
