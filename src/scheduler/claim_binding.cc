#include "scheduler/claim_binding.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "codec/json_writer.h"
#include "kube/convert_parts.h"
#include "rules/framework/claims.h"
#include "rules/framework/first_reasons.h"

namespace lodestone {
namespace {

// Leaves the metadata open.
JsonWriter PatchOf(const std::string& version) {
  JsonWriter json;
  json.BeginObject()
      .Key("metadata")
      .BeginObject()
      .Member("resourceVersion", version);
  return json;
}

ClaimWrite GiveVolume(const Volume& volume, const Claim& claim) {
  JsonWriter json = PatchOf(volume.resource_version);
  json.Key("annotations")
      .BeginObject()
      .Member("pv.kubernetes.io/bound-by-controller", "yes")
      .EndObject()
      .EndObject();
  json.Key("spec")
      .BeginObject()
      .Key("claimRef")
      .BeginObject()
      .Member("apiVersion", "v1")
      .Member("kind", "PersistentVolumeClaim");
  json.Member("namespace", claim.ns.view())
      .Member("name", claim.name)
      .Member("uid", claim.uid)
      .Member("resourceVersion", claim.resource_version);
  return {std::make_shared<Volume>(volume),
          json.EndObject().EndObject().EndObject().Take()};
}

ClaimWrite SelectNode(Claim claim, const Symbol& node) {
  JsonWriter json = PatchOf(claim.resource_version);
  json.Key("annotations")
      .BeginObject()
      .Member(kSelectedNodeAnnotation, node.view());
  claim.selected_node = node;
  return {std::make_shared<Claim>(std::move(claim)),
          json.EndObject().EndObject().EndObject().Take()};
}

}  // namespace

std::vector<ClaimWrite> VolumeWritesFor(const CompiledPod& incoming,
                                        NodeId node,
                                        const std::vector<ObjectPtr>& taken) {
  const ObjectStore& objects = incoming.objects();
  std::vector<ClaimWrite> writes;
  for (const ObjectPtr& object : taken) {
    if (object->kind != Kind::kPersistentVolume) continue;
    const auto& volume = static_cast<const Volume&>(*object);
    const Claim& claim =
        *FindClaim(objects, incoming.pod().ns, volume.claim_ref.value().name);
    if (volume.imagined) {
      if (claim.selected_node.empty())
        writes.push_back(SelectNode(claim, incoming.nodes()[node].name));
    } else if (const auto& given = objects
                                       .Find<Volume>(Kind::kPersistentVolume,
                                                     Symbol(), volume.name)
                                       ->claim_ref;
               !given || given->uid.empty()) {
      writes.insert(writes.begin(), GiveVolume(volume, claim));
    }
  }

  return writes;
}

absl::StatusOr<bool> AreClaimsBound(Decision& decision, const Symbol& node) {
  const CompiledPod& incoming = decision.incoming();
  const ObjectStore& objects = incoming.objects();
  const std::optional<NodeId> id = incoming.nodes().Find(node.view());
  if (!id)
    return absl::FailedPreconditionError(
        absl::StrCat("the node ", node.view(), " is gone"));
  bool all_bound = true;
  for (const Mount& mount : incoming.claims().mounts) {
    const Claim* claim = FindClaim(objects, incoming.pod().ns, mount.claim);
    if (!claim)
      return absl::FailedPreconditionError(
          absl::StrCat("the claim ", mount.claim.view(), " is gone"));
    // The volume comes by another watch than its claim, and may come later.
    all_bound &= claim->bound && VolumeOf(objects, *claim);
    if (!claim->volume.empty() || claim->selected_node == node) continue;
    const std::vector<const Volume*> volumes = VolumesFor(objects, *claim);
    if (volumes.empty() || !volumes.front()->claim_ref)
      return absl::FailedPreconditionError(
          absl::StrCat("the claim ", claim->name, " gets no volume on ",
                       node.view(), " after all"));
  }
  if (!all_bound) return false;
  const Findings findings =
      decision.Check(RulesWhere([](const Rule& rule) {
                       return rule.use == Rule::Use::kNever;
                     }),
                     NodeSet::Of(*id));
  if (!findings.passed().empty()) return true;
  return absl::FailedPreconditionError(
      absl::StrCat("cannot bind to ", node.view(), ": ",
                   FirstReasons(findings).front().Message()));
}

}  // namespace lodestone
