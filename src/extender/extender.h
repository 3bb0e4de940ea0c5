#ifndef LODESTONE_EXTENDER_EXTENDER_H_
#define LODESTONE_EXTENDER_EXTENDER_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/cluster.h"
#include "engine/engine.h"
#include "engine/transaction.h"
#include "extender/options.h"
#include "extender/stats.h"
#include "extender/step.h"
#include "extender/verbs.h"
#include "index/index.h"
#include "model/object.h"

namespace lodestone {

// kube-scheduler's verbs, answered by an engine. Thread-safe.
//
// Until the engine is ready, every verb fails with Unavailable. The message of
// any error is what the scheduler should get as `Error`.
class Extender final : private Observer {
 public:
  // A call that names more nodes is refused, so that none holds the lock long.
  static constexpr size_t kMaxNodes = 200'000;

  // `engine` must outlive this, and its cluster must have no call pending when
  // this is destroyed.
  explicit Extender(Engine& engine, const ExtenderOptions& options = {});
  ~Extender() override;

  Engine& engine() const { return engine_; }

  absl::Status Ready() { return Prefixed(engine_.Ready()); }

  absl::StatusOr<FilterResult> Filter(const PodPtr& pod, Offer offer);

  // A priority from 0 to 10 for each offered node, in order.
  absl::StatusOr<std::vector<int>> Prioritize(const PodPtr& pod, Offer offer);

  // Calls `done` exactly once, on any thread, perhaps before returning.
  void Bind(const PodRef& pod, const std::string& node,
            const Cluster::Done& done);

  // Narrows the scheduler's candidates to the one, if any, worth evicting from.
  absl::StatusOr<std::vector<Victims>> Preempt(const PodPtr& pod,
                                               std::vector<Victims> candidates);

  Stats GetStats();

  // Nominates and wakes pods. Call it every Engine::kTickInterval.
  void Tick();

 private:
  void OnChange(Transaction& transaction, const Index::Change& change) override;

  // Runs `verb`, a function of a Step, about so many nodes, if it may run.
  template <typename Verb>
  auto Run(size_t nodes, Verb verb);

  Engine& engine_;
  const bool is_shadow_;
  // The engine's lock guards these.
  Step::State state_;
  Uptime hurries_until_ = kLongAgo;
};

}  // namespace lodestone

#endif  // LODESTONE_EXTENDER_EXTENDER_H_
