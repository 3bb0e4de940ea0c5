// Figures on running pods that break their rules, and on the moves that mend
// them.

#ifndef LODESTONE_SERVER_DRIFT_METRICS_H_
#define LODESTONE_SERVER_DRIFT_METRICS_H_

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/time/time.h"
#include "base/mutex.h"
#include "engine/view.h"
#include "rebalance/rebalancer.h"
#include "server/scrape.h"

namespace lodestone {

// What the latest audit of the whole cluster found. Thread-safe.
class AuditMetrics {
 public:
  // Audits `view`. If that fails, the last figures stay.
  void Update(View& view);
  // Adds nothing before the first audit.
  void AddTo(Scrape& scrape);

 private:
  Mutex mutex_;
  absl::Time audited_at_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
  // Pods, by namespace and rule.
  std::map<std::pair<std::string, std::string>, int64_t> violations_
      ABSL_GUARDED_BY(mutex_);
};

void AddRebalanceMetrics(const RebalanceStats& stats, Scrape& scrape);

}  // namespace lodestone

#endif  // LODESTONE_SERVER_DRIFT_METRICS_H_
