#include "cli/commands/redact.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "absl/strings/match.h"
#include "k8s/cluster.pb.h"
#include "k8s/workloads.pb.h"
#include "model/cattle_label.h"
#include "model/pod.h"

namespace lodestone {
namespace {

using google::protobuf::Message;

// How the annotations that the model reads begin.
constexpr auto kAnnotations = std::to_array<absl::string_view>(
    {"lodestone.scheduling/", "io.rancher.scheduler.", kServiceLabel,
     "kubernetes.io/config.mirror", "volume.beta.kubernetes.io/storage-class"});

void RedactMetadata(k8s::ObjectMeta& metadata) {
  auto& annotations = *metadata.mutable_annotations();
  for (auto entry = annotations.begin(); entry != annotations.end();) {
    const bool read = std::ranges::any_of(kAnnotations, [&](auto prefix) {
      return absl::StartsWithIgnoreCase(entry->first, prefix);
    });
    entry = read ? std::next(entry) : annotations.erase(entry);
  }
  metadata.clear_resourceversion();
  metadata.clear_generatename();
}

template <typename List, typename Predicate>
void EraseIf(List& list, Predicate predicate) {
  list.erase(std::remove_if(list.begin(), list.end(), predicate), list.end());
}

void RedactPod(k8s::Pod& pod) {
  // What is left of the others is the name, often a Secret's.
  EraseIf(*pod.mutable_spec()->mutable_volumes(),
          [](const k8s::Volume& volume) {
            return !volume.volumesource().has_persistentvolumeclaim() &&
                   !volume.volumesource().has_ephemeral();
          });
  if (!pod.has_status()) return;
  auto& conditions = *pod.mutable_status()->mutable_conditions();
  for (k8s::PodCondition& condition : conditions) {
    if (condition.type() != kSteeredCondition) condition.clear_message();
  }
  // A resize that was refused has a reason, and changes what the pod holds.
  EraseIf(conditions, [](const k8s::PodCondition& condition) {
    return condition.reason().empty() && condition.type() != kSteeredCondition;
  });
}

// The rest names the cloud account.
void RedactNode(k8s::Node& node) {
  if (!node.spec().has_providerid()) return;
  std::string& provider = *node.mutable_spec()->mutable_providerid();
  const size_t end = provider.find("://");
  provider.resize(end == std::string::npos ? 0 : end + 3);
}

// Only the selector is read.
template <typename Controller>
void RedactController(Message& message) {
  auto& spec = *static_cast<Controller&>(message).mutable_spec();
  spec.clear_template_();
  if constexpr (requires { spec.clear_volumeclaimtemplates(); }) {
    spec.clear_volumeclaimtemplates();
  }
}

}  // namespace

void Redact(Kind kind, Message& message) {
  RedactMetadata(
      static_cast<k8s::ObjectMeta&>(*message.GetReflection()->MutableMessage(
          &message, message.GetDescriptor()->FindFieldByName("metadata"))));
  switch (kind) {
    case Kind::kPod:
      return RedactPod(static_cast<k8s::Pod&>(message));
    case Kind::kNode:
      return RedactNode(static_cast<k8s::Node&>(message));
    case Kind::kReplicationController:
      return RedactController<k8s::ReplicationController>(message);
    case Kind::kReplicaSet:
      return RedactController<k8s::ReplicaSet>(message);
    case Kind::kStatefulSet:
      return RedactController<k8s::StatefulSet>(message);
    default:
      return;
  }
}

}  // namespace lodestone
