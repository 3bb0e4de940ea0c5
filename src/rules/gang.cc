// Keeps a member in the domain where the rest of its gang is. That a gang is
// placed whole is the planner's work.

#include "absl/strings/str_cat.h"
#include "rules/framework/clauses.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

constexpr Cause kNeedsOwnLoop = {
    .message =
        "pod is in a gang, which only Lodestone's own loop can place (the "
        "chart's mode: standalone)",
    .of_whole_pod = true};
constexpr Cause kMissingLabel = {
    "node(s) didn't have the gang's topology key $0"};
constexpr Cause kOtherDomain = {
    "node(s) weren't in the same $0 as the rest of the gang"};

// Other schedulers' gangs are ignored where Lodestone does not keep them.
bool Applies(const CompiledPod& incoming) {
  const GangRef& gang = incoming.spec().gang;
  return incoming.in_gang() || (!gang.name.empty() && gang.is_in_annotation());
}

void Require(const CompiledPod& incoming, const Symbol& key,
             const NodeTally& members, Findings& findings) {
  const Topology& topology = incoming.nodes().topology(key);
  findings.Reject(findings.candidates() - topology.nodes(),
                  {&kMissingLabel, key}, Remedy::kNone, [&](NodeId) {
                    return absl::StrCat("the node has no label ", key.view());
                  });
  const NodeSet near = topology.Around(members);
  if (near.empty()) return;
  findings.Reject(
      topology.nodes() - near, {&kOtherDomain, key}, Remedy::kNone,
      [&](NodeId) {
        return absl::StrCat(
            "the gang ", incoming.spec().gang.name.view(), " is in ",
            key.view(), "=",
            topology.domains()[topology.DomainOf(*near.begin())].value.view());
      });
}

void Filter(const CompiledPod& incoming, Findings& findings) {
  const GangRef& gang = incoming.spec().gang;
  if (!incoming.in_gang()) {
    return findings.Reject(findings.candidates(), {&kNeedsOwnLoop},
                           Remedy::kNone, [&](NodeId) {
                             return absl::StrCat(
                                 "an extender is asked about one pod at a "
                                 "time, and cannot keep the gang ",
                                 gang.name.view(), " whole");
                           });
  }
  const GangTable::Members& members =
      incoming.index().gangs().Of(incoming.pod());
  if (!gang.required_key.empty())
    Require(incoming, gang.required_key, members.NodesOf(gang.pod_set()),
            findings);
  if (gang.preferred_key.empty()) return;
  const NodeSet near =
      incoming.nodes().topology(gang.preferred_key).Around(members.keyed);
  if (!near.empty())
    findings.Penalize(findings.candidates() - near,
                      [](NodeId) { return kClauseCost; });
}

Influence InfluenceOf(const CompiledPod& incoming, const Pod& other) {
  return {.hinders = incoming.pod().gang() == other.gang()};
}

}  // namespace

extern const Rule kGang = {.name = "Gang",
                           .use = Rule::Use::kAlways,
                           .applies = Applies,
                           .filter = Filter,
                           .influence = InfluenceOf};

}  // namespace lodestone
