#ifndef LODESTONE_ENGINE_STAND_IN_H_
#define LODESTONE_ENGINE_STAND_IN_H_

#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "model/pod.h"

namespace lodestone {

// No real pod's name can hold this.
inline constexpr absl::string_view kStandInMark = "#stand-in-";

// A pod like `model` that exists nowhere, and keeps the place of one that is
// yet to be created.
inline PodPtr StandInFor(const Pod& model, int number = 0) {
  return std::make_shared<Pod>(Pod{
      {.ns = model.ns, .name = absl::StrCat(model.name, kStandInMark, number)},
      model.labels,
      model.spec});
}

inline bool IsStandIn(const Pod& pod) {
  return absl::StrContains(pod.name, kStandInMark);
}

// Whether `held` keeps a place for the next pod of the controller of `pod`. The
// stand-ins of a gang are its planner's to give out.
inline bool KeepsPlaceFor(const Pod& held, const Pod& pod) {
  return held.spec->owner_name == pod.spec->owner_name && held.ns == pod.ns &&
         held.spec->owner_kind_name == pod.spec->owner_kind_name &&
         held.spec->gang.name.empty() && IsStandIn(held);
}

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_STAND_IN_H_
