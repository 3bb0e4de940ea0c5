#include "engine/memory_cluster.h"

#include <memory>
#include <utility>

#include "engine/engine.h"
#include "model/storage.h"

namespace lodestone {

void MemoryCluster::Write(std::function<void(Transaction&)> apply, Done done) {
  writer_.Defer(
      [&engine = engine_, apply = std::move(apply), done = std::move(done)] {
        engine.Transact(apply);
        done(absl::OkStatus());
      });
}

void MemoryCluster::Bind(const PodRef& pod, const std::string& node,
                         Done done) {
  Write(
      [pod, node](Transaction& later) {
        if (const Reservation* reservation = later.FindReservation(pod))
          later.Upsert(reservation->pod->On(Symbol(node)));
      },
      std::move(done));
}

// A pod that only a filter call has shown exists too.
void MemoryCluster::GetPod(const PodRef& pod,
                           std::function<void(absl::StatusOr<PodPtr>)> done) {
  const PodPtr known = writer_.FindPod(pod);
  writer_.Defer(
      [done, read = known ? known : writer_.FindReservation(pod)->pod] {
        done(read);
      });
}

void MemoryCluster::PatchStatus(const PodRef& pod, const StatusPatch& patch,
                                Done done) {
  Write(
      [pod, patch](Transaction& later) {
        const PodPtr known = later.FindPod(pod);
        if (!known || !known->pending) return;
        PendingStatus status = *known->pending;
        if (patch.condition_type == "PodScheduled") {
          status.failure_reason = patch.reason;
          status.failure_message = patch.message;
        }
        if (patch.clears_nomination || !patch.nominated_node.empty())
          status.nominated_node = Symbol(patch.nominated_node);
        if (patch.held_node) status.held_node = Symbol(*patch.held_node);
        if (patch.resources_claim)
          status.resources_claim = Symbol(patch.resources_claim->first);
        auto patched = std::make_shared<Pod>(*known);
        patched->pending = std::make_shared<PendingStatus>(std::move(status));
        later.Upsert(std::move(patched));
      },
      std::move(done));
}

void MemoryCluster::DeletePod(const PodRef& pod, absl::Duration /*timeout*/,
                              Done done) {
  Write(
      [pod](Transaction& later) {
        if (const PodPtr known = later.FindPod(pod)) later.Erase(*known);
      },
      std::move(done));
}

void MemoryCluster::RecordEvent(const PodEvent& /*event*/, Done done) {
  writer_.Defer([done] { done(absl::OkStatus()); });
}

void MemoryCluster::WriteDeviceClaim(const DeviceClaimWrite& write, Done done) {
  Write(
      [write](Transaction& later) {
        write.deletes ? later.Erase(*write.after) : later.Upsert(write.after);
      },
      std::move(done));
}

// The snapshot has the object as it was patched. What is left is to bind a
// claim that now has a volume or a node.
void MemoryCluster::PatchObject(const Object& object,
                                const std::string& /*patch*/, Done done) {
  Volume::ClaimRef claim{object.ns, Symbol(object.name)};
  if (object.kind == Kind::kPersistentVolume)
    claim = static_cast<const Volume&>(object).claim_ref.value();
  Write(
      [claim](Transaction& later) {
        const auto pods = later.index().Mounting(claim.ns, claim.name);
        if (pods.empty()) return;
        const Pod pod = *pods.front();
        for (ObjectPtr& taken : later.Decide(pod).Takes(
                 later.index().nodes().Find(pod.node_name.view()).value()))
          later.Upsert(std::move(taken));
      },
      std::move(done));
}

}  // namespace lodestone
