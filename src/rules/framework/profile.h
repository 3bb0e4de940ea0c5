#ifndef LODESTONE_RULES_FRAMEWORK_PROFILE_H_
#define LODESTONE_RULES_FRAMEWORK_PROFILE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/symbol.h"
#include "model/spread.h"

namespace lodestone {

struct Rule;

// Which rules decide, and how scores are made.
struct Profile {
  enum class Strategy { kLeastAllocated, kMostAllocated, kLeastFragmented };

  struct WeightedRule {
    const Rule* rule;
    int64_t weight;
  };
  struct WeightedResource {
    Symbol name;
    int64_t weight;
  };

  // Every rule, with kube-scheduler's default weights and arguments.
  static Profile Default();

  // Keeps only the named Kubernetes filters. Lodestone's own rules cannot be
  // turned off. An unknown name is an error that lists the known ones.
  absl::Status SelectFilters(const std::vector<std::string>& names);
  // Weighs the named score; zero turns it off. An unknown name is an error.
  absl::Status SetWeight(absl::string_view name, int64_t weight);

  // Going to or from kLeastFragmented also resets the resources, and the
  // weights of the scores that would outvote it.
  void SetStrategy(Strategy next);

  // What is checked on the nodes that the scheduler offers, in filter order.
  // Explanations, steering and preemption check every rule, since the
  // scheduler applies the others itself.
  std::vector<const Rule*> filters;
  std::vector<WeightedRule> scores;

  Strategy strategy = Strategy::kLeastAllocated;
  std::vector<WeightedResource> fit_resources;
  std::vector<Symbol> balanced_resources;
  int64_t hard_pod_affinity_weight = 1;

  // For pods that have none. Their selectors come from each pod's Services and
  // controller.
  std::vector<SpreadConstraint> default_constraints;
  // True for kube-scheduler's built-in constraints, which also score a node
  // that lacks one of their keys. False for a configured list.
  bool system_default_constraints = true;
};

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_PROFILE_H_
