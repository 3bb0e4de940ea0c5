#include "rules/keep_clear.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/own_rules.h"

namespace lodestone {

extern const Rule kCattle;
extern const Rule kMaxPerDomain;
extern const Rule kRelaxingSpread;

void KeepClear(const Subject& subject, const Pod& held, Findings& findings) {
  if (!held.spec->own_rules) return;
  const std::optional<NodeId> home =
      subject.nodes().Find(held.node_name.view());
  if (!home) return;
  const absl::Duration age =
      Subject{subject.index, subject.profile, held, subject.now}.age();

  const auto guard = [&](const Rule& rule, const Clause& clause,
                         const SelectorRef& selector, const Symbol& key) {
    if (!clause.RequiredAt(age) || !subject.Selects(selector, subject.pod)) {
      return;
    }
    const Topology& topology = subject.nodes().topology(key);
    const DomainId domain = topology.DomainOf(*home);
    if (domain == kNoDomain) return;
    NodeSet near;
    near |= topology.domains()[domain].nodes;
    findings.Begin(rule);
    findings.Reject(std::move(near),
                    "node(s) were being kept clear for a higher-priority pod",
                    Remedy::kNone, [&](NodeId) {
                      return absl::StrCat(held.FullName(), " is nominated to ",
                                          held.node_name.view(), ", and its ",
                                          clause.source, " counts this pod");
                    });
  };
  const OwnRules& rules = *held.spec->own_rules;
  for (const CountRule& limit : rules.containers) {
    if (limit.max_pods) {
      guard(kCattle, limit, limit.selector, limit.topology_key);
    }
  }
  for (const CountRule& limit : rules.max_per_domain) {
    guard(kMaxPerDomain, limit, limit.selector, limit.topology_key);
  }
  for (const SpreadRule& spread : rules.spread) {
    guard(kRelaxingSpread, spread, spread.constraint.selector,
          spread.constraint.topology_key);
  }
}

}  // namespace lodestone
