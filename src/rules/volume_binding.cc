// The part of kube-scheduler's VolumeBinding that claims and volumes decide by
// themselves. Where a late-binding claim could be provisioned is left to it.

#include "absl/strings/str_cat.h"
#include "rules/framework/rule.h"
#include "rules/node_affinity.h"

namespace lodestone {
namespace {

void FilterByClaim(const Subject& subject, const Symbol& name,
                   Findings& findings) {
  const ObjectStore& objects = subject.index.objects();
  const auto reject_all = [&](absl::string_view message,
                              absl::string_view detail) {
    findings.Reject(findings.candidates(), message, Remedy::kNone, [&](NodeId) {
      return absl::StrCat("claim ", subject.pod.ns.view(), "/", name.view(),
                          " ", detail);
    });
  };
  const auto about_claim = [&](absl::string_view state) {
    return absl::StrCat("persistentvolumeclaim \"", name.view(), "\" ", state);
  };

  const auto* claim = objects.Find<Claim>(Kind::kPersistentVolumeClaim,
                                          subject.pod.ns, name.view());
  if (!claim) return reject_all(about_claim("not found"), "does not exist");
  if (claim->terminating)
    return reject_all(about_claim("is being deleted"), "is terminating");
  if (claim->volume.empty()) {
    const auto* storage_class = objects.Find<StorageClass>(
        Kind::kStorageClass, Symbol(), claim->storage_class);
    if (storage_class && storage_class->binds_late) return;
    return reject_all("pod has unbound immediate PersistentVolumeClaims",
                      "has no volume yet");
  }
  const auto* volume =
      objects.Find<Volume>(Kind::kPersistentVolume, Symbol(), claim->volume);
  if (!volume) {
    return reject_all(
        "node(s) unavailable due to one or more pvc(s) bound to non-existent "
        "pv(s)",
        absl::StrCat("is bound to ", claim->volume, ", which does not exist"));
  }
  if (!volume->required_nodes) return;
  findings.Reject(
      findings.candidates() - subject.nodes().Matching(*volume->required_nodes),
      "node(s) didn't match PersistentVolume's node affinity", Remedy::kNone,
      [&](NodeId node) {
        return absl::StrCat(
            "volume ", volume->name, " of claim ", name.view(), " ",
            DescribeMismatch(*volume->required_nodes, subject.node(node)));
      });
}

void Filter(const Subject& subject, Findings& findings) {
  if (!subject.pod.claims) return;
  for (const Symbol& name : *subject.pod.claims)
    FilterByClaim(subject, name, findings);
}

}  // namespace

extern const Rule kVolumeBinding = {.name = "VolumeBinding", .filter = Filter};

}  // namespace lodestone
