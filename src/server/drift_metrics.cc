#include "server/drift_metrics.h"

#include "absl/status/statusor.h"
#include "glog/logging.h"
#include "insight/insight.h"

namespace lodestone {

void AuditMetrics::Update(View& view) {
  const absl::StatusOr<v1::AuditResponse> audit = Audit(view, {});
  LOG_IF(WARNING, !audit.ok() && !absl::IsCancelled(audit.status()))
      << "cannot audit: " << audit.status().message();
  if (!audit.ok()) return;
  const MutexLock lock(mutex_);
  audited_at_ = view.now();
  violations_.clear();
  for (const v1::Finding& finding : audit->findings()) {
    if (finding.severity() != "violation") continue;
    const std::string& pod = finding.pods(0);
    violations_[{pod.substr(0, pod.find('/')), finding.check()}] +=
        finding.pod_count();
  }
}

void AuditMetrics::AddTo(Scrape& scrape) {
  const MutexLock lock(mutex_);
  if (audited_at_ == absl::InfinitePast()) return;
  scrape
      .Family("lodestone_audit_timestamp_seconds",
              "When the latest audit began.")
      .Sample(absl::ToUnixSeconds(audited_at_));
  scrape.Family("lodestone_audit_violations",
                "Running pods that break a required rule.");
  for (const auto& [key, count] : violations_)
    scrape.Sample(count, {{"namespace", key.first}, {"rule", key.second}});
}

void AddRebalanceMetrics(const RebalanceStats& stats, Scrape& scrape) {
  scrape.Family("lodestone_rebalance_moves_total",
                "Moves, by what came of them.");
  for (const auto& [result, count] : stats.moves)
    scrape.Sample(count, {{"result", result}});
  scrape
      .Family("lodestone_rebalance_open_moves",
              "Moves whose replacement is not yet ready.")
      .Sample(stats.open_moves);
  scrape
      .Family("lodestone_rebalance_stalled",
              "1 while a replacement is overdue, and holds up its namespace.")
      .Sample(stats.stalled ? 1 : 0);
}

}  // namespace lodestone
