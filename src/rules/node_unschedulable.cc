#include "rules/framework/rule.h"

namespace lodestone {
namespace {

void Filter(const Subject& subject, Findings& findings) {
  static const Taint& cordon =
      *new Taint{.key = Symbol("node.kubernetes.io/unschedulable")};
  if (Tolerates(subject.spec().tolerations, cordon)) return;
  findings.Reject(subject.nodes().unschedulable(), "node(s) were unschedulable",
                  Remedy::kNone, [](NodeId) { return "the node is cordoned"; });
}

}  // namespace

extern const Rule kNodeUnschedulable = {.name = "NodeUnschedulable",
                                        .filter = Filter};

}  // namespace lodestone
