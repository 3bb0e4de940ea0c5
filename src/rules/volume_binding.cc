// The part of kube-scheduler's VolumeBinding that claims and volumes decide by
// themselves. Where a late-binding claim could be provisioned is left to it.

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/symbol.h"
#include "index/node_set.h"
#include "index/object_store.h"
#include "model/kind.h"
#include "model/other_objects.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"
#include "rules/node_affinity.h"

namespace lodestone {
namespace {

constexpr Cause kNoClaim = {R"(persistentvolumeclaim "$0" not found)"};
constexpr Cause kClaimDeleted = {
    R"(persistentvolumeclaim "$0" is being deleted)"};
constexpr Cause kUnbound = {"pod has unbound immediate PersistentVolumeClaims"};
constexpr Cause kNoVolume = {
    "node(s) unavailable due to one or more pvc(s) bound to non-existent "
    "pv(s)"};
constexpr Cause kOutOfReach = {
    "node(s) didn't match PersistentVolume's node affinity"};

void FilterByClaim(const CompiledPod& incoming, const Symbol& name,
                   Findings& findings) {
  const ObjectStore& objects = incoming.index().objects();
  const auto reject_all = [&](const Reason& reason, absl::string_view detail) {
    findings.Reject(findings.candidates(), reason, Remedy::kNone, [&](NodeId) {
      return absl::StrCat("claim ", incoming.pod().ns.view(), "/", name.view(),
                          " ", detail);
    });
  };

  const auto* claim = objects.Find<Claim>(Kind::kPersistentVolumeClaim,
                                          incoming.pod().ns, name.view());
  if (!claim) return reject_all({&kNoClaim, name}, "does not exist");
  if (claim->terminating)
    return reject_all({&kClaimDeleted, name}, "is terminating");
  if (claim->volume.empty()) {
    const auto* storage_class = objects.Find<StorageClass>(
        Kind::kStorageClass, Symbol(), claim->storage_class);
    if (storage_class && storage_class->binds_late) return;
    return reject_all({&kUnbound}, "has no volume yet");
  }
  const auto* volume =
      objects.Find<Volume>(Kind::kPersistentVolume, Symbol(), claim->volume);
  if (!volume) {
    return reject_all({&kNoVolume}, absl::StrCat("is bound to ", claim->volume,
                                                 ", which does not exist"));
  }
  if (!volume->required_nodes) return;
  findings.Reject(
      findings.candidates() -
          incoming.nodes().Matching(*volume->required_nodes),
      {&kOutOfReach}, Remedy::kNone, [&](NodeId node) {
        return absl::StrCat(
            "volume ", volume->name, " of claim ", name.view(), " ",
            DescribeMismatch(*volume->required_nodes, incoming.node(node)));
      });
}

bool Applies(const CompiledPod& incoming) {
  return static_cast<bool>(incoming.pod().claims);
}

void Filter(const CompiledPod& incoming, Findings& findings) {
  for (const Symbol& name : *incoming.pod().claims)
    FilterByClaim(incoming, name, findings);
}

}  // namespace

extern const Rule kVolumeBinding = {.name = "VolumeBinding",
                                    .use = Rule::Use::kNever,
                                    .applies = Applies,
                                    .filter = Filter};

}  // namespace lodestone
