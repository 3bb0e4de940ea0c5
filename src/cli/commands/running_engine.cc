#include "cli/commands/running_engine.h"

#include <cstdlib>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "cli/command.h"
#include "glog/logging.h"

namespace lodestone {
namespace {

// It leaves time to give up the Lease before the process must have ended.
constexpr absl::Duration kLoopDrainTime = absl::Seconds(3);

std::unique_ptr<Lease> NewLease(const RunOptions& options, ApiClient* client) {
  if (!client || options.engine.scheduled_names.empty()) return nullptr;

  LeaseOptions lease = options.lease;
  lease.on_lost = [] {
    LOG(ERROR)
        << "lost the Lease; exiting, so that a fresh process can stand by";
    std::_Exit(static_cast<int>(ExitCode::kError));
  };
  return StandFor(std::move(lease), *client);
}

std::unique_ptr<Scheduler> NewScheduler(Engine& engine,
                                        SchedulerOptions options,
                                        const Lease* lease) {
  if (engine.options().scheduled_names.empty()) return nullptr;
  if (lease) options.may_decide = [lease] { return lease->IsHeld(); };
  return std::make_unique<Scheduler>(engine, options);
}

std::unique_ptr<ApiCluster> NewCluster(const RunOptions& options,
                                       ApiClient* client, const Lease* lease) {
  if (!client) return nullptr;
  if (options.extender.shadow)
    return std::make_unique<ApiCluster>(
        *client, ApiClusterOptions{.may_write = [] { return false; }});
  if (!lease) return std::make_unique<ApiCluster>(*client);
  return std::make_unique<ApiCluster>(
      *client,
      ApiClusterOptions{.reporting_instance = lease->identity(),
                        .may_write = [lease] { return lease->IsHeld(); }});
}

}  // namespace

RunningEngine::RunningEngine(const RunOptions& options,
                             std::unique_ptr<ApiClient> client)
    : client_(std::move(client)),
      lease_(NewLease(options, client_.get())),
      cluster_(NewCluster(options, client_.get(), lease_.get())),
      engine_(options.engine, cluster_.get()),
      extender_(engine_, options.extender),
      scheduler_(NewScheduler(engine_, options.scheduler, lease_.get())) {
  if (options.extender.shadow)
    shadow_.emplace(engine_,
                    Shadow::Watches{[this] { watcher_->CatchUp(); },
                                    [this] { return watcher_->CaughtUpTo(); }});
  if (!options.rebalance) return;
  if (!lease_)
    election_.emplace(*client_, options.lease, options.follows_lease);
  RebalanceOptions rebalance = *options.rebalance;
  rebalance.is_active = [this] {
    return election_ ? election_->IsActive() : leading_ && lease_->IsHeld();
  };
  rebalancer_.emplace(engine_, std::move(rebalance));
}

void RunningEngine::Start() {
  // If the Lease was free, the first list is also that of the takeover.
  if (lease_) TakeOver();
  if (client_ && !watcher_)
    watcher_.emplace(
        *client_, shadow_ ? static_cast<ObjectSink&>(shadow_->sink()) : engine_,
        WatchOptions::ForMaxStaleness(engine_.options().max_staleness));
  if (shadow_)
    follower_.emplace(Shadow::kStepInterval,
                      [this] { shadow_->Step(stopping_.get_token()); });
  if (scheduler_ && !lease_) scheduler_->Lead(/*fence=*/false);
  if (scheduler_)
    loop_ = std::jthread(
        [this](const std::stop_token& stop) { scheduler_->Run(stop); });
  if (rebalancer_)
    mover_.emplace(Engine::kTickInterval,
                   [this] { rebalancer_->Step(stopping_.get_token()); });
  ticker_.emplace(Engine::kTickInterval, [this] { Tick(); });
}

RunningEngine::~RunningEngine() {
  stopping_.request_stop();
  mover_.reset();
  follower_.reset();
  if (shadow_) shadow_->sink().Close();
  loop_ = {};
  ticker_.reset();
  watcher_.reset();
  if (!cluster_) return;
  const bool settled =
      lease_ ? cluster_->Drain(kLoopDrainTime) : cluster_->Drain();
  // Otherwise the next leader must wait and fence, as after a crash.
  if (lease_ && settled && (leading_ || !lease_->WasAbandoned()))
    lease_->Release();
}

void RunningEngine::Tick() {
  engine_.Tick();
  extender_.Tick();
  if (!client_) return;
  if (lease_) TakeOver();
  const absl::Status ready = extender_.Ready();
  if (ready.ok() == was_ready_) return;
  was_ready_ = ready.ok();
  if (was_ready_) {
    LOG(INFO) << "ready: the snapshot is complete and fresh";
  } else {
    LOG(WARNING) << ready.message();
  }
}

// A standby's watch may lack its predecessor's last Bindings. So it waits until
// those in flight have ended, and then lists afresh.
void RunningEngine::TakeOver() {
  if (leading_ || !lease_->IsHeld()) return;
  if (!list_at_)
    list_at_ =
        UptimeNow() + (lease_->WasAbandoned() ? ApiClusterOptions().bind_timeout
                                              : absl::ZeroDuration());
  if (UptimeNow() < *list_at_) return;
  if (!listed_at_) {
    watcher_.reset();
    listed_at_ = UptimeNow();
    watcher_.emplace(
        *client_, engine_,
        WatchOptions::ForMaxStaleness(engine_.options().max_staleness));
  }
  if (!engine_.HasListedSince(*listed_at_)) return;
  LOG(INFO) << "leading: scheduling the pods of "
            << absl::StrJoin(engine_.options().scheduled_names, ", ");
  leading_ = true;
  scheduler_->Lead(/*fence=*/lease_->WasAbandoned());
}

}  // namespace lodestone
