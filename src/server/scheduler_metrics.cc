#include "server/scheduler_metrics.h"

#include <string>

#include "absl/strings/str_cat.h"

namespace lodestone {

void AddSchedulerMetrics(const SchedulerStats& stats, const std::string& lease,
                         Scrape& scrape) {
  scrape.Family("scheduler_schedule_attempts_total",
                "Attempts to place a pod.");
  for (const auto& [key, histogram] : stats.attempts)
    scrape.Sample(histogram.Count(),
                  {{"profile", key.first}, {"result", key.second}});
  scrape.Family("scheduler_scheduling_attempt_duration_seconds",
                "Time of an attempt, with its Binding.");
  for (const auto& [key, histogram] : stats.attempts)
    scrape.Distribution(histogram,
                        {{"profile", key.first}, {"result", key.second}});
  scrape
      .Family("scheduler_scheduling_algorithm_duration_seconds",
              "Time of a decision.")
      .Distribution(stats.decisions);
  scrape.Family("scheduler_pod_scheduling_sli_duration_seconds",
                "Time from a pod's arrival in the queue to its Binding.");
  for (const auto& [attempts, histogram] : stats.waits)
    scrape.Distribution(histogram, {{"attempts", absl::StrCat(attempts)}});
  scrape.Family("scheduler_pending_pods", "Pods that wait, by queue.");
  for (const auto& [queue, count] : stats.pending)
    scrape.Sample(count, {{"queue", queue}});
  scrape.Family(
      "scheduler_unschedulable_pods",
      "Unschedulable pods, once for each rule that turned a node down.");
  for (const auto& [key, count] : stats.unschedulable)
    scrape.Sample(count, {{"plugin", key.first}, {"profile", key.second}});
  scrape.Family("scheduler_preemption_attempts_total", "Searches for victims.")
      .Sample(stats.preemption_attempts);
  scrape.Family("scheduler_preemption_victims", "Victims of each preemption.")
      .Distribution(stats.victims);
  scrape.Family("leader_election_master_status", "1 if this replica decides.")
      .Sample(stats.leading, {{"name", lease}});

  scrape
      .Family("lodestone_pods_awaiting_claims",
              "Pods that have a node, and wait for their volumes.")
      .Sample(stats.awaiting_claims);
  scrape
      .Family("lodestone_writes_in_flight",
              "Bindings and patches of the loop that have had no reply.")
      .Sample(stats.writes_in_flight);
  scrape
      .Family("lodestone_write_limit",
              "The bound on those, which falls when the API server is slow.")
      .Sample(stats.write_limit);
  scrape.Family("lodestone_events_queued", "Events that wait to be written.")
      .Sample(stats.events_queued);
  scrape
      .Family("lodestone_deallocations_total",
              "Allocations of devices that were given up.")
      .Sample(stats.deallocations);
  scrape.Family("lodestone_events_written_total", "Events that were written.")
      .Sample(stats.events_written);
  scrape
      .Family("lodestone_events_dropped_total",
              "Events that were dropped from a full queue, or refused.")
      .Sample(stats.events_dropped);
}

void AddRequestMetrics(const RequestCounts& requests, const std::string& host,
                       Scrape& scrape) {
  scrape.Family(
      "rest_client_requests_total",
      "Requests to the API server, but for lists, watches and the Lease.");
  for (const auto& [key, count] : requests)
    scrape.Sample(count, {{"code", key.second == 0 ? "<error>"
                                                   : absl::StrCat(key.second)},
                          {"host", host},
                          {"method", key.first}});
}

}  // namespace lodestone
