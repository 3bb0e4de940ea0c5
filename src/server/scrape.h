#ifndef LODESTONE_SERVER_SCRAPE_H_
#define LODESTONE_SERVER_SCRAPE_H_

#include <cstddef>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "prometheus/metric_family.h"
#include "prometheus/text_serializer.h"

namespace lodestone {

// Figures that are kept elsewhere, and read once for each scrape.
class Scrape {
 public:
  using LabelValues = std::vector<prometheus::ClientMetric::Label>;

  explicit Scrape(std::vector<prometheus::MetricFamily> families)
      : families_(std::move(families)) {}

  // Starts the family that samples go to. A name in "_total" is a counter's.
  Scrape& Family(const std::string& name, const char* help) {
    families_.push_back({.name = name,
                         .help = help,
                         .type = name.ends_with("_total")
                                     ? prometheus::MetricType::Counter
                                     : prometheus::MetricType::Gauge});
    return *this;
  }

  template <typename Number>
  void Sample(Number value, LabelValues labels = {}) {
    prometheus::ClientMetric& sample = families_.back().metric.emplace_back();
    sample.counter.value = sample.gauge.value = static_cast<double>(value);
    sample.label = std::move(labels);
  }

  // `values` has `bounds`, `counts` with one more for what is above them, and
  // `sum`.
  template <typename Values>
  void Distribution(const Values& values, LabelValues labels = {}) {
    families_.back().type = prometheus::MetricType::Histogram;
    Sample(0, std::move(labels));
    auto& histogram = families_.back().metric.back().histogram;
    histogram.sample_sum = values.sum;
    for (size_t i = 0; i < values.counts.size(); ++i) {
      histogram.sample_count += values.counts[i];
      histogram.bucket.push_back(
          {histogram.sample_count,
           i < values.bounds.size() ? values.bounds[i]
                                    : std::numeric_limits<double>::infinity()});
    }
  }

  // A family with no sample is left out if it may be a histogram.
  std::string Text() {
    std::erase_if(families_, [](const prometheus::MetricFamily& family) {
      return family.metric.empty() &&
             family.name.ends_with("_duration_seconds");
    });
    return prometheus::TextSerializer().Serialize(families_);
  }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace lodestone

#endif  // LODESTONE_SERVER_SCRAPE_H_
