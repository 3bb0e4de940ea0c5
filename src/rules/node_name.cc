#include "absl/strings/str_cat.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

void Filter(const Subject& subject, Findings& findings) {
  const absl::string_view wanted = subject.pod.node_name.view();
  if (wanted.empty()) return;
  NodeSet others = findings.candidates();
  if (const auto node = subject.nodes().Find(wanted)) others.Erase(*node);
  findings.Reject(
      std::move(others), "node(s) didn't match the requested node name",
      Remedy::kNone,
      [&](NodeId) { return absl::StrCat("spec.nodeName is ", wanted); });
}

}  // namespace

extern const Rule kNodeName = {.name = "NodeName", .filter = Filter};

}  // namespace lodestone
