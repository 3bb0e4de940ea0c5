// Compares a version that the node reports, or has as a label, with a bound.

#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/symbol.h"
#include "index/node_set.h"
#include "model/node.h"
#include "model/own_rules.h"
#include "model/version.h"
#include "rules/framework/clauses.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

constexpr absl::string_view kList = "nodeVersions";
constexpr Cause kWrongVersion = {"node(s) didn't have a required version",
                                 "the node doesn't have a required version"};

// Empty if the node has none.
const Symbol& VersionOf(const Node& node, const VersionRule& rule) {
  static const Symbol& none = *new Symbol;
  switch (rule.field) {
    case VersionRule::Field::kKubelet:
      return node.kubelet_version;
    case VersionRule::Field::kKernel:
      return node.kernel_version;
    case VersionRule::Field::kRuntime:
      return node.runtime_version;
    case VersionRule::Field::kLabel:
      break;
  }
  const Symbol* value = node.labels.Find(rule.key);
  return value ? *value : none;
}

bool Passes(const Symbol& text, const VersionRule& rule) {
  const std::optional<Version> version = ParseVersion(text.view());
  if (!version) return false;
  const std::strong_ordering order = CompareVersions(*version, rule.bound);
  return std::is_lt(order)   ? rule.older
         : std::is_gt(order) ? rule.newer
                             : rule.equal;
}

void Filter(const CompiledPod& incoming, Findings& findings) {
  for (const VersionRule& rule :
       ClausesOf<VersionRule>(incoming.spec(), kList)) {
    absl::flat_hash_map<Symbol, bool> verdicts;  // A cluster has few versions.
    NodeSet failing;
    for (const NodeId node : findings.candidates()) {
      const auto [verdict, is_new] =
          verdicts.try_emplace(VersionOf(incoming.node(node), rule));
      if (is_new) verdict->second = Passes(verdict->first, rule);
      if (!verdict->second) failing.Insert(node);
    }
    Enforce(
        incoming, rule, {std::move(failing), &kWrongVersion},
        [&](NodeId node) {
          const Symbol& text = VersionOf(incoming.node(node), rule);
          return text.empty()
                     ? absl::StrCat("the node has no ", rule.key.view())
                     : absl::StrCat(rule.key.view(), " is ", text.view());
        },
        findings);
  }
}

}  // namespace

extern const Rule kNodeVersion = {.name = "NodeVersion",
                                  .use = Rule::Use::kAlways,
                                  .applies = HasOwnRules,
                                  .filter = Filter};

}  // namespace lodestone
