#ifndef LODESTONE_MODEL_KIND_H_
#define LODESTONE_MODEL_KIND_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"

namespace lodestone {

// The kinds of object that a snapshot holds.
enum class Kind : uint8_t {
  kNamespace,
  kNode,
  kPod,
  kService,
  kReplicationController,
  kReplicaSet,
  kStatefulSet,
  kPersistentVolumeClaim,
  kPersistentVolume,
  kStorageClass,
  kPodDisruptionBudget,
};

struct KindInfo {
  Kind kind;
  absl::string_view name;
  absl::string_view api_version;
  absl::string_view resource;
  bool namespaced;
};

// In the order of Kind.
inline constexpr std::array<KindInfo, 11> kKinds = {{
    {Kind::kNamespace, "Namespace", "v1", "namespaces", false},
    {Kind::kNode, "Node", "v1", "nodes", false},
    {Kind::kPod, "Pod", "v1", "pods", true},
    {Kind::kService, "Service", "v1", "services", true},
    {Kind::kReplicationController, "ReplicationController", "v1",
     "replicationcontrollers", true},
    {Kind::kReplicaSet, "ReplicaSet", "apps/v1", "replicasets", true},
    {Kind::kStatefulSet, "StatefulSet", "apps/v1", "statefulsets", true},
    {Kind::kPersistentVolumeClaim, "PersistentVolumeClaim", "v1",
     "persistentvolumeclaims", true},
    {Kind::kPersistentVolume, "PersistentVolume", "v1", "persistentvolumes",
     false},
    {Kind::kStorageClass, "StorageClass", "storage.k8s.io/v1", "storageclasses",
     false},
    {Kind::kPodDisruptionBudget, "PodDisruptionBudget", "policy/v1",
     "poddisruptionbudgets", true},
}};

constexpr const KindInfo& InfoOf(Kind kind) {
  return kKinds[static_cast<size_t>(kind)];
}

inline std::optional<Kind> KindNamed(absl::string_view name) {
  for (const KindInfo& info : kKinds) {
    if (info.name == name) return info.kind;
  }
  return std::nullopt;
}

// One value for each kind.
template <typename T>
class PerKind {
 public:
  T& operator[](Kind kind) { return values_[static_cast<size_t>(kind)]; }
  const T& operator[](Kind kind) const {
    return values_[static_cast<size_t>(kind)];
  }

 private:
  std::array<T, kKinds.size()> values_{};
};

}  // namespace lodestone

#endif  // LODESTONE_MODEL_KIND_H_
