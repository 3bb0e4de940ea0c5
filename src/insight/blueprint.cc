#include "insight/blueprint.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/symbol.h"
#include "base/text.h"
#include "kube/admission.h"
#include "kube/convert.h"
#include "kube/convert_parts.h"
#include "model/kind.h"
#include "model/labels.h"
#include "model/other_objects.h"
#include "model/own_rules.h"
#include "model/pod.h"
#include "model/selector.h"

namespace lodestone {
namespace {

constexpr const char* kTemplateHashLabel = "pod-template-hash";

// What the DaemonSet controller adds, so that its pods outlast a node's ills.
void TolerateNodeConditions(k8s::PodSpec& spec) {
  for (const char* key :
       {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}) {
    Tolerate(key, "NoExecute", spec);
  }
  for (const char* key :
       {"node.kubernetes.io/disk-pressure", "node.kubernetes.io/pid-pressure",
        "node.kubernetes.io/memory-pressure",
        "node.kubernetes.io/unschedulable"}) {
    Tolerate(key, "NoSchedule", spec);
  }
  if (spec.hostnetwork()) {
    Tolerate("node.kubernetes.io/network-unavailable", "NoSchedule", spec);
  }
}

absl::Status CheckSelects(const k8s::LabelSelector& from, const k8s::Pod& pod) {
  ASSIGN_OR_RETURN(const LabelSelector selector, ToSelector(&from));
  if (selector.requirements.empty()) return Invalid("is missing or empty");
  if (selector.Matches(Labels::From(pod.metadata().labels()))) {
    return absl::OkStatus();
  }
  return Invalid("does not match the template's labels");
}

bool HasRuleAnnotation(const k8s::ObjectMeta& metadata) {
  return std::any_of(metadata.annotations().begin(),
                     metadata.annotations().end(), [](const auto& entry) {
                       return entry.first == kRulesAnnotation ||
                              absl::StartsWith(entry.first,
                                               "io.rancher.scheduler.");
                     });
}

}  // namespace

absl::StatusOr<Blueprint> Blueprint::Of(const v1::Workload& workload,
                                        absl::string_view default_namespace) {
  const auto kinds = {workload.has_pod(),         workload.has_deployment(),
                      workload.has_replica_set(), workload.has_stateful_set(),
                      workload.has_daemon_set(),  workload.has_job()};
  if (std::ranges::count(kinds, true) != 1) {
    return Invalid(
        "a workload needs exactly one of pod, deployment, replicaSet, "
        "statefulSet, daemonSet and job");
  }
  Blueprint blueprint;
  blueprint.assume_claims_ = workload.assume_claims();
  absl::Status status = blueprint.Read(workload);
  k8s::ObjectMeta& metadata = blueprint.metadata_;
  if (metadata.name().empty()) {
    metadata.set_name(
        std::string(absl::StripSuffix(metadata.generatename(), "-")));
  }
  if (metadata.namespace_().empty()) {
    metadata.set_namespace_(
        default_namespace.empty() ? "default" : std::string(default_namespace));
  }
  status.Update(CheckIdentity(metadata));
  RETURN_IF_ERROR(
      At(absl::StrCat(blueprint.kind_, " ", Quoted(metadata.name())), status));

  // A manifest may be a copy of a live object.
  k8s::ObjectMeta& own = *blueprint.template_.mutable_metadata();
  own.set_namespace_(metadata.namespace_());
  own.clear_creationtimestamp();
  own.clear_deletiontimestamp();
  blueprint.template_.clear_status();
  if (!workload.has_pod()) {
    blueprint.AddControllersPart(
        workload.has_stateful_set() ? workload.stateful_set().spec().selector()
        : workload.has_deployment() ? workload.deployment().spec().selector()
                                    : workload.replica_set().spec().selector());
  }
  return blueprint;
}

absl::Status Blueprint::Read(const v1::Workload& workload) {
  if (workload.has_deployment()) {
    return ReadController("Deployment", workload.deployment());
  }
  if (workload.has_replica_set()) {
    return ReadController("ReplicaSet", workload.replica_set());
  }
  if (workload.has_daemon_set()) {
    return ReadController("DaemonSet", workload.daemon_set());
  }
  if (workload.has_job()) return ReadController("Job", workload.job());
  if (workload.has_stateful_set()) {
    const k8s::StatefulSet& set = workload.stateful_set();
    for (const auto& claim : set.spec().volumeclaimtemplates()) {
      claim_templates_.push_back(claim.metadata().name());
    }
    return ReadController("StatefulSet", set);
  }
  kind_ = "Pod";
  template_ = workload.pod();
  metadata_ = template_.metadata();
  return CheckPod(template_);
}

template <typename Controller>
absl::Status Blueprint::ReadController(absl::string_view kind,
                                       const Controller& from) {
  const auto& spec = from.spec();
  kind_ = kind;
  metadata_ = from.metadata();
  *template_.mutable_metadata() = spec.template_().metadata();
  *template_.mutable_spec() = spec.template_().spec();
  RETURN_IF_ERROR(InField("spec.template", CheckPod(template_)));
  if constexpr (std::is_same_v<Controller, k8s::Job>) {
    if (spec.has_parallelism()) replicas_ = spec.parallelism();
    if (spec.has_completions()) {
      replicas_ = std::min(replicas_, spec.completions());
    }
  } else {
    if constexpr (requires { spec.replicas(); }) {
      if (spec.has_replicas()) replicas_ = spec.replicas();
    }
    RETURN_IF_ERROR(
        At("spec.selector", CheckSelects(spec.selector(), template_)));
  }
  if (replicas_ < 0) return Invalid("spec: the number of pods is negative");
  return absl::OkStatus();
}

void Blueprint::AddControllersPart(const k8s::LabelSelector& selector) {
  k8s::ObjectMeta& metadata = *template_.mutable_metadata();
  auto& labels = *metadata.mutable_labels();
  // Stands for a hash or UID that no other pod has.
  const std::string revision =
      absl::StrCat(absl::Hex(FoldedHash(absl::StrCat(kind_, FullName()))));
  metadata.clear_ownerreferences();
  k8s::OwnerReference& owner = *metadata.add_ownerreferences();
  owner.set_apiversion(kind_ == "Job" ? "batch/v1" : "apps/v1");
  owner.set_kind(std::string(kind_));
  owner.set_name(metadata_.name());
  owner.set_controller(true);

  // A StatefulSet's selector is read just as a ReplicaSet's is.
  k8s::ReplicaSet group;
  *group.mutable_spec()->mutable_selector() = selector;
  if (kind_ == "Deployment") {
    owner.set_kind("ReplicaSet");
    owner.set_name(absl::StrCat(metadata_.name(), "-", revision));
    labels[kTemplateHashLabel] = revision;
    (*group.mutable_spec()
          ->mutable_selector()
          ->mutable_matchlabels())[kTemplateHashLabel] = revision;
  } else if (kind_ == "Job") {
    for (const std::string prefix : {"", "batch.kubernetes.io/"}) {
      labels[prefix + "job-name"] = metadata_.name();
      labels[prefix + "controller-uid"] = revision;
    }
  } else if (kind_ != "ReplicaSet") {
    labels["controller-revision-hash"] = revision;
  }
  if (is_daemon_set()) TolerateNodeConditions(*template_.mutable_spec());

  if (const std::optional<Kind> kind = KindNamed(owner.kind())) {
    group.mutable_metadata()->set_name(owner.name());
    group.mutable_metadata()->set_namespace_(metadata_.namespace_());
    auto copy =
        std::make_shared<SelectorObject>(static_cast<const SelectorObject&>(
            *ToObject(Kind::kReplicaSet, group)));
    copy->kind = *kind;
    group_ = std::move(copy);
  }
}

std::string Blueprint::FullName() const {
  return absl::StrCat(metadata_.namespace_(), "/", metadata_.name());
}

k8s::Pod Blueprint::Message(int ordinal, const ObjectStore& objects,
                            std::vector<std::string>& assumed_claims) const {
  k8s::Pod pod = template_;
  k8s::ObjectMeta& metadata = *pod.mutable_metadata();
  metadata.set_name(absl::StrCat(metadata_.name(), "#", ordinal + 1));
  if (kind_ == "Pod" && ordinal == 0) metadata.set_name(metadata_.name());
  if (kind_ == "StatefulSet") {
    metadata.set_name(absl::StrCat(metadata_.name(), "-", ordinal));
    auto& labels = *metadata.mutable_labels();
    labels["statefulset.kubernetes.io/pod-name"] = metadata.name();
    labels["apps.kubernetes.io/pod-index"] = absl::StrCat(ordinal);
  }

  pod.mutable_spec()->clear_volumes();
  const Symbol ns(metadata.namespace_());
  const auto mount = [&](const std::string& claim, bool made_with_pod) {
    if (made_with_pod &&
        !objects.Get(Kind::kPersistentVolumeClaim, ns, claim)) {
      assumed_claims.push_back(claim);
      return;
    }
    auto& source = *pod.mutable_spec()->add_volumes()->mutable_volumesource();
    source.mutable_persistentvolumeclaim()->set_claimname(claim);
  };
  for (const std::string& name : claim_templates_) {
    mount(absl::StrCat(name, "-", metadata.name()), true);
  }
  for (const k8s::Volume& volume : template_.spec().volumes()) {
    const k8s::VolumeSource& source = volume.volumesource();
    if (std::ranges::count(claim_templates_, volume.name()) > 0) continue;
    if (source.has_ephemeral()) {
      mount(absl::StrCat(metadata.name(), "-", volume.name()), true);
    } else if (source.has_persistentvolumeclaim()) {
      mount(source.persistentvolumeclaim().claimname(), assume_claims_);
    }
  }
  ApplyDefaults(pod);
  return pod;
}

PodPtr Blueprint::Replica(int ordinal, const ObjectStore& objects) const {
  std::vector<std::string> assumed_claims;
  return ToPod(Message(ordinal, objects, assumed_claims));
}

bool Blueprint::Owns(const Pod& pod) const {
  if (pod.ns.view() != metadata_.namespace_()) return false;
  if (kind_ == "Pod") return pod.name == metadata_.name();
  const PodSpec& spec = *pod.spec;
  if (kind_ != "Deployment") {
    return spec.owner_kind_name == kind_ &&
           spec.owner_name.view() == metadata_.name();
  }
  absl::string_view rest = spec.owner_name.view();
  if (spec.owner_kind_name != "ReplicaSet" ||
      !absl::ConsumePrefix(&rest, metadata_.name()) ||
      !absl::ConsumePrefix(&rest, "-")) {
    return false;
  }
  const Symbol* hash = pod.labels.Find(Symbol(kTemplateHashLabel));
  return hash != nullptr && *hash == rest;
}

std::vector<std::string> Blueprint::Notes(const ObjectStore& objects) const {
  std::vector<std::string> notes;
  std::vector<std::string> claims;
  Message(std::max(replicas_ - 1, 0), objects, claims);
  if (!claims.empty()) {
    notes.push_back(absl::StrCat("Claims that are yet to be created, such as ",
                                 claims.front(),
                                 ", are taken to suit any node."));
  }
  if (kind_ != "Pod" && HasRuleAnnotation(metadata_)) {
    notes.push_back(absl::StrCat(
        "Rules annotated on the ", kind_,
        " itself do nothing. They belong in spec.template.metadata."));
  }
  const k8s::PodSpec& spec = template_.spec();
  if (!spec.priorityclassname().empty() && !spec.has_priority()) {
    notes.emplace_back(
        "Not evaluated: the priority class, and any preemption that it "
        "allows.");
  }
  if (!spec.nodename().empty()) {
    notes.emplace_back(
        "spec.nodeName bypasses the scheduler. The node is judged by every "
        "rule, though the kubelet checks only some.");
  }
  return notes;
}

}  // namespace lodestone
