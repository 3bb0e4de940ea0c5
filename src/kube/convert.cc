#include "kube/convert.h"

#include <array>
#include <map>
#include <string>

#include "absl/strings/string_view.h"
#include "base/symbol.h"
#include "k8s/cluster.pb.h"
#include "k8s/workloads.pb.h"
#include "kube/convert_parts.h"
#include "model/labels.h"
#include "model/node.h"
#include "model/other_objects.h"
#include "model/pod.h"
#include "model/selector.h"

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

void Read(const k8s::ReplicationController& from, SelectorObject& to) {
  to.selector = GroupSelector(from.spec().selector());
}

void Read(const k8s::ReplicaSet& from, SelectorObject& to) {
  to.selector = GroupSelector(from.spec());
}

void Read(const k8s::StatefulSet& from, SelectorObject& to) {
  to.selector = GroupSelector(from.spec());
}

void Read(const k8s::PersistentVolumeClaim& from, Claim& to) {
  to.volume = from.spec().volumename();
  to.storage_class = std::string(FindAnnotation(
      from.metadata(), "volume.beta.kubernetes.io/storage-class"));
  if (to.storage_class.empty())
    to.storage_class = from.spec().storageclassname();
  to.terminating = from.metadata().has_deletiontimestamp();
}

void Read(const k8s::PersistentVolume& from, Volume& to) {
  const k8s::VolumeNodeAffinity& affinity = from.spec().nodeaffinity();
  if (affinity.has_required())
    to.required_nodes = ToNodeTerms(affinity.required());
}

void Read(const k8s::StorageClass& from, StorageClass& to) {
  to.binds_late = from.volumebindingmode() == "WaitForFirstConsumer";
}

void Read(const k8s::PodDisruptionBudget& from, DisruptionBudget& to) {
  to.selector = GroupSelector(from.spec());
  to.disruptions_allowed = from.status().disruptionsallowed();
  for (const auto& [pod, time] : from.status().disruptedpods()) {
    to.disrupted_pods.push_back(pod);
  }
}

using google::protobuf::Message;

struct Converter {
  const Message& prototype;
  ObjectPtr (*convert)(Kind, const Message&);
};

template <typename From, typename To>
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
  static const std::array<Converter, kKinds.size()> kConverters = {
      Via<k8s::Namespace, Namespace>(),
      Via<k8s::Node, Node>(),
      Via<k8s::Pod, Pod>(),
      Via<k8s::Service, SelectorObject>(),
      Via<k8s::ReplicationController, SelectorObject>(),
      Via<k8s::ReplicaSet, SelectorObject>(),
      Via<k8s::StatefulSet, SelectorObject>(),
      Via<k8s::PersistentVolumeClaim, Claim>(),
      Via<k8s::PersistentVolume, Volume>(),
      Via<k8s::StorageClass, StorageClass>(),
      Via<k8s::PodDisruptionBudget, DisruptionBudget>(),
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

std::unique_ptr<Message> NewMessage(Kind kind) {
  return std::unique_ptr<Message>(ConverterOf(kind).prototype.New());
}

ObjectPtr ToObject(Kind kind, const Message& message) {
  return ConverterOf(kind).convert(kind, message);
}

}  // namespace lodestone
