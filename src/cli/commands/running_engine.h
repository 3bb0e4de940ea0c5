#ifndef LODESTONE_CLI_COMMANDS_RUNNING_ENGINE_H_
#define LODESTONE_CLI_COMMANDS_RUNNING_ENGINE_H_

#include <atomic>
#include <memory>
#include <optional>
#include <stop_token>

#include "cli/commands/election.h"
#include "cli/periodic.h"
#include "client/api_cluster.h"
#include "client/lease.h"
#include "client/watcher.h"
#include "extender/extender.h"
#include "rebalance/rebalancer.h"
#include "scheduler/scheduler.h"
#include "shadow/shadow.h"

namespace lodestone {

struct RunOptions {
  EngineOptions engine;
  ExtenderOptions extender;
  // These two matter only if the engine has names to schedule. An empty
  // namespace is that of the credentials.
  SchedulerOptions scheduler;
  LeaseOptions lease;
  // With this, the Lease matters to the extender too. If it follows the Lease,
  // that is kube-scheduler's.
  std::optional<RebalanceOptions> rebalance;
  bool follows_lease = false;
  // Zero for never.
  absl::Duration audit_interval;
};

// An engine with its front ends, and all that feeds it and keeps its time.
class RunningEngine {
 public:
  // With no `client`, the snapshot is whatever the caller upserts before
  // Start().
  RunningEngine(const RunOptions& options, std::unique_ptr<ApiClient> client);
  // Lets the writes in flight end, and then gives up the Lease.
  ~RunningEngine();

  void Start();

  Extender& extender() { return extender_; }
  // Null unless it has a loop of its own.
  Scheduler* scheduler() { return scheduler_.get(); }
  // Null unless it rebalances.
  Rebalancer* rebalancer() { return rebalancer_ ? &*rebalancer_ : nullptr; }
  // Null unless it shadows.
  const Shadow* shadow() const { return shadow_ ? &*shadow_ : nullptr; }
  // Null if the cluster comes from files.
  const ApiCluster* cluster() const { return cluster_.get(); }

 private:
  void Tick();
  // Takes the loop from standby to leading, as far as it can go now.
  void TakeOver();

  const std::unique_ptr<ApiClient> client_;
  const std::unique_ptr<Lease> lease_;
  const std::unique_ptr<ApiCluster> cluster_;
  Engine engine_;
  Extender extender_;
  const std::unique_ptr<Scheduler> scheduler_;
  std::optional<ExtenderElection> election_;
  std::optional<Rebalancer> rebalancer_;
  std::optional<Shadow> shadow_;
  std::atomic<bool> leading_ = false;

  // The ticker's thread has these, once it runs.
  bool was_ready_ = false;
  // When pods are to be listed for the takeover, and when they were.
  std::optional<Uptime> list_at_;
  std::optional<Uptime> listed_at_;
  std::optional<Watcher> watcher_;

  std::optional<Periodic> ticker_;
  std::jthread loop_;
  std::stop_source stopping_;
  std::optional<Periodic> mover_;
  std::optional<Periodic> follower_;
};

}  // namespace lodestone

#endif  // LODESTONE_CLI_COMMANDS_RUNNING_ENGINE_H_
