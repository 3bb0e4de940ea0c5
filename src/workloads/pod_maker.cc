#include "workloads/pod_maker.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/symbol.h"
#include "index/object_store.h"
#include "index/savepoint.h"
#include "k8s/devices.pb.h"
#include "kube/admission.h"
#include "kube/convert.h"
#include "kube/stored.h"
#include "model/features.h"
#include "model/kind.h"
#include "model/object.h"
#include "workloads/admit.h"
#include "workloads/blueprint.h"
#include "workloads/caveats.h"
#include "workloads/platform.h"
#include "workloads/quotas.h"

namespace lodestone {
namespace {

// The DaemonSet controller replaces the pod's own terms.
void PinTo(const Symbol& node, k8s::PodSpec& spec) {
  k8s::NodeSelector& required =
      *spec.mutable_affinity()
           ->mutable_nodeaffinity()
           ->mutable_requiredduringschedulingignoredduringexecution();
  required.Clear();
  k8s::LabelSelectorRequirement& field =
      *required.add_nodeselectorterms()->add_matchfields();
  field.set_key("metadata.name");
  field.set_operator_("In");
  field.add_values(node.str());
}

void CreateDeviceClaims(Index& index, k8s::Pod& pod) {
  const k8s::ObjectMeta& metadata = pod.metadata();
  for (const k8s::PodResourceClaim& entry : pod.spec().resourceclaims()) {
    const auto* from = index.objects().Find<Stored<k8s::ResourceClaimTemplate>>(
        Kind::kResourceClaimTemplate, Symbol(metadata.namespace_()),
        entry.resourceclaimtemplatename());
    if (!from) continue;
    k8s::ResourceClaim claim;
    claim.mutable_metadata()->set_namespace_(metadata.namespace_());
    claim.mutable_metadata()->set_name(
        absl::StrCat(metadata.name(), "#", entry.name()));
    *claim.mutable_spec() = from->message.spec().spec();
    index.Upsert(ToObject(Kind::kResourceClaim, claim));
    k8s::PodResourceClaimStatus& status =
        *pod.mutable_status()->add_resourceclaimstatuses();
    status.set_name(entry.name());
    status.set_resourceclaimname(claim.metadata().name());
  }
}

absl::Status CheckGates(const Features& features, const k8s::PodSpec& spec) {
  for (const k8s::Toleration& toleration : spec.tolerations()) {
    const std::string& op = toleration.operator_();
    if ((op == "Gt" || op == "Lt") &&
        !features.Has(Gate::kTaintTolerationComparisonOperators))
      return Invalid(
          "a toleration with the operator ", op,
          " needs the feature gate TaintTolerationComparisonOperators. If the "
          "cluster has it on, say so in featureGates of --config");
  }
  return absl::OkStatus();
}

// The claim that is made for a volume of `pod`, if one is.
std::optional<k8s::PersistentVolumeClaim> ClaimFor(const Blueprint& blueprint,
                                                   const k8s::Pod& pod,
                                                   const k8s::Volume& volume) {
  const k8s::VolumeSource& source = volume.volumesource();
  k8s::PersistentVolumeClaim claim;
  const auto& templates =
      blueprint.workload().stateful_set().spec().volumeclaimtemplates();
  const auto own = std::ranges::find(
      templates, volume.name(),
      [](const auto& each) { return each.metadata().name(); });
  if (own != templates.end()) {
    claim = *own;
    claim.mutable_metadata()->set_name(
        source.persistentvolumeclaim().claimname());
  } else if (source.has_ephemeral()) {
    *claim.mutable_metadata() =
        source.ephemeral().volumeclaimtemplate().metadata();
    *claim.mutable_spec() = source.ephemeral().volumeclaimtemplate().spec();
    claim.mutable_metadata()->set_name(
        absl::StrCat(pod.metadata().name(), "-", volume.name()));
  } else {
    return std::nullopt;
  }
  claim.mutable_metadata()->set_namespace_(pod.metadata().namespace_());
  return claim;
}

}  // namespace

PodPtr Edited(const Pod& pod, const PodEdit& edit) {
  auto copy = std::make_shared<Pod>(pod);
  if (!edit) return copy;
  PodSpec spec = *pod.spec;
  edit(spec);
  copy->spec = Interned<PodSpec>::Of(std::move(spec));
  return copy;
}

PodMaker::PodMaker(const Blueprint& blueprint, absl::string_view revision,
                   const ObjectStore& objects, Caveats& caveats)
    : blueprint_(blueprint) {
  const v1::Workload& workload = blueprint.workload();
  model_ = blueprint.WithControllersPart(workload.has_admitted_pod()
                                             ? workload.admitted_pod()
                                             : blueprint.pod_template(),
                                         revision);
  if (!blueprint.has_template()) return;
  if (!workload.refusal().empty()) {
    refusal_ = Invalid("the API server says: ", workload.refusal());
  } else if (!workload.has_admitted_pod()) {
    refusal_ = AdmitPod(objects, model_, caveats);
    if (!workload.has_existing())
      refusal_.Update(CheckGates(objects.features(), model_.spec()));

    refusal_.Update(
        EnforcePodSecurity(objects, blueprint.ns(), workload, caveats));
  }
  caveats.Lacks(objects, Kind::kResourceQuota);
  refusal_.Update(CheckSpecified(objects, model_));
}

void PodMaker::AddPlatformsTolerations(const ObjectStore& objects,
                                       Caveats& caveats) {
  if (!blueprint_.workload().has_admitted_pod())
    TolerateExtendedResources(objects, model_, caveats);
}

void PodMaker::Refuse(absl::string_view why) {
  if (!why.empty()) refusal_.Update(Invalid(why));
}

void PodMaker::CreateGroup(Index& index) {
  const ObjectPtr group =
      blueprint_.has_template() ? blueprint_.GroupOf(model_) : nullptr;
  if (!group || index.objects().Get(group->kind, group->ns, group->name))
    return;
  refusal_.Update(ChargeQuotas(index, *group));
  index.Upsert(group);
}

k8s::Pod PodMaker::Message(int replica, const std::string& name) const {
  k8s::Pod pod = model_;
  pod.mutable_metadata()->set_name(name);
  if (blueprint_.kind() == Kind::kStatefulSet) {
    auto& labels = *pod.mutable_metadata()->mutable_labels();
    labels["statefulset.kubernetes.io/pod-name"] = name;
    labels["apps.kubernetes.io/pod-index"] =
        absl::StrCat(int64_t{blueprint_.first_ordinal()} + replica);
  }
  auto& volumes = *pod.mutable_spec()->mutable_volumes();
  for (const auto& claim :
       blueprint_.workload().stateful_set().spec().volumeclaimtemplates()) {
    const auto same = std::find_if(
        volumes.begin(), volumes.end(), [&](const k8s::Volume& each) {
          return each.name() == claim.metadata().name();
        });
    k8s::Volume& volume = same == volumes.end() ? *volumes.Add() : *same;
    volume.Clear();
    volume.set_name(claim.metadata().name());
    volume.mutable_volumesource()
        ->mutable_persistentvolumeclaim()
        ->set_claimname(absl::StrCat(volume.name(), "-", name));
  }
  ApplyDefaults(pod);
  return pod;
}

PodPtr PodMaker::Make(int replica, const std::string& name) const {
  return ToPod(Message(replica, name));
}

PodPtr PodMaker::Sketch(int replica) const {
  k8s::Pod pod = Message(replica, blueprint_.NameOf(replica));
  pod.mutable_spec()->clear_volumes();
  pod.mutable_spec()->clear_resourceclaims();
  return ToPod(pod);
}

absl::Status PodMaker::CreateClaims(k8s::Pod& pod, Index& index,
                                    Caveats& caveats) const {
  const ObjectStore& objects = index.objects();
  for (k8s::Volume& volume : *pod.mutable_spec()->mutable_volumes()) {
    std::optional<k8s::PersistentVolumeClaim> claim =
        ClaimFor(blueprint_, pod, volume);
    const std::string& name =
        claim ? claim->metadata().name()
              : volume.volumesource().persistentvolumeclaim().claimname();
    if (name.empty() ||
        objects.Get(Kind::kPersistentVolumeClaim, blueprint_.ns(), name))
      continue;
    if (claim ? LacksStorage(objects) : blueprint_.workload().assume_claims()) {
      caveats.NotJudged(
          "volumes",
          "Claims that are yet to be created, which are taken to suit any "
          "node.");
      volume.clear_volumesource();
    } else if (claim) {
      RETURN_IF_ERROR(CreateClaim(index, *std::move(claim), caveats));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<PodPtr> PodMaker::Create(int replica, const std::string& name,
                                        const Symbol& node, Index& index,
                                        Caveats& caveats) const {
  RETURN_IF_ERROR(refusal_);
  k8s::Pod message = Message(replica, name);
  if (!node.empty()) PinTo(node, *message.mutable_spec());
  Savepoint claims(index);
  RETURN_IF_ERROR(CreateClaims(message, index, caveats));
  CreateDeviceClaims(index, message);
  PodPtr pod = ToPod(message);
  if (edit_) pod = Edited(*pod, edit_);
  RETURN_IF_ERROR(ChargeQuotas(index, *pod));
  claims.Commit();
  return pod;
}

}  // namespace lodestone
