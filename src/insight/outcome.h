#ifndef LODESTONE_INSIGHT_OUTCOME_H_
#define LODESTONE_INSIGHT_OUTCOME_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"

namespace lodestone {

// What becomes of a pod, from best to worst.
enum class Outcome : uint8_t {
  kFits,
  kFitsByPreemption,
  kFitsLater,
  kNotJudged,
  kFitsNowhere,
  kBlocked
};

// As in ExplainResponse.outcome.
inline constexpr std::array<const char*, 6> kOutcomeNames = {
    "fits",       "fits by preemption", "fits later",
    "not judged", "fits nowhere",       "blocked"};

inline const char* NameOf(Outcome outcome) {
  return kOutcomeNames[static_cast<size_t>(outcome)];
}

// A name that a newer Lodestone gave counts as not judged.
inline Outcome OutcomeNamed(absl::string_view name) {
  const auto* found =
      std::find(kOutcomeNames.begin(), kOutcomeNames.end(), name);
  return found == kOutcomeNames.end()
             ? Outcome::kNotJudged
             : static_cast<Outcome>(found - kOutcomeNames.begin());
}

inline bool GetsNoNode(Outcome outcome) {
  return outcome > Outcome::kNotJudged;
}

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_OUTCOME_H_
