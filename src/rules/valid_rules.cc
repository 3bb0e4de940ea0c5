// A pod that cannot be understood in full is placed nowhere.

#include "absl/strings/str_cat.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

void Filter(const Subject& subject, Findings& findings) {
  const std::string& invalid = subject.spec().invalid;
  if (invalid.empty()) return;
  findings.Reject(findings.candidates(),
                  absl::StrCat("pod has an invalid rule: ", invalid),
                  Remedy::kNone, [&](NodeId) { return invalid; });
}

}  // namespace

extern const Rule kValidRules = {
    .name = "ValidRules", .own = true, .filter = Filter};

}  // namespace lodestone
