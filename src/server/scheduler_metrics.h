#ifndef LODESTONE_SERVER_SCHEDULER_METRICS_H_
#define LODESTONE_SERVER_SCHEDULER_METRICS_H_

#include <string>

#include "client/api_cluster.h"
#include "scheduler/stats.h"
#include "server/scrape.h"

namespace lodestone {

// The own loop's figures, under kube-scheduler's names where it has them.
void AddSchedulerMetrics(const SchedulerStats& stats, const std::string& lease,
                         Scrape& scrape);

void AddRequestMetrics(const RequestCounts& requests, const std::string& host,
                       Scrape& scrape);

}  // namespace lodestone

#endif  // LODESTONE_SERVER_SCHEDULER_METRICS_H_
