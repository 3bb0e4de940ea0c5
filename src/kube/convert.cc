#include "kube/convert.h"

#include <array>
#include <cstddef>
#include <map>
#include <string>

#include "absl/strings/string_view.h"
#include "base/symbol.h"
#include "k8s/admission.pb.h"
#include "k8s/cluster.pb.h"
#include "k8s/csi.pb.h"
#include "k8s/devices.pb.h"
#include "k8s/workloads.pb.h"
#include "kube/autoscaler_status.h"
#include "kube/convert_devices.h"
#include "kube/convert_evidence.h"
#include "kube/convert_gangs.h"
#include "kube/convert_parts.h"
#include "kube/convert_storage.h"
#include "kube/redact.h"
#include "kube/stored.h"
#include "lodestone/v1/node_group.pb.h"
#include "model/devices.h"
#include "model/labels.h"
#include "model/node.h"
#include "model/other_objects.h"
#include "model/pod.h"
#include "model/selector.h"
#include "model/storage.h"

namespace lodestone {
namespace {

// An empty map selects no pod, and neither does an invalid selector.
LabelSelector GroupSelector(
    const google::protobuf::Map<std::string, std::string>& map) {
  return map.empty() ? LabelSelector::Nothing()
                     : LabelSelector::Of(Labels::From(map));
}

template <typename Spec>
LabelSelector GroupSelector(const Spec& spec) {
  return ToSelector(spec.has_selector() ? &spec.selector() : nullptr)
      .value_or(LabelSelector::Nothing());
}

void Read(const k8s::Namespace& from, Namespace& to) {
  const auto& given = from.metadata().labels();
  std::map<std::string, std::string> labels(given.begin(), given.end());
  labels["kubernetes.io/metadata.name"] = to.name;  // As the API server does.
  to.labels = Labels::From(labels);
}

void Read(const k8s::Service& from, SelectorObject& to) {
  to.selector = GroupSelector(from.spec().selector());
}

template <typename Message>
void Read(const Message& from, Controller& to) {
  if constexpr (requires { from.spec().selector(); }) {
    if constexpr (std::is_same_v<Message, k8s::ReplicationController>) {
      to.selector = GroupSelector(from.spec().selector());
    } else {
      to.selector = GroupSelector(from.spec());
    }
  }
  if (const k8s::OwnerReference* owner = ControllerOf(from.metadata()))
    to.owner = Symbol(owner->name());
  if constexpr (std::is_same_v<Message, k8s::Job>) {
    to.succeeded = from.status().succeeded();
    to.failed = from.status().failed();
  }
  Message kept = from;
  Redact(to.kind, kept);
  to.bytes = kept.SerializeAsString();
}

template <typename Message>
void Read(const Message& from, Stored<Message>& to) {
  to.message = from;
  Redact(to.kind, to.message);
}

void Read(const k8s::ConfigMap& from, Stored<k8s::AutoscalerStatus>& to) {
  to.message = ReadAutoscalerStatus(from);
}

void Read(const k8s::ServiceAccount& /*from*/, Object& /*to*/) {}

void Read(const k8s::PodDisruptionBudget& from, DisruptionBudget& to) {
  to.selector = GroupSelector(from.spec());
  to.disruptions_allowed = from.status().disruptionsallowed();
  to.current_healthy = from.status().currenthealthy();
  to.desired_healthy = from.status().desiredhealthy();
  to.always_allows_unready =
      from.spec().unhealthypodevictionpolicy() == "AlwaysAllow";
  for (const auto& [pod, time] : from.status().disruptedpods()) {
    to.disrupted_pods.push_back(pod);
  }
}

using google::protobuf::Message;

struct Converter {
  const Message& prototype;
  ObjectPtr (*convert)(Kind, const Message&);
};

template <typename From, typename To = Stored<From>>
Converter Via() {
  return {From::default_instance(),
          [](Kind kind, const Message& message) -> ObjectPtr {
            const auto& from = static_cast<const From&>(message);
            if constexpr (std::is_same_v<To, Pod>) {
              return ToPod(from);
            } else if constexpr (std::is_same_v<To, Node>) {
              return ToNode(from);
            } else {
              auto to = std::make_shared<To>();
              ReadIdentity(kind, from.metadata(), *to);
              Read(from, *to);
              return to;
            }
          }};
}

const Converter& ConverterOf(Kind kind) {
  // In the order of Kind.
  static const std::array<Converter, kAllKinds.size()> kConverters = {
      Via<k8s::Namespace, Namespace>(),
      Via<k8s::Node, Node>(),
      Via<k8s::Pod, Pod>(),
      Via<k8s::Service, SelectorObject>(),
      Via<k8s::ReplicationController, Controller>(),
      Via<k8s::ReplicaSet, Controller>(),
      Via<k8s::StatefulSet, Controller>(),
      Via<k8s::PersistentVolumeClaim, Claim>(),
      Via<k8s::PersistentVolume, Volume>(),
      Via<k8s::StorageClass, StorageClass>(),
      Via<k8s::PodDisruptionBudget, DisruptionBudget>(),
      Via<k8s::CSINode, CsiNode>(),
      Via<k8s::CSIDriver, CsiDriver>(),
      Via<k8s::CSIStorageCapacity, StorageCapacity>(),
      Via<k8s::VolumeAttachment, VolumeAttachment>(),
      Via<k8s::DeviceClass, DeviceClass>(),
      Via<k8s::ResourceClaim, ResourceClaim>(),
      Via<k8s::ResourceSlice, ResourceSlice>(),
      Via<k8s::DeviceTaintRule, DeviceTaintRule>(),
      Via<k8s::ResourceClaimTemplate>(),
      Via<k8s::ServiceAccount, Object>(),
      Via<k8s::PriorityClass>(),
      Via<k8s::RuntimeClass>(),
      Via<k8s::LimitRange>(),
      Via<k8s::ResourceQuota>(),
      Via<k8s::ReplicaSet, Controller>(),
      Via<k8s::DaemonSet, Controller>(),
      Via<k8s::Job, Controller>(),
      Via<k8s::CronJob, Controller>(),
      Via<k8s::HorizontalPodAutoscaler>(),
      Via<k8s::PodGroup, PodGroup>(),
      Via<k8s::PodGroup, PodGroup>(),
      Via<k8s::NodePool>(),
      Via<k8s::NodeClaim>(),
      Via<k8s::ConfigMap, Stored<k8s::AutoscalerStatus>>(),
      Via<v1::NodeGroup>(),
      Via<k8s::Event, Event>(),
      Via<k8s::Workload>(),
      Via<k8s::NodeClass>(),
      Via<k8s::NodeClass>(),
      Via<k8s::NodeClass>(),
  };
  return kConverters[static_cast<size_t>(kind)];
}

}  // namespace

void ReadIdentity(Kind kind, const k8s::ObjectMeta& metadata, Object& object) {
  object.kind = kind;
  if (InfoOf(kind).namespaced) {
    object.ns = Symbol(metadata.namespace_().empty() ? "default"
                                                     : metadata.namespace_());
  }
  // Constructed, not assigned, so that no capacity is wasted.
  object.name = std::string(metadata.name());
  object.uid = std::string(metadata.uid());
}

absl::string_view FindAnnotation(const k8s::ObjectMeta& metadata,
                                 absl::string_view key) {
  for (const auto& [name, value] : metadata.annotations()) {
    if (name == key) return value;
  }
  return "";
}

const k8s::OwnerReference* ControllerOf(const k8s::ObjectMeta& metadata) {
  for (const k8s::OwnerReference& owner : metadata.ownerreferences()) {
    if (owner.controller()) return &owner;
  }
  return nullptr;
}

std::unique_ptr<Message> NewMessage(Kind kind) {
  return std::unique_ptr<Message>(ConverterOf(kind).prototype.New());
}

ObjectPtr ToObject(Kind kind, const Message& message) {
  return ConverterOf(kind).convert(kind, message);
}

}  // namespace lodestone
