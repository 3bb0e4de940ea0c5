// Rancher Cattle's rules: host_label, container_label, container, require_any.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "index/node_set.h"
#include "model/cattle_label.h"
#include "model/node.h"
#include "model/own_rules.h"
#include "model/pod.h"
#include "model/pod_selector.h"
#include "rules/framework/clauses.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/counted.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

constexpr Cause kHostLabel = {"node(s) didn't match Cattle host label rules",
                              "the node doesn't match Cattle host label rules"};
constexpr Cause kRequireAny = {
    "node(s) require a label that the pod doesn't have",
    "the node requires a label that the pod doesn't have"};
constexpr Cause kContainer = {"node(s) didn't match Cattle container rules",
                              "the node doesn't match Cattle container rules"};

void FilterByHostLabel(const CompiledPod& incoming, const HostLabelRule& rule,
                       Findings& findings) {
  NodeSet failing;
  for (const NodeId id : findings.candidates()) {
    const Node& node = incoming.node(id);
    const bool has = rule.label.Matches(node.labels) ||
                     rule.label.Matches(node.implied_labels);
    if (has == rule.negated) failing.Insert(id);
  }
  Enforce(
      incoming, rule, {std::move(failing), &kHostLabel},
      [&](NodeId) {
        return rule.negated ? "the node has that label"
                            : "the node lacks that label";
      },
      findings);
}

void FilterByRequireAny(const CompiledPod& incoming, Findings& findings) {
  if (incoming.spec().tied_to_node) return;
  NodeSet closed = findings.candidates() & incoming.nodes().exclusive();
  for (const NodeId node : closed) {
    if (std::ranges::any_of(incoming.node(node).required_labels,
                            [&](const CattleLabel& label) {
                              return HasCattleLabel(incoming.pod(), label);
                            })) {
      closed.Erase(node);
    }
  }
  findings.Reject(
      std::move(closed), {&kRequireAny}, Remedy::kNone, [&](NodeId node) {
        return absl::StrCat("the node has io.rancher.scheduler.require_any: ",
                            incoming.node(node).require_any.view());
      });
}

bool Applies(const CompiledPod& incoming) {
  return HasOwnRules(incoming) || !incoming.nodes().exclusive().empty();
}

void Filter(const CompiledPod& incoming, Findings& findings) {
  for (const HostLabelRule& rule :
       ClausesOf<HostLabelRule>(incoming.spec(), kCattleList))
    FilterByHostLabel(incoming, rule, findings);
  FilterByRequireAny(incoming, findings);
  EnforceCounts(incoming, kCattleList, kContainer, findings);
}

void Counts(const PodSpec& spec, CountedVisitor visit) {
  for (const CountRule& rule : ClausesOf<CountRule>(spec, kCattleList))
    visit(Counted::Of(rule));
}

}  // namespace

extern const Rule kCattle = {.name = "Cattle",
                             .use = Rule::Use::kAlways,
                             .applies = Applies,
                             .filter = Filter,
                             .counts = Counts};

}  // namespace lodestone
