#include "rules/framework/profile.h"

#include <algorithm>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "model/labels.h"
#include "model/resources.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

bool IsSelectable(const Rule& rule) {
  return rule.filter && rule.use == Rule::Use::kOptional;
}

bool IsScore(const Rule& rule) { return rule.score != nullptr; }

absl::StatusOr<const Rule*> FindRule(absl::string_view name,
                                     absl::string_view role,
                                     bool (*has_role)(const Rule&)) {
  std::vector<absl::string_view> known;
  for (const Rule* rule : AllRules()) {
    if (!has_role(*rule)) continue;
    if (rule->name == name) return rule;
    known.push_back(rule->name);
  }
  return Invalid("unknown ", role, " ", Quoted(name), "; choose from ",
                 absl::StrJoin(known, ", "));
}

}  // namespace

Profile Profile::Default() {
  Profile profile{
      .fit_resources = {{CpuName(), 1}, {MemoryName(), 1}},
      .balanced_resources = {CpuName(), MemoryName()},
      .default_constraints = {
          {.topology_key = HostnameKey(), .max_skew = 3, .required = false},
          {.topology_key = ZoneKey(), .max_skew = 5, .required = false}}};
  for (const Rule* rule : AllRules()) {
    if (rule->use == Rule::Use::kAlways || IsSelectable(*rule))
      profile.filters.push_back(rule);
    if (IsScore(*rule)) profile.scores.push_back({rule, rule->default_weight});
  }
  return profile;
}

absl::Status Profile::SelectFilters(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    RETURN_IF_ERROR(FindRule(name, "filter", IsSelectable).status());
  }
  filters.clear();
  for (const Rule* rule : AllRules()) {
    if (rule->use == Rule::Use::kAlways ||
        std::find(names.begin(), names.end(), rule->name) != names.end()) {
      filters.push_back(rule);
    }
  }
  return absl::OkStatus();
}

absl::Status Profile::SetWeight(absl::string_view name, int64_t weight) {
  ASSIGN_OR_RETURN(const Rule* rule, FindRule(name, "score", IsScore));
  const auto known = std::ranges::find(scores, rule, &WeightedRule::rule);
  (known == scores.end() ? scores.emplace_back() : *known) = {rule, weight};
  std::erase_if(scores,
                [](const WeightedRule& score) { return score.weight == 0; });
  return absl::OkStatus();
}

void Profile::SetStrategy(Strategy next) {
  const bool packs = next == Strategy::kLeastFragmented;
  if ((std::exchange(strategy, next) == Strategy::kLeastFragmented) == packs)
    return;
  fit_resources =
      packs ? std::vector<WeightedResource>() : Default().fit_resources;
  for (const Rule* rule : RulesWhere(&Rule::yields_to_packing))
    SetWeight(rule->name, packs ? 0 : rule->default_weight).IgnoreError();
}

}  // namespace lodestone
