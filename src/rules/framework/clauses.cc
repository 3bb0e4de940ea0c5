#include "rules/framework/clauses.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "rules/framework/neighbours.h"

namespace lodestone {
namespace {

void EnforceCount(const Subject& subject, const CountRule& rule,
                  absl::string_view message, Findings& findings) {
  const Neighbours neighbours(subject, {{rule.selector}}, rule.topology_key);
  const DomainTally& tally = neighbours.tally();
  const bool is_one =
      rule.counts_self && subject.Selects(rule.selector, subject.pod);
  if (!rule.max_pods) {
    const bool first_of_group = is_one && tally.occupied().empty();
    Enforce(
        subject, rule,
        {findings.candidates() -
             (first_of_group ? neighbours.labelled() : neighbours.Near()),
         message},
        [&](NodeId node) {
          return neighbours.DescribeAbsence(node, rule.selector->ToString());
        },
        findings);
    return;
  }
  const int64_t limit = *rule.max_pods - (is_one ? 1 : 0);
  Enforce(
      subject, rule, {tally.NodesAbove(limit), message, Remedy::kEviction},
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

const OwnRules& OwnRulesOf(const Subject& subject) {
  static const OwnRules& none = *new OwnRules;
  return subject.spec().own_rules ? *subject.spec().own_rules : none;
}

void Enforce(const Subject& subject, const Clause& clause, Breach breach,
             Findings::Detail detail, Findings& findings,
             absl::FunctionRef<int64_t(NodeId)> degree) {
  if (clause.RequiredAt(subject.age())) {
    findings.Reject(std::move(breach.nodes), breach.message, breach.remedy,
                    [&](NodeId node) {
                      return absl::StrCat(clause.source, ": ", detail(node));
                    });
  } else {
    findings.Penalize(breach.nodes,
                      [&](NodeId node) { return kClauseCost * degree(node); });
  }
}

void EnforceCounts(const Subject& subject, const std::vector<CountRule>& rules,
                   absl::string_view message, Findings& findings) {
  for (const CountRule& rule : rules)
    EnforceCount(subject, rule, message, findings);
}

Bearing BearingOfCounts(const Subject& subject,
                        const std::vector<CountRule>& rules, const Pod& other) {
  Bearing bearing;
  for (const CountRule& rule : rules) {
    if (rule.RequiredAt(subject.age()) &&
        subject.Selects(rule.selector, other)) {
      bearing |= {.helps = !rule.max_pods,
                  .hinders = rule.max_pods || rule.counts_self};
    }
  }
  return bearing;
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
  if (!spec.own_rules) return false;
  const OwnRules& rules = *spec.own_rules;
  return !rules.containers.empty() || !rules.max_per_domain.empty() ||
         !rules.affinity.empty() || !rules.spread.empty() ||
         HasStrictPreferences(spec);
}

}  // namespace lodestone
