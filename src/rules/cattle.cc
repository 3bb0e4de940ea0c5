// Rancher Cattle's rules: host_label, container_label, container, require_any.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "rules/framework/clauses.h"

namespace lodestone {
namespace {

void FilterByHostLabel(const Subject& subject, const HostLabelRule& rule,
                       Findings& findings) {
  NodeSet failing;
  for (const NodeId id : findings.candidates()) {
    const Node& node = subject.node(id);
    const bool has = rule.label.Matches(node.labels) ||
                     rule.label.Matches(node.implied_labels);
    if (has == rule.negated) failing.Insert(id);
  }
  Enforce(
      subject, rule,
      {std::move(failing), "node(s) didn't match Cattle host label rules"},
      [&](NodeId) {
        return rule.negated ? "the node has that label"
                            : "the node lacks that label";
      },
      findings);
}

void FilterByRequireAny(const Subject& subject, Findings& findings) {
  if (subject.nodes().exclusive().empty() || subject.spec().tied_to_node)
    return;
  NodeSet closed = findings.candidates() & subject.nodes().exclusive();
  for (const NodeId node : closed) {
    if (std::ranges::any_of(subject.node(node).required_labels,
                            [&](const CattleLabel& label) {
                              return HasCattleLabel(subject.pod, label);
                            })) {
      closed.Erase(node);
    }
  }
  findings.Reject(
      std::move(closed), "node(s) require a label that the pod doesn't have",
      Remedy::kNone, [&](NodeId node) {
        return absl::StrCat("the node has io.rancher.scheduler.require_any: ",
                            subject.node(node).require_any.view());
      });
}

void Filter(const Subject& subject, Findings& findings) {
  const OwnRules& rules = OwnRulesOf(subject);
  for (const HostLabelRule& rule : rules.host_labels)
    FilterByHostLabel(subject, rule, findings);
  FilterByRequireAny(subject, findings);
  EnforceCounts(subject, rules.containers,
                "node(s) didn't match Cattle container rules", findings);
}

Bearing BearingOf(const Subject& subject, const Pod& other) {
  return BearingOfCounts(subject, OwnRulesOf(subject).containers, other);
}

}  // namespace

extern const Rule kCattle = {
    .name = "Cattle", .own = true, .filter = Filter, .bearing = BearingOf};

}  // namespace lodestone
