#include "server/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <fstream>
#include <functional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "model/kind.h"
#include "server/scrape.h"

namespace lodestone {
namespace {

// In the order of Verb.
constexpr std::array kVerbNames = {"filter",  "prioritize", "bind",
                                   "preempt", "explain",    "simulate",
                                   "audit",   "rebalance"};

// From a usual filter call up to the 5 s that the scheduler waits.
constexpr std::array kBuckets = {0.0001, 0.00025, 0.0005, 0.001, 0.0025,
                                 0.005,  0.01,    0.025,  0.05,  0.1,
                                 0.25,   0.5,     1.0,    2.5,   5.0};

struct Field {
  const char* name;
  int64_t Stats::*value;
  const char* help;
};

constexpr auto kCounters = std::to_array<Field>({
    {"unschedulable", &Stats::unschedulable,
     "Filter calls that turned down every node."},
    {"reservations", &Stats::reservations, "Nodes reserved for a pod."},
    {"reservations_expired", &Stats::reservations_expired,
     "Reservations that timed out with no bind."},
    {"binds", &Stats::binds, "Pods bound."},
    {"binds_refused", &Stats::binds_refused,
     "Binds that the last check stopped."},
    {"binds_failed", &Stats::binds_failed, "Binds that the API server failed."},
    {"sample_misses", &Stats::sample_misses,
     "Filter calls whose offer missed every node that fits."},
    {"steers", &Stats::steers, "Nodes held for a steered pod."},
    {"steered_pods", &Stats::steered_pods, "Distinct pods steered."},
    {"steers_passed_over", &Stats::steers_passed_over,
     "Nominated nodes that the scheduler passed over."},
    {"wakes", &Stats::wakes, "Rejected pods woken because there is room."},
    {"spin_brakes", &Stats::spin_brakes,
     "Errors answered to make a spinning pod back off."},
    {"preemptions", &Stats::preemptions,
     "Preemptions that Lodestone ran itself."},
    {"evictions", &Stats::evictions, "Victims of those preemptions."},
    {"writes_failed", &Stats::writes_failed,
     "Status patches and deletions that failed."},
});

constexpr auto kGauges = std::to_array<Field>({
    {"open_reservations", &Stats::open_reservations,
     "Pods that count on a node before the watch shows them bound."},
    {"open_nominations", &Stats::open_nominations,
     "Nodes being held for a nominated pod."},
    {"waiting_pods", &Stats::waiting_pods,
     "Rejected pods that will be woken when there is room."},
    {"index_placed_pods", &Stats::placed_pods, "Pods on nodes in the index."},
    {"index_selectors", &Stats::selectors,
     "Selectors whose matches the index counts."},
    {"index_terms", &Stats::terms, "Distinct terms of running pods."},
    {"index_symbols", &Stats::symbols, "Interned strings."},
});

void AddWatches(const Stats& stats, Scrape& scrape) {
  const auto add = [&](const char* name, const char* help, auto read) {
    scrape.Family(name, help);
    for (const KindInfo& info : kKinds) {
      if (stats.watches[info.kind].unlisted) continue;
      scrape.Sample(std::invoke(read, stats.watches[info.kind]),
                    {{"kind", std::string(info.name)}});
    }
  };
  add("lodestone_objects", "Objects in the snapshot.", &Stats::Watch::objects);
  add("lodestone_watch_age_seconds", "Time since the watch was heard from.",
      [](const Stats::Watch& watch) {
        return absl::ToDoubleSeconds(watch.age);
      });
  add("lodestone_watch_lists_total", "Full lists, the first one included.",
      &Stats::Watch::lists);
  add("lodestone_watch_skipped_total", "Objects that could not be parsed.",
      &Stats::Watch::skipped);
  scrape.Family("lodestone_kind_unlisted",
                "1 if an optional kind cannot be read, so that what depends on "
                "it is not judged.");
  for (const KindInfo& info : kKinds) {
    if (info.need != Need::kRequired)
      scrape.Sample(stats.watches[info.kind].unlisted ? 1 : 0,
                    {{"kind", std::string(info.name)}});
  }
}

void AddProcess(Scrape& scrape) {
  if (rusage usage{}; getrusage(RUSAGE_SELF, &usage) == 0) {
    scrape.Family("process_cpu_seconds_total", "User and system CPU time.")
        .Sample(
            absl::ToDoubleSeconds(absl::DurationFromTimeval(usage.ru_utime) +
                                  absl::DurationFromTimeval(usage.ru_stime)));
  }
  int64_t pages = 0;
  int64_t resident_pages = 0;
  if (std::ifstream("/proc/self/statm") >> pages >> resident_pages) {
    scrape.Family("process_resident_memory_bytes", "Resident memory.")
        .Sample(resident_pages * sysconf(_SC_PAGESIZE));
  }
}

}  // namespace

// Labels are resolved once, since looking one up takes a lock.
struct Metrics::Series {
  prometheus::Registry registry;
  std::array<prometheus::Histogram*, kVerbNames.size()> durations{};
  std::array<prometheus::Counter*, kVerbNames.size()> errors{};
  prometheus::Counter* tls_reloads = nullptr;
  prometheus::Counter* tls_reload_errors = nullptr;
  std::function<void(Scrape&)> more;
};

Metrics::Metrics(const std::string& version)
    : series_(std::make_unique<Series>()) {
  prometheus::Registry& registry = series_->registry;
  const auto counter = [&](const char* name, const char* help) {
    return &prometheus::BuildCounter().Name(name).Help(help).Register(registry);
  };
  auto& durations = prometheus::BuildHistogram()
                        .Name("lodestone_request_duration_seconds")
                        .Help("Time from a whole request to its reply.")
                        .Register(registry);
  auto* errors = counter("lodestone_request_errors_total",
                         "Requests answered with an error of any kind.");
  for (size_t i = 0; i < kVerbNames.size(); ++i) {
    series_->durations[i] =
        &durations.Add({{"verb", kVerbNames[i]}},
                       std::vector<double>(kBuckets.begin(), kBuckets.end()));
    series_->errors[i] = &errors->Add({{"verb", kVerbNames[i]}});
  }
  series_->tls_reloads =
      &counter("lodestone_tls_reloads_total", "Rotations of the TLS files.")
           ->Add({});
  series_->tls_reload_errors =
      &counter("lodestone_tls_reload_errors_total",
               "Readings of the TLS files that could not be used.")
           ->Add({});
  prometheus::BuildGauge()
      .Name("lodestone_build_info")
      .Help("Always 1, labelled with the version.")
      .Register(registry)
      .Add({{"version", version}})
      .Set(1);
}

Metrics::~Metrics() = default;

void Metrics::RecordRequest(Verb verb, Stopwatch::time_point start,
                            bool failed) {
  const auto i = static_cast<size_t>(verb);
  series_->durations[i]->Observe(
      std::chrono::duration<double>(Stopwatch::now() - start).count());
  if (failed) series_->errors[i]->Increment();
}

void Metrics::AddSource(std::function<void(Scrape&)> source) {
  series_->more = std::move(source);
}

void Metrics::RecordTlsReload(bool failed) {
  (failed ? series_->tls_reload_errors : series_->tls_reloads)->Increment();
}

std::string Metrics::Render(const Stats& stats, bool ready) const {
  Scrape scrape(series_->registry.Collect());
  scrape.Family("lodestone_ready", "1 if the snapshot is complete and fresh.")
      .Sample(ready);
  scrape.Family("lodestone_rejections_total",
                "Offered nodes turned down, by the first rule each failed.");
  for (const auto& [rule, count] : stats.rejections) {
    scrape.Sample(count, {{"rule", std::string(rule)}});
  }
  for (const Field& field : kCounters) {
    scrape.Family(absl::StrCat("lodestone_", field.name, "_total"), field.help)
        .Sample(stats.*field.value);
  }
  for (const Field& field : kGauges) {
    scrape.Family(absl::StrCat("lodestone_", field.name), field.help)
        .Sample(stats.*field.value);
  }
  AddWatches(stats, scrape);
  AddProcess(scrape);
  if (series_->more) series_->more(scrape);
  return scrape.Text();
}

}  // namespace lodestone
