
#include "rules/framework/first_reasons.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace lodestone {

std::string FirstReason::Message() const {
  return absl::StrJoin(reasons, ", ",
                       [](std::string* out, const Reason& reason) {
                         out->append(reason.Message());
                       });
}

std::vector<FirstReason> FirstReasons(const Findings& findings) {
  std::vector<FirstReason> groups;
  NodeSet explained;
  for (const auto& [rule, step, reason, remedy, nodes] :
       findings.rejections()) {
    for (size_t i = 0, end = groups.size();
         rule->reports_every_reason && i < end; ++i) {
      if (groups[i].rule != rule ||
          std::ranges::count(groups[i].reasons, reason) > 0)
        continue;
      FirstReason both{rule, groups[i].reasons, remedy,
                       groups[i].nodes & nodes};
      if (both.nodes.empty()) continue;
      groups[i].nodes -= both.nodes;
      both.reasons.push_back(reason);
      groups.push_back(std::move(both));
    }
    groups.push_back({rule, {reason}, remedy, nodes - explained});
    explained |= nodes;
  }
  std::erase_if(groups,
                [](const FirstReason& group) { return group.nodes.empty(); });
  return groups;
}

std::string CountByCause(const Findings& findings) {
  std::map<std::string, size_t> counts;
  for (const FirstReason& reason : FirstReasons(findings)) {
    counts[reason.Message()] += reason.nodes.size();
  }
  return absl::StrJoin(counts, ", ", [](std::string* out, const auto& entry) {
    absl::StrAppend(out, entry.second, " ", entry.first);
  });
}

}  // namespace lodestone
