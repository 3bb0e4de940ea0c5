// A pod that cannot be understood in full is placed nowhere.

#include <string>

#include "base/symbol.h"
#include "index/node_set.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

constexpr Cause kInvalidRule = {.message = "pod has an invalid rule: $0",
                                .of_whole_pod = true};

bool Applies(const CompiledPod& incoming) {
  return !incoming.spec().invalid.empty();
}

void Filter(const CompiledPod& incoming, Findings& findings) {
  const std::string& invalid = incoming.spec().invalid;

  findings.Reject(findings.candidates(), {&kInvalidRule, Symbol(invalid)},
                  Remedy::kNone, [&](NodeId) { return invalid; });
}

}  // namespace

extern const Rule kValidRules = {.name = "ValidRules",
                                 .use = Rule::Use::kAlways,
                                 .applies = Applies,
                                 .filter = Filter};

}  // namespace lodestone
