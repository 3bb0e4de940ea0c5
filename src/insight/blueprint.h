#ifndef LODESTONE_INSIGHT_BLUEPRINT_H_
#define LODESTONE_INSIGHT_BLUEPRINT_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "index/object_store.h"
#include "lodestone/v1/insight.pb.h"
#include "model/object.h"

namespace lodestone {

// A workload that the API server would accept, and the pods that its controller
// would make. Where Kubernetes picks a random name, a pod is called "web#1",
// which no real pod can be.
class Blueprint {
 public:
  // An error names the workload and the field.
  static absl::StatusOr<Blueprint> Of(const v1::Workload& workload,
                                      absl::string_view default_namespace);

  absl::string_view kind() const { return kind_; }
  std::string FullName() const;
  // Meaningless for a DaemonSet.
  int replicas() const { return replicas_; }
  bool is_daemon_set() const { return kind_ == "DaemonSet"; }
  // The ReplicaSet or StatefulSet that default spreading looks up, or null.
  const ObjectPtr& group() const { return group_; }

  // Counts from zero, and may go past replicas(). Claims that are yet to be
  // created, as `objects` tells, are left out.
  PodPtr Replica(int ordinal, const ObjectStore& objects) const;
  // Whether `pod` belongs to a workload of this kind and name.
  bool Owns(const Pod& pod) const;
  // What was assumed or left out in making the pods.
  std::vector<std::string> Notes(const ObjectStore& objects) const;

 private:
  Blueprint() = default;

  absl::Status Read(const v1::Workload& workload);
  template <typename Controller>
  absl::Status ReadController(absl::string_view kind, const Controller& from);
  void AddControllersPart(const k8s::LabelSelector& selector);
  k8s::Pod Message(int ordinal, const ObjectStore& objects,
                   std::vector<std::string>& assumed_claims) const;

  absl::string_view kind_;
  k8s::ObjectMeta metadata_;
  int replicas_ = 1;
  k8s::Pod template_;
  std::vector<std::string> claim_templates_;
  bool assume_claims_ = false;
  ObjectPtr group_;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_BLUEPRINT_H_
