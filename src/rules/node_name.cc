#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "index/node_set.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

constexpr Cause kOtherNode = {"node(s) didn't match the requested node name"};

bool Applies(const CompiledPod& incoming) {
  return !incoming.pod().node_name.empty();
}

void Filter(const CompiledPod& incoming, Findings& findings) {
  const absl::string_view wanted = incoming.pod().node_name.view();

  NodeSet others = findings.candidates();
  if (const auto node = incoming.nodes().Find(wanted)) others.Erase(*node);
  findings.Reject(std::move(others), {&kOtherNode}, Remedy::kNone, [&](NodeId) {
    return absl::StrCat("spec.nodeName is ", wanted);
  });
}

}  // namespace

extern const Rule kNodeName = {.name = "NodeName",
                               .applies = Applies,
                               .filter = Filter,
                               .picks_daemon_nodes = true,
                               .kubelet_checks = true};

}  // namespace lodestone
