#ifndef LODESTONE_WORKLOADS_BLUEPRINT_H_
#define LODESTONE_WORKLOADS_BLUEPRINT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/symbol.h"
#include "index/object_store.h"
#include "k8s/meta.pb.h"
#include "k8s/pod.pb.h"
#include "kube/stored.h"
#include "lodestone/v1/insight.pb.h"
#include "model/features.h"
#include "model/kind.h"
#include "model/object.h"
#include "model/pod.h"

namespace lodestone {

// How a controller goes from the pods of one template to those of the next.
struct Strategy {
  enum class Type : uint8_t { kRollingUpdate, kRecreate, kKeepOldPods };

  Type type = Type::kRollingUpdate;
  int max_surge = 0;
  int max_unavailable = 1;
  // A StatefulSet's.
  bool ordered = false;
  int partition = 0;
  // Any pod that is not ready counts against max_unavailable.
  bool counts_every_pod = false;
  // It replaces the old pods that are not ready first, however many there are.
  bool unready_first = false;
};

// Fills in `workload` as the cluster has it. If it does not, only the name is
// filled in, and the result is false.
bool LoadWorkload(const ObjectStore& objects, Kind kind, const Symbol& ns,
                  const std::string& name, v1::Workload& workload);

// A workload that the API server would accept, and the pods that its controller
// would ask for. Where Kubernetes picks a random name, a pod is called "web#1",
// which no real pod can be.
class Blueprint {
 public:
  // An error names the workload and the field. If `workload` has a reference
  // beside its kind, it comes from the cluster and is not checked.
  static absl::StatusOr<Blueprint> Of(v1::Workload workload,
                                      absl::string_view default_namespace);
  // As the cluster has it. Nothing if it does not, or `kind` is no
  // controller's.
  static std::optional<Blueprint> Load(const ObjectStore& objects,
                                       std::optional<Kind> kind,
                                       const Symbol& ns,
                                       const std::string& name);

  const v1::Workload& workload() const { return workload_; }
  // A custom kind has that of the built-in one which it acts like.
  Kind kind() const { return kind_; }
  absl::string_view kind_name() const;
  // Whether an operator makes a StatefulSet of this name from the manifest.
  bool is_made_by_operator() const {
    return kind_ == Kind::kStatefulSet && !workload_.custom_kind().empty();
  }
  const k8s::ObjectMeta& metadata() const { return metadata_; }
  const Symbol& ns() const { return ns_; }
  std::string FullName() const {
    return absl::StrCat(ns_.view(), "/", metadata_.name());
  }
  // Nothing if the manifest does not say.
  std::optional<int> replicas() const { return replicas_; }
  void set_replicas(int count) { replicas_ = count; }
  int first_ordinal() const {
    return workload_.stateful_set().spec().ordinals().start();
  }
  // False for a workload of the cluster of which only the pods are known.
  bool has_template() const { return !template_.spec().containers().empty(); }
  const k8s::LabelSelector& selector() const { return selector_; }
  const k8s::Pod& pod_template() const { return template_; }
  // The label that tells the pods of one template from those of another, or
  // empty.
  absl::string_view revision_label() const;

  // With percentages worked out for that many pods.
  Strategy StrategyFor(int pods, const Features& features = {}) const;
  // `pod`, which is the template or a dry run of it, with what the controller
  // adds to each of its pods. An empty `revision` stands for a new one.
  k8s::Pod WithControllersPart(k8s::Pod pod, absl::string_view revision) const;
  // The ReplicaSet or other object that default spreading looks up for such a
  // pod. Null if there is none.
  ObjectPtr GroupOf(const k8s::Pod& pod) const;
  // `index` counts from zero.
  std::string NameOf(int index) const;
  // Whether `pod` belongs to a workload of this kind and name.
  bool Owns(const Pod& pod) const;

 private:
  Blueprint() = default;

  absl::Status Read();
  template <typename Controller>
  void ReadController(Kind kind, const Controller& from);
  absl::Status Check() const;

  v1::Workload workload_;
  Kind kind_ = Kind::kPod;
  k8s::ObjectMeta metadata_;
  Symbol ns_;
  std::optional<int> replicas_;
  k8s::LabelSelector selector_;
  k8s::Pod template_;
};

}  // namespace lodestone

#endif  // LODESTONE_WORKLOADS_BLUEPRINT_H_
