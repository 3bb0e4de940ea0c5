#ifndef LODESTONE_INSIGHT_WORKLOADS_QUOTAS_H_
#define LODESTONE_INSIGHT_WORKLOADS_QUOTAS_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "index/object_store.h"
#include "k8s/admission.pb.h"
#include "k8s/pod.pb.h"
#include "kube/stored.h"
#include "model/object.h"

namespace lodestone {

// What each ResourceQuota has left, as a simulation creates and deletes
// objects. An error is the API server's refusal, and names the quota.
class Quotas {
 public:
  // `objects` must outlive this, and its quotas must stay as they are.
  explicit Quotas(const ObjectStore& objects) : objects_(&objects) {}

  // A quota on cpu or memory refuses a pod with a container that does not name
  // it.
  absl::Status CheckSpecified(const k8s::Pod& message) const;
  // Call both before the object comes into the store, or leaves it. A refusal
  // charges nothing.
  absl::Status Charge(const Object& object);
  void Refund(const Object& object);

 private:
  using Quota = Stored<k8s::ResourceQuota>;
  using Usage = std::map<std::string, int64_t>;

  std::vector<const Quota*> Covering(const Object& object) const;
  Usage& UsedOf(const Quota& quota);

  const ObjectStore* objects_;
  absl::flat_hash_map<const Quota*, Usage> used_;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_WORKLOADS_QUOTAS_H_
