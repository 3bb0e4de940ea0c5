#ifndef LODESTONE_ENGINE_OPTIONS_H_
#define LODESTONE_ENGINE_OPTIONS_H_

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "model/evidence.h"
#include "model/features.h"
#include "model/pod.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/profile.h"
#include "rules/framework/rule.h"

namespace lodestone {

struct EngineOptions {
  bool Serves(const PodSpec& spec) const {
    return scheduler_names.empty() ||
           std::ranges::count(scheduler_names, spec.scheduler_name.view()) >
               0 ||
           Schedules(spec) || profiles.contains(spec.scheduler_name);
  }
  bool Schedules(const PodSpec& spec) const {
    return std::ranges::count(scheduled_names, spec.scheduler_name.view()) > 0;
  }
  // Whether the pod is in a gang that is placed whole.
  bool KeepsGangOf(const PodSpec& spec) const {
    if (spec.gang.name.empty()) return false;
    if (Schedules(spec)) return true;
    return assumes_gangs &&
           std::ranges::count(scheduler_names, spec.scheduler_name.view()) ==
               0 &&
           (spec.gang.is_in_annotation() ||
            spec.scheduler_name != "default-scheduler");
  }

  const Profile& ProfileOf(const PodSpec& spec) const {
    const auto own = profiles.find(spec.scheduler_name);
    return own == profiles.end() ? profile : own->second;
  }
  // The filters that no scheduler applies behind Lodestone.
  Rules FiltersOf(const PodSpec& spec) const {
    return Schedules(spec) ? AllRules() : Rules(profile.filters);
  }

  // All must outlive the result.
  CompiledPod Compile(const Index& index, const Pod& pod,
                      absl::Time now) const {
    return {index, ProfileOf(*pod.spec), pod, now, KeepsGangOf(*pod.spec)};
  }

  // The schedulerNames served. Empty serves all.
  std::vector<std::string> scheduler_names;
  // Those whose pods Lodestone places by itself.
  std::vector<std::string> scheduled_names;
  // For questions: a scheduler that is not known to call the extender is taken
  // to keep gangs whole.
  bool assumes_gangs = false;

  Profile profile = Profile::Default();
  // For the schedulerNames that score otherwise. Their filters are those above.
  absl::flat_hash_map<Symbol, Profile> profiles;

  FeatureOverrides features;

  // A scheduler may wait ten minutes for volumes before it binds.
  absl::Duration reservation_timeout = absl::Minutes(11);
  // The engine is not ready once any watch has been silent for this long.
  absl::Duration max_staleness = absl::Minutes(3);

  Clock clock = SystemClock();

  // For questions. Never null.
  std::shared_ptr<const Evidence> evidence = std::make_shared<SavedEvidence>();
};

}  // namespace lodestone

#endif  // LODESTONE_ENGINE_OPTIONS_H_
