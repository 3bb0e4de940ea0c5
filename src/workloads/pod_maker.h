#ifndef LODESTONE_WORKLOADS_POD_MAKER_H_
#define LODESTONE_WORKLOADS_POD_MAKER_H_

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/symbol.h"
#include "index/index.h"
#include "model/object.h"
#include "model/pod.h"
#include "workloads/blueprint.h"
#include "workloads/caveats.h"

namespace lodestone {

using PodEdit = std::function<void(PodSpec&)>;

// A copy of `pod`. `edit` may be null.
PodPtr Edited(const Pod& pod, const PodEdit& edit);

// Creates the pods of one workload, as its controller and the API server would.
// The template goes through admission once, for all of them.
class PodMaker {
 public:
  // `blueprint` must outlive this. An empty `revision` stands for a new one.
  PodMaker(const Blueprint& blueprint, absl::string_view revision,
           const ObjectStore& objects, Caveats& caveats);

  // Why no pod can be created, whatever the quotas have left.
  const absl::Status& refusal() const { return refusal_; }
  // Adds such a reason, unless `why` is empty.
  void Refuse(absl::string_view why);
  // It may look at every pod. A replacement has no need of it, as its old pod
  // shows them.
  void AddPlatformsTolerations(const ObjectStore& objects, Caveats& caveats);
  // Makes each pod that is created as if the manifest had been edited so.
  void set_edit(PodEdit edit) { edit_ = std::move(edit); }
  int32_t priority() const { return model_.spec().priority(); }

  // A pod as it would be, with nothing created or charged.
  PodPtr Make(int replica, const std::string& name) const;
  // The same without its volumes and devices.
  PodPtr Sketch(int replica) const;

  // Creates the object that default spreading looks up, unless it exists.
  void CreateGroup(Index& index);
  // Creates the claims of a pod, and charges it to the quotas. `node` is a
  // daemon's, and else empty. An error is why the pod is never created.
  absl::StatusOr<PodPtr> Create(int replica, const std::string& name,
                                const Symbol& node, Index& index,
                                Caveats& caveats) const;

 private:
  k8s::Pod Message(int replica, const std::string& name) const;
  absl::Status CreateClaims(k8s::Pod& pod, Index& index,
                            Caveats& caveats) const;

  const Blueprint& blueprint_;
  // What all its pods have in common, once they are admitted.
  k8s::Pod model_;
  absl::Status refusal_;
  PodEdit edit_;
};

}  // namespace lodestone

#endif  // LODESTONE_WORKLOADS_POD_MAKER_H_
