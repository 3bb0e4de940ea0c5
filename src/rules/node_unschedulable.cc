#include "rules/node_unschedulable.h"

#include "base/symbol.h"
#include "index/node_set.h"
#include "model/taint.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

constexpr Cause kCordoned = {"node(s) were unschedulable"};

void Filter(const CompiledPod& incoming, Findings& findings) {
  static const Taint& cordon =
      *new Taint{.key = Symbol("node.kubernetes.io/unschedulable")};
  if (Tolerates(incoming.spec().tolerations, cordon)) return;
  findings.Reject(incoming.nodes().unschedulable(), {&kCordoned}, Remedy::kNone,
                  [](NodeId) { return "the node is cordoned"; });
}

}  // namespace

const Rule kNodeUnschedulable = {.name = "NodeUnschedulable", .filter = Filter};

}  // namespace lodestone
