// Compares the decisions of another scheduler with the engine's.

#ifndef LODESTONE_SHADOW_COMPARE_H_
#define LODESTONE_SHADOW_COMPARE_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "absl/time/time.h"
#include "base/symbol.h"
#include "engine/decider.h"
#include "model/object.h"
#include "shadow/arrivals.h"
#include "shadow/history.h"

namespace lodestone {

// What Lodestone makes of one decision.
struct Comparison {
  enum class Result : uint8_t { kAgreed, kDisagreed, kNotJudged };
  // Why it is not judged.
  enum class Doubt : uint8_t { kOrderOrLag, kRules, kSkipped };
  // Lodestone's victims, beside the other scheduler's.
  enum class Victims : uint8_t { kSame, kEqual, kMilder, kHarsher };

  static Comparison NotJudged(Doubt doubt) {
    return {.result = Result::kNotJudged, .doubt = doubt};
  }

  Result result = Result::kAgreed;
  Doubt doubt = Doubt::kOrderOrLag;
  // It agrees once decisions whose writes came later are counted first.
  bool is_reordered = false;
  // Of the node, by score. Nodes that tie share the higher rank.
  std::optional<int64_t> rank;
  std::optional<absl::Duration> decision_time;
  std::optional<Victims> victims;
  // Of a disagreement: the node that it is about, and the rest of a sentence
  // about the pod.
  Symbol node;
  std::string text;
};

// The cluster as it was just before a decision was written, with what came
// earlier and what has arrived since.
struct Moment {
  Decider decide;
  const History& history;
  const std::deque<Arrival>& later;
};

// `pod` is the snapshot's, and pending. Neither changes anything.
Comparison CompareBinding(const Moment& moment, const PodPtr& pod,
                          const Symbol& node);
// For a pod that is marked Unschedulable. It has preempted if it is nominated.
Comparison CompareRefusal(const Moment& moment, const PodPtr& pod);

}  // namespace lodestone

#endif  // LODESTONE_SHADOW_COMPARE_H_
