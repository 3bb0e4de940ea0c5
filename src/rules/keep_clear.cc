#include "rules/keep_clear.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "index/node_set.h"
#include "rules/framework/counted.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {

constexpr Cause kKeptClear = {
    "node(s) were being kept clear for a higher-priority pod"};

void KeepClear(const CompiledPod& incoming, const Pod& held,
               Findings& findings) {
  if (!held.spec->own_rules || held.spec->own_rules->clauses.empty()) return;
  const std::optional<NodeId> home =
      incoming.nodes().Find(held.node_name.view());
  if (!home) return;
  const absl::Duration age = held.AgeAt(incoming.now());

  for (const Rule* rule : AllRules()) {
    if (!rule->counts) continue;
    rule->counts(*held.spec, [&](const Counted& counted) {
      if (!counted.clause || counted.aim == Counted::Aim::kEnough ||
          !counted.RequiredAt(age) ||
          !incoming.Selects(counted.selector, incoming.pod()))
        return;
      findings.Begin(*rule);
      findings.Reject(
          incoming.nodes().topology(counted.topology_key).Around(*home),
          {&kKeptClear}, Remedy::kNone, [&](NodeId) {
            return absl::StrCat(held.FullName(), " is nominated to ",
                                held.node_name.view(), ", and its ",
                                counted.clause->source, " counts this pod");
          });
    });
  }
}

}  // namespace lodestone
