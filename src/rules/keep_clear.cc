#include "rules/keep_clear.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/symbol.h"
#include "index/node_set.h"
#include "model/own_rules.h"
#include "model/pod_selector.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {

extern const Rule kCattle;
extern const Rule kMaxPerDomain;
extern const Rule kRelaxingSpread;

constexpr Cause kKeptClear = {
    "node(s) were being kept clear for a higher-priority pod"};

void KeepClear(const CompiledPod& incoming, const Pod& held,
               Findings& findings) {
  if (!held.spec->own_rules) return;
  const std::optional<NodeId> home =
      incoming.nodes().Find(held.node_name.view());
  if (!home) return;
  const absl::Duration age = held.AgeAt(incoming.now());

  const auto guard = [&](const Rule& rule, const Clause& clause,
                         const SelectorRef& selector, const Symbol& key) {
    if (!clause.RequiredAt(age) ||
        !incoming.Selects(selector, incoming.pod())) {
      return;
    }
    findings.Begin(rule);
    findings.Reject(incoming.nodes().topology(key).Around(*home), {&kKeptClear},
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
