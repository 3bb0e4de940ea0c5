#ifndef LODESTONE_SHADOW_REPORT_H_
#define LODESTONE_SHADOW_REPORT_H_

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/histogram.h"
#include "shadow/compare.h"
#include "shadow/disagreement.h"

namespace lodestone {

// In the order of the enums of Comparison, as the metrics have them.
inline constexpr auto kResultNames =
    std::to_array<const char*>({"agreed", "disagreed", "not_judged"});
inline constexpr auto kDoubtNames =
    std::to_array<const char*>({"order_or_lag", "rules", "skipped"});
inline constexpr auto kVictimsNames =
    std::to_array<const char*>({"same", "equal", "milder", "harsher"});

inline constexpr auto kRankBounds = DoublingFrom<14>(1);
// From a microsecond to over half an hour.
inline constexpr auto kTimeBounds = DoublingFrom<32>(1e-6);

// What a trial has found so far.
struct ShadowReport {
  void Add(const Comparison& comparison);

  // For a person. `server` is the URL at which disagreements are replayed, and
  // is empty once they no longer can be.
  std::string Summary(absl::string_view server) const;

  std::array<int64_t, kResultNames.size()> results{};
  std::array<int64_t, kDoubtNames.size()> doubts{};
  std::array<int64_t, kVictimsNames.size()> victims{};
  int64_t reordered = 0;
  Histogram<kRankBounds> ranks;
  // In seconds. A wait is from a pod's creation to its Binding.
  Histogram<kTimeBounds> waits;
  Histogram<kTimeBounds> decisions;
  // The first few, of different workloads. They are numbered from 1.
  std::vector<std::shared_ptr<const Disagreement>> kept;
};

}  // namespace lodestone

#endif  // LODESTONE_SHADOW_REPORT_H_
