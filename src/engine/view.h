#ifndef LODESTONE_ENGINE_VIEW_H_
#define LODESTONE_ENGINE_VIEW_H_

#include <algorithm>
#include <cstdint>
#include <functional>
#include <stop_token>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "engine/decider.h"
#include "engine/decision.h"
#include "engine/options.h"
#include "index/index.h"
#include "index/node_table.h"
#include "index/savepoint.h"
#include "index/time_budget.h"
#include "model/evidence.h"
#include "model/object.h"
#include "model/pod.h"
#include "workloads/replacements.h"

namespace lodestone {

// One question's own cluster, to change at will: all is undone when this ends.
// No decision waits for it.
class View {
 public:
  static constexpr absl::Duration kTimeLimit = absl::Minutes(2);

  // `index` and `options` must outlive this, and nothing else may use the index
  // meanwhile. `stop` says that the asker has left. The nodes that the pods'
  // conditions say are held for them are held in the view.
  View(Index& index, const EngineOptions& options, std::stop_token stop = {});

  Index& index() { return index_; }
  const Index& index() const { return index_; }
  const NodeTable& nodes() const { return index_.nodes(); }
  const EngineOptions& options() const { return options_; }

  const ObjectStore& objects() const { return index_.objects(); }
  absl::Time now() const { return began_.wall; }
  const Evidence& evidence() const { return *options_.evidence; }
  // How long ago something was reported, at a time in Unix seconds. A
  // snapshot's reports do not age. Zero for an unknown time.
  absl::Duration AgeOfReport(int64_t time) const {
    if (time == 0) return absl::ZeroDuration();
    return std::max(
        absl::ZeroDuration(),
        evidence().taken_at().value_or(now()) - absl::FromUnixSeconds(time));
  }

  // `pod` must outlive the decision. A view's time stands still.
  Decision Decide(const Pod& pod) { return decider()(pod); }
  Decider decider() { return {index_, demands_, options_, began_.wall}; }

  Replacements& replacements() { return replacements_; }

  // The pods for which `wanted` holds, by namespace and name.
  std::vector<PodPtr> Pods(absl::FunctionRef<bool(const Pod&)> wanted =
                               [](const Pod&) { return true; }) const;

  // Long work calls Tick() for each pod that it is done with, and `listener`
  // hears of it.
  void OnTick(std::function<void()> listener) {
    on_tick_ = std::move(listener);
  }
  void Tick() {
    ++ticks_;
    if (on_tick_) on_tick_();
  }
  int64_t ticks() const { return ticks_; }

  // Cancelled once the asker has left, and ResourceExhausted after kTimeLimit.
  // From then on decisions are quick and wrong, so check this before answering.
  absl::Status CheckStopped() const;
  static absl::Status Cancelled() {
    return absl::CancelledError("the question was cancelled");
  }

 private:
  Index& index_;
  const EngineOptions& options_;
  const std::stop_token stop_;
  const Instant began_;
  const TimeBudget budget_;
  const Savepoint savepoint_;
  DemandCache demands_;
  Replacements replacements_{index_.objects()};
  std::function<void()> on_tick_;
  int64_t ticks_ = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_VIEW_H_
