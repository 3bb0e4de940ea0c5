#include "extender/reasons.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "rules/framework/rule.h"

namespace lodestone {

std::vector<FirstReason> FirstReasons(const Findings& findings) {
  std::vector<FirstReason> reasons;
  NodeSet explained;
  for (const Findings::Rejection& rejection : findings.rejections()) {
    // This rule alone reports all that is short, not just the first thing.
    const bool adds_up = rejection.rule->name == "NodeResourcesFit";
    for (size_t i = 0, end = reasons.size(); adds_up && i < end; ++i) {
      if (reasons[i].rule != rejection.rule ||
          absl::StrContains(reasons[i].message, rejection.message)) {
        continue;
      }
      NodeSet both = reasons[i].nodes & rejection.nodes;
      if (both.empty()) continue;
      reasons[i].nodes -= both;
      reasons.push_back(
          {rejection.rule,
           absl::StrCat(reasons[i].message, ", ", rejection.message),
           rejection.remedy, std::move(both)});
    }
    reasons.push_back({rejection.rule, rejection.message, rejection.remedy,
                       rejection.nodes - explained});
    explained |= rejection.nodes;
  }
  std::erase_if(reasons,
                [](const FirstReason& reason) { return reason.nodes.empty(); });
  return reasons;
}

}  // namespace lodestone
