// What objects take of ResourceQuotas. Usage is kept in each quota's status, so
// a Savepoint undoes a charge. An error is the API server's refusal, and names
// the quota.

#ifndef LODESTONE_WORKLOADS_QUOTAS_H_
#define LODESTONE_WORKLOADS_QUOTAS_H_

#include "absl/status/status.h"
#include "index/index.h"
#include "index/object_store.h"
#include "model/object.h"

namespace lodestone {
namespace k8s {
class Pod;
}  // namespace k8s

// Works out the usage of the quotas that no controller has counted, such as
// those of manifests. Call it before the functions below.
void CountQuotas(Index& index);

// A quota on cpu or memory refuses a pod with a container that does not name
// it.
absl::Status CheckSpecified(const ObjectStore& objects,
                            const k8s::Pod& message);

// Whether `object` may be created, once `leaving` is gone if that is not null.
absl::Status CheckQuotas(const ObjectStore& objects, const Object& object,
                         const Object* leaving = nullptr);

// A refusal charges nothing.
absl::Status ChargeQuotas(Index& index, const Object& object);
void RefundQuotas(Index& index, const Object& object);

}  // namespace lodestone

#endif  // LODESTONE_WORKLOADS_QUOTAS_H_
