#ifndef LODESTONE_ENGINE_MEMORY_CLUSTER_H_
#define LODESTONE_ENGINE_MEMORY_CLUSTER_H_

#include <functional>
#include <string>

#include "client/cluster.h"

namespace lodestone {

class Engine;
class Transaction;

// Plays the API server, the kubelets and the volume controller for a snapshot
// from files. It applies each write of one transaction to the snapshot, as soon
// as that transaction has ended. No pod that is deleted is replaced.
class MemoryCluster final : public Cluster {
 public:
  MemoryCluster(Engine& engine, Transaction& writer)
      : engine_(engine), writer_(writer) {}

  void Bind(const PodRef& pod, const std::string& node, Done done) override;
  void GetPod(const PodRef& pod,
              std::function<void(absl::StatusOr<PodPtr>)> done) override;
  void PatchStatus(const PodRef& pod, const StatusPatch& patch,
                   Done done) override;
  void DeletePod(const PodRef& pod, absl::Duration timeout, Done done) override;
  void EvictPod(const PodRef& pod, absl::Duration timeout, Done done) override {
    DeletePod(pod, timeout, std::move(done));
  }
  void RecordEvent(const PodEvent& event, Done done) override;
  void WriteDeviceClaim(const DeviceClaimWrite& write, Done done) override;
  void PatchObject(const Object& object, const std::string& patch,
                   Done done) override;

 private:
  void Write(std::function<void(Transaction&)> apply, Done done);

  Engine& engine_;
  Transaction& writer_;
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_MEMORY_CLUSTER_H_
