#include "rules/framework/clauses.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "index/topology.h"
#include "rules/framework/counted.h"
#include "rules/framework/neighbours.h"

namespace lodestone {
namespace {

void EnforcePresence(const CompiledPod& incoming, const CountRule& rule,
                     bool is_one, const Cause& cause, Findings& findings) {
  const Neighbours neighbours(incoming.index(), {{rule.selector}},
                              rule.topology_key);
  const NodeSet near = neighbours.Near();
  const bool first_of_group = is_one && near.empty();
  Enforce(
      incoming, rule,
      {findings.candidates() - (first_of_group ? neighbours.labelled() : near),
       &cause},
      [&](NodeId node) {
        return neighbours.DescribeAbsence(node, rule.selector->ToString());
      },
      findings);
}

void EnforceLimit(const CompiledPod& incoming, const CountRule& rule,
                  int64_t limit, const Cause& cause, Findings& findings) {
  const Neighbours neighbours(incoming.index(), {{rule.selector}},
                              rule.topology_key, &findings.candidates());
  const DomainTally tally = neighbours.ByDomain();
  Enforce(
      incoming, rule, {tally.NodesAbove(limit), &cause, Remedy::kEviction},
      [&](NodeId node) {
        std::string text =
            neighbours.DescribePresence(node, rule.selector->ToString());
        if (rule.counts_self) {
          absl::StrAppend(&text, ", which has ", tally.CountAround(node),
                          " of at most ", *rule.max_pods);
        }
        return text;
      },
      findings,
      // To Cattle, one matching pod is as bad as five.
      [&](NodeId node) {
        return rule.counts_self ? tally.CountAround(node) - limit : 1;
      });
}

}  // namespace

void Enforce(const CompiledPod& incoming, const Clause& clause, Breach breach,
             Findings::Detail detail, Findings& findings,
             absl::FunctionRef<int64_t(NodeId)> degree) {
  if (incoming.Requires(clause)) {
    findings.Reject(std::move(breach.nodes), {breach.cause}, breach.remedy,
                    [&](NodeId node) {
                      return absl::StrCat(clause.source, ": ", detail(node));
                    });
  } else {
    findings.Penalize(breach.nodes,
                      [&](NodeId node) { return kClauseCost * degree(node); });
  }
}

void EnforceCounts(const CompiledPod& incoming, absl::string_view list,
                   const Cause& cause, Findings& findings) {
  for (const CountRule& rule : ClausesOf<CountRule>(incoming.spec(), list)) {
    const bool is_one =
        rule.counts_self && incoming.Selects(rule.selector, incoming.pod());
    if (rule.max_pods) {
      EnforceLimit(incoming, rule, *rule.max_pods - (is_one ? 1 : 0), cause,
                   findings);
    } else {
      EnforcePresence(incoming, rule, is_one, cause, findings);
    }
  }
}

bool HasStrictPreferences(const PodSpec& spec) {
  if (!spec.own_rules) return false;
  bool found = spec.own_rules->strict_preferences;
  spec.own_rules->ForEachClause([&](const Clause& clause) {
    found |= clause.relax_after != absl::InfiniteDuration();
  });
  return found;
}

bool NeedsChoosing(const PodSpec& spec) {
  bool needs = HasStrictPreferences(spec);
  ForEachCounted(spec, [&](const Counted& counted) {
    needs |= counted.clause != nullptr;
  });
  return needs;
}

}  // namespace lodestone
