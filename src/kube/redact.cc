#include "kube/redact.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "codec/encode.h"
#include "google/protobuf/message.h"
#include "k8s/cluster.pb.h"
#include "k8s/devices.pb.h"
#include "k8s/workloads.pb.h"
#include "kube/autoscaler_status.h"
#include "kube/convert_eviction.h"
#include "kube/convert_evidence.h"
#include "kube/convert_gangs.h"
#include "kube/convert_parts.h"
#include "kube/stored.h"
#include "kube/template_digest.h"
#include "model/cattle_label.h"
#include "model/pod.h"

namespace lodestone {
namespace {

using google::protobuf::Message;

// How the annotations that the model reads begin.
constexpr auto kAnnotations = std::to_array<absl::string_view>(
    {"lodestone.scheduling/", "io.rancher.scheduler.", kServiceLabel,
     "kubernetes.io/config.mirror", kStorageClassAnnotation,
     kSelectedNodeAnnotation, kBindCompletedAnnotation, kRevisionAnnotation,
     kGenerationAnnotation, kMachineOwnerAnnotation,
     "storageclass.kubernetes.io/is-default-class",
     "storageclass.beta.kubernetes.io/is-default-class"});

void RedactMetadata(k8s::ObjectMeta& metadata) {
  auto& annotations = *metadata.mutable_annotations();
  for (auto entry = annotations.begin(); entry != annotations.end();) {
    const bool read = IsGangAnnotation(entry->first) ||
                      IsEvictionAnnotation(entry->first) ||
                      std::ranges::any_of(kAnnotations, [&](auto prefix) {
                        return absl::StartsWithIgnoreCase(entry->first, prefix);
                      });
    entry = read ? std::next(entry) : annotations.erase(entry);
  }
  metadata.clear_resourceversion();
  metadata.clear_generation();
  metadata.clear_generatename();
  metadata.clear_finalizers();
}

template <typename List, typename Predicate>
void EraseIf(List& list, Predicate predicate) {
  list.erase(std::remove_if(list.begin(), list.end(), predicate), list.end());
}

void RedactSpec(k8s::PodSpec& spec) {
  for (auto* containers :
       {spec.mutable_containers(), spec.mutable_initcontainers()}) {
    for (k8s::Container& container : *containers) {
      EraseIf(*container.mutable_volumemounts(), std::not_fn(HasBindOptions));
      EraseIf(*container.mutable_restartpolicyrules(),
              std::not_fn(RestartsAllContainers));
    }
  }
  // What is left of the others is the name, often a Secret's.
  EraseIf(*spec.mutable_volumes(), [](const k8s::Volume& volume) {
    return volume.volumesource().ByteSizeLong() == 0;
  });
  for (k8s::Volume& volume : *spec.mutable_volumes()) {
    if (!volume.volumesource().ephemeral().volumeclaimtemplate().has_metadata())
      continue;
    RedactMetadata(*volume.mutable_volumesource()
                        ->mutable_ephemeral()
                        ->mutable_volumeclaimtemplate()
                        ->mutable_metadata());
  }
}

void RedactPod(k8s::Pod& pod) {
  RedactSpec(*pod.mutable_spec());
  if (!pod.has_status()) return;
  k8s::PodStatus& status = *pod.mutable_status();
  const bool is_starting = static_cast<bool>(ToStartStatus(pod));
  if (!is_starting) {
    status.clear_message();
    for (auto* containers : {status.mutable_containerstatuses(),
                             status.mutable_initcontainerstatuses()}) {
      for (k8s::ContainerStatus& container : *containers)
        container.clear_state();
    }
  }
  auto& conditions = *status.mutable_conditions();
  for (k8s::PodCondition& condition : conditions) {
    if (!is_starting) condition.clear_lasttransitiontime();
    if (condition.type() != kSteeredCondition &&
        condition.type() != kHeldCondition &&
        condition.type() != "PodScheduled")
      condition.clear_message();
  }
  // A resize that was refused has a reason, and changes what the pod holds.
  EraseIf(conditions, [&](const k8s::PodCondition& condition) {
    if (is_starting && (condition.type() == "PodScheduled" ||
                        condition.type() == kSandboxCondition))
      return false;
    return condition.reason().empty() && condition.status() != "False" &&
           condition.type() != kSteeredCondition;
  });
}

void RedactNode(k8s::Node& node) {
  if (node.has_status())
    EraseIf(*node.mutable_status()->mutable_conditions(),
            std::not_fn(IsTrouble));
  if (!node.spec().has_providerid()) return;
  // The rest names the cloud account.
  std::string& provider = *node.mutable_spec()->mutable_providerid();
  const size_t end = provider.find("://");
  provider.resize(end == std::string::npos ? 0 : end + 3);
}

void RedactAutoscalerStatus(k8s::ConfigMap& map) {
  const std::string status = EncodeJson(ReadAutoscalerStatus(map));
  map.clear_data();
  (*map.mutable_data())[kAutoscalerStatusKey] = status;
}

template <typename Spec>
void RedactTemplate(Spec& spec) {
  if (!spec.has_template_()) return;
  RedactMetadata(*spec.mutable_template_()->mutable_metadata());
  RedactSpec(*spec.mutable_template_()->mutable_spec());
}

template <typename Controller>
Controller& RedactController(Message& message) {
  auto& controller = static_cast<Controller&>(message);
  if (const std::string digest = AppliedDigest(controller.metadata());
      !digest.empty()) {
    (*controller.mutable_metadata()
          ->mutable_annotations())[std::string(kDigestAnnotation)] = digest;
  }
  RedactTemplate(*controller.mutable_spec());
  return controller;
}

void RedactClaim(k8s::ResourceClaim& claim) {
  if (claim.spec().has_devices())
    claim.mutable_spec()->mutable_devices()->clear_config();
  if (claim.status().allocation().has_devices())
    claim.mutable_status()
        ->mutable_allocation()
        ->mutable_devices()
        ->clear_config();
}

void RedactReplicaSet(k8s::ReplicaSet& set) {
  // A Deployment keeps ten of these as its history.
  if (ControllerOf(set.metadata()) && set.spec().has_replicas() &&
      set.spec().replicas() == 0)
    set.mutable_spec()->clear_template_();
}

void RedactStatefulSet(k8s::StatefulSet& set) {
  for (auto& claim : *set.mutable_spec()->mutable_volumeclaimtemplates())
    RedactMetadata(*claim.mutable_metadata());
}

}  // namespace

k8s::ObjectMeta& MetadataOf(Message& message) {
  return static_cast<k8s::ObjectMeta&>(*message.GetReflection()->MutableMessage(
      &message, message.GetDescriptor()->FindFieldByName("metadata")));
}

void Redact(Kind kind, Message& message) {
  message.DiscardUnknownFields();
  switch (kind) {
    case Kind::kPod:
      RedactPod(static_cast<k8s::Pod&>(message));
      break;
    case Kind::kNode:
      RedactNode(static_cast<k8s::Node&>(message));
      break;
    case Kind::kAutoscalerStatus:
      RedactAutoscalerStatus(static_cast<k8s::ConfigMap&>(message));
      break;
      // A driver's parameters bear on no placement, and may hold anything.
    case Kind::kDeviceClass:
      if (auto& all = static_cast<k8s::DeviceClass&>(message); all.has_spec())
        all.mutable_spec()->clear_config();
      break;
    case Kind::kResourceClaim:
      RedactClaim(static_cast<k8s::ResourceClaim&>(message));
      break;
    case Kind::kResourceClaimTemplate:
      if (auto& all = static_cast<k8s::ResourceClaimTemplate&>(message);
          all.spec().spec().has_devices())
        all.mutable_spec()->mutable_spec()->mutable_devices()->clear_config();
      break;
    case Kind::kNodePool:
      if (auto& spec = *static_cast<k8s::NodePool&>(message).mutable_spec();
          spec.template_().has_metadata())
        RedactMetadata(*spec.mutable_template_()->mutable_metadata());
      break;
    case Kind::kReplicationController:
      RedactController<k8s::ReplicationController>(message);
      break;
    case Kind::kDeployment:
    case Kind::kReplicaSet:
      RedactReplicaSet(RedactController<k8s::ReplicaSet>(message));
      break;
    case Kind::kStatefulSet:
      RedactStatefulSet(RedactController<k8s::StatefulSet>(message));
      break;
    case Kind::kDaemonSet:
      RedactController<k8s::DaemonSet>(message);
      break;
    case Kind::kJob:
      RedactController<k8s::Job>(message);
      break;
    case Kind::kCronJob:
      RedactTemplate(*static_cast<k8s::CronJob&>(message)
                          .mutable_spec()
                          ->mutable_jobtemplate()
                          ->mutable_spec());
      break;
    default:
      break;
  }
  RedactMetadata(MetadataOf(message));
}

}  // namespace lodestone
