#include <array>

#include "rules/framework/rule.h"

// The address of a Rule that another file of this folder defines.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared.
#define RULE(name)          \
  [] {                      \
    extern const Rule name; \
    return &name;           \
  }()

namespace lodestone {

Rules AllRules() {
  static const std::array rules = {
      RULE(kValidRules),
      RULE(kNodeUnschedulable),
      RULE(kNodeName),
      RULE(kTaintToleration),
      RULE(kNodeAffinity),
      RULE(kNodePorts),
      RULE(kNodeResourcesFit),
      RULE(kVolumeRestrictions),
      RULE(kNodeVolumeLimits),
      RULE(kVolumeBinding),
      RULE(kVolumeZone),
      RULE(kPodTopologySpread),
      RULE(kInterPodAffinity),
      RULE(kDynamicResources),
      RULE(kNodeDeclaredFeatures),
      RULE(kSchedulingGroup),
      RULE(kBalancedAllocation),
      RULE(kImageLocality),
      RULE(kCattle),
      RULE(kMaxPerDomain),
      RULE(kNodeVersion),
      RULE(kIndependentAffinity),
      RULE(kRelaxingSpread),
      RULE(kStrictPreferences),
      RULE(kGang),
  };
  return rules;
}

Rules RulesBeyondDemand() {
  static const auto& rules = *new auto(
      RulesWhere([](const Rule& rule) { return !rule.reads_only_demand; }));
  return rules;
}

}  // namespace lodestone
