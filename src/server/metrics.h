#ifndef LODESTONE_SERVER_METRICS_H_
#define LODESTONE_SERVER_METRICS_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "extender/stats.h"

namespace lodestone {

class Scrape;

// What a request asks for, over either transport.
enum class Verb : uint8_t {
  kFilter,
  kPrioritize,
  kBind,
  kPreempt,
  kExplain,
  kSimulate,
  kAudit,
  kRebalance,
};

// The Prometheus metrics of one server. Thread-safe.
class Metrics {
 public:
  using Stopwatch = std::chrono::steady_clock;

  explicit Metrics(const std::string& version);
  ~Metrics();

  // Counts a request that has just been answered.
  void RecordRequest(Verb verb, Stopwatch::time_point start, bool failed);
  void RecordTlsReload(bool failed);

  // Each scrape also gets what `source` adds. Call it once, before any.
  void AddSource(std::function<void(Scrape&)> source);

  // The text format, with the extender's own figures taken from `stats`.
  std::string Render(const Stats& stats, bool ready) const;

 private:
  struct Series;
  const std::unique_ptr<Series> series_;
};

}  // namespace lodestone

#endif  // LODESTONE_SERVER_METRICS_H_
