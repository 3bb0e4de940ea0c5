// How an answer ends: for one pod, for one outage, and as a whole.

#ifndef LODESTONE_INSIGHT_OUTCOME_H_
#define LODESTONE_INSIGHT_OUTCOME_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"

namespace lodestone {

// What becomes of a pod, from best to worst.
enum class Outcome : uint8_t {
  kFits,
  kStarting,
  kFitsByPreemption,
  kFitsLater,
  kFitsAfterScaleUp,
  kNotJudged,
  kFitsNowhere,
  kBlocked
};

// As in ExplainResponse.outcome.
inline constexpr std::array<const char*, 8> kOutcomeNames = {
    "fits",
    "starting",
    "fits by preemption",
    "fits later",
    "fits after scale-up",
    "not judged",
    "fits nowhere",
    "blocked"};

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

// What a pod passes on its way, in order.
enum class Stage : uint8_t {
  kCreated,
  kConsidered,
  kGivenNode,
  kGivenNewNode,
  kStarted
};

// As in ExplainResponse.stage.
inline const char* NameOf(Stage stage) {
  constexpr std::array kNames = {"created", "considered", "given a node",
                                 "given a new node", "started"};
  return kNames[static_cast<size_t>(stage)];
}

// What the loss of one domain does, from best to worst.
enum class OutageOutcome : uint8_t {
  kSurvived,
  kNotJudged,
  kLosesPods,
  kNotSurvived
};

// As in SimulateResponse.Outage.outcome.
inline const char* NameOf(OutageOutcome outcome) {
  constexpr std::array kNames = {"survived", "not judged", "loses pods",
                                 "not survived"};
  return kNames[static_cast<size_t>(outcome)];
}

// Of a whole answer, from best to worst.
enum class Verdict : uint8_t { kPass, kWarn, kFail };

// As in each answer's field `verdict`.
inline const char* NameOf(Verdict verdict) {
  constexpr std::array kNames = {"pass", "warn", "fail"};
  return kNames[static_cast<size_t>(verdict)];
}

inline Verdict VerdictOf(Outcome outcome) {
  if (GetsNoNode(outcome)) return Verdict::kFail;
  return outcome == Outcome::kNotJudged ? Verdict::kWarn : Verdict::kPass;
}

// An unknown name must not let a pipeline go on, so it fails.
inline Verdict VerdictNamed(absl::string_view name) {
  if (name == NameOf(Verdict::kPass)) return Verdict::kPass;
  return name == NameOf(Verdict::kWarn) ? Verdict::kWarn : Verdict::kFail;
}

// Sets the answer's verdict, unless it has a worse one.
template <typename Answer>
void AddVerdict(Verdict verdict, Answer& answer) {
  if (answer.verdict().empty() || VerdictNamed(answer.verdict()) < verdict)
    answer.set_verdict(NameOf(verdict));
}

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_OUTCOME_H_
