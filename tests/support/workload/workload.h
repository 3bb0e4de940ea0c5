#ifndef LODESTONE_TESTS_SUPPORT_WORKLOAD_WORKLOAD_H_
#define LODESTONE_TESTS_SUPPORT_WORKLOAD_WORKLOAD_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "insight/simulate/replicas.h"
#include "k8s/cluster.pb.h"
#include "k8s/pod.pb.h"
#include "k8s/workloads.pb.h"
#include "tests/support/workload/objects.h"

namespace lodestone::workload {

struct Recipe;

// Pending pods carry their round under this label.
inline constexpr char kRoundLabel[] = "bench.example.com/round";

struct PendingPod {
  std::string json;
  k8s::Pod message;
};

// A cluster, and an endless backlog of pods for it. Equal arguments give equal
// objects. Messages keep the fields that Lodestone does not read as unknown
// ones, so they serialise to whole objects.
class Workload {
 public:
  // "mixed" comes first.
  static std::vector<std::string> Names();
  static absl::StatusOr<Workload> Create(absl::string_view name, int nodes,
                                         int running);

  std::vector<k8s::Namespace> Namespaces() const;
  std::vector<k8s::Node> Nodes() const;
  // The owners of the running pods, and of the first `backlog` pending ones.
  std::vector<k8s::ReplicaSet> ReplicaSets(int backlog) const;
  void ForEachRunning(absl::FunctionRef<void(const k8s::Pod&)> visit) const;

  // The backlog's pod `index`. Rounds differ only in UIDs and in kRoundLabel,
  // and where selectors must be new.
  PendingPod Pending(int index, int round) const;

  // Whether each node is full, and the backlog is of higher priority.
  bool Preempts() const;
  // Whether each pod of the backlog has a ResourceClaim of its own name.
  bool ClaimsDevices() const;

  // Zero and null unless the backlog is of gangs, one after the other.
  int GangSize() const;
  const char* GangKey() const;

 private:
  Workload(const Recipe& recipe, int nodes, int running)
      : recipe_(&recipe), nodes_(nodes), running_(running) {}

  int RunningServices() const;
  Service ServiceAt(int id) const;
  Replica ReplicaOf(const Service& service, int number) const;
  int HomeOf(const Service& service, int number) const;

  const Recipe* recipe_;
  int nodes_;
  int running_;
};

}  // namespace lodestone::workload

#endif  // LODESTONE_TESTS_SUPPORT_WORKLOAD_WORKLOAD_H_
