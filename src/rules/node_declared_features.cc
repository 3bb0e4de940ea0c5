// Whether a node's kubelet has the features that the pod's spec needs.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/symbol.h"
#include "index/node_set.h"
#include "model/features.h"
#include "model/node.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

constexpr Cause kLacksFeature = {
    "node(s) didn't match Pod's required features"};
constexpr Cause kFeaturesUnknown = {
    .message = "whether a new node declares the feature $0",
    .check = "node-features"};

bool Applies(const CompiledPod& incoming) {
  return !incoming.spec().node_features.empty() &&
         incoming.features().Has(Gate::kNodeDeclaredFeatures);
}

void Filter(const CompiledPod& incoming, Findings& findings) {
  for (const Symbol& feature : incoming.spec().node_features) {
    NodeSet lacking;
    NodeSet unknown;
    for (const NodeId id : findings.candidates()) {
      const Node& node = incoming.node(id);
      if (!node.declared_features) {
        (node.imagined ? unknown : lacking).Insert(id);
      } else if (std::ranges::count(*node.declared_features, feature) == 0) {
        lacking.Insert(id);
      }
    }
    findings.LeaveUnjudged(std::move(unknown), {&kFeaturesUnknown, feature});
    findings.Reject(
        std::move(lacking), {&kLacksFeature}, Remedy::kNone, [&](NodeId) {
          return absl::StrCat("the kubelet does not declare ", feature.view());
        });
  }
}

}  // namespace

extern const Rule kNodeDeclaredFeatures = {.name = "NodeDeclaredFeatures",
                                           .applies = Applies,
                                           .filter = Filter,
                                           .kubelet_checks = true};

}  // namespace lodestone
