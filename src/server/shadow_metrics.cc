#include "server/shadow_metrics.h"

#include <cstddef>
#include <string>

namespace lodestone {

void AddShadowMetrics(const ShadowReport& report, Scrape& scrape) {
  const auto add = [&](const std::string& label, const auto& names,
                       const auto& counts) {
    for (size_t i = 0; i < names.size(); ++i)
      scrape.Sample(counts[i], {{label, names[i]}});
  };
  scrape.Family("lodestone_shadow_pods_total",
                "Pods that another scheduler bound or marked Unschedulable.");
  add("result", kResultNames, report.results);
  scrape.Family("lodestone_shadow_not_judged_total",
                "Those that were not judged.");
  add("reason", kDoubtNames, report.doubts);
  scrape.Family("lodestone_shadow_preemptions_total",
                "Preemptions, by how Lodestone's victims compare.");
  add("victims", kVictimsNames, report.victims);
  scrape.Family("lodestone_shadow_rank", "Lodestone's rank of each pod's node.")
      .Distribution(report.ranks);
  scrape
      .Family("lodestone_shadow_wait_duration_seconds",
              "Time from a pod's creation to its Binding.")
      .Distribution(report.waits);
  scrape
      .Family("lodestone_shadow_decision_duration_seconds",
              "Time that Lodestone took to decide.")
      .Distribution(report.decisions);
}

}  // namespace lodestone
