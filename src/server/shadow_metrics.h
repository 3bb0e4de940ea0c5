#ifndef LODESTONE_SERVER_SHADOW_METRICS_H_
#define LODESTONE_SERVER_SHADOW_METRICS_H_

#include "server/scrape.h"
#include "shadow/report.h"

namespace lodestone {

void AddShadowMetrics(const ShadowReport& report, Scrape& scrape);

}  // namespace lodestone

#endif  // LODESTONE_SERVER_SHADOW_METRICS_H_
