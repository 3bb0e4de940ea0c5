#ifndef LODESTONE_SERVER_BACKEND_H_
#define LODESTONE_SERVER_BACKEND_H_

#include <functional>
#include <memory>
#include <stop_token>
#include <utility>

#include "absl/status/status.h"
#include "client/cluster.h"
#include "engine/index_replica.h"
#include "engine/view.h"
#include "extender/extender.h"
#include "server/metrics.h"
#include "server/worker.h"
#include "shadow/disagreement.h"
#include "shadow/shadow.h"

namespace lodestone {

// What the listeners share, and the threads that keep slow requests away from
// the scheduler's calls. Thread-safe. It must outlive the listeners.
class Backend {
 public:
  // All must outlive this. `shadow` is null unless that mode is on.
  Backend(Extender& extender, Metrics& metrics, const Shadow* shadow = nullptr)
      : extender_(extender),
        metrics_(metrics),
        shadow_(shadow),
        replica_(extender.engine()) {}

  Extender& extender() const { return extender_; }
  Metrics& metrics() const { return metrics_; }
  const Shadow* shadow() const { return shadow_; }

  // Queues a question, which stops early once `abandoned` says that its asker
  // has left. If it cannot be run, `fail` is called instead. With `past`, it is
  // about the cluster that this has kept.
  void Ask(std::stop_token abandoned, std::function<void(View&)> question,
           const Cluster::Done& fail,
           std::shared_ptr<const Disagreement> past = nullptr);

  // Queues a call of the scheduler's that would take long to read.
  absl::Status RunLargeCall(std::function<void()> call) {
    return large_calls_.Submit(std::move(call));
  }

  // Frees what questions have left idle, and says whether there was any.
  bool FreeIfIdle() { return replica_.FreeIfIdle(); }

  // For shutdown: stops the question under way, and fails all later ones.
  void CancelQuestions() { stopping_.request_stop(); }

 private:
  Extender& extender_;
  Metrics& metrics_;
  const Shadow* const shadow_;
  IndexReplica replica_;
  std::stop_source stopping_;
  Worker questions_{"questions"};
  Worker large_calls_{"large calls"};
};

}  // namespace lodestone

#endif  // LODESTONE_SERVER_BACKEND_H_
