// The pods of the model tests, and their rules by plain scanning.

#ifndef LODESTONE_TESTS_SUPPORT_MODEL_POD_H_
#define LODESTONE_TESTS_SUPPORT_MODEL_POD_H_

#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/support/objects.h"

namespace lodestone {

inline constexpr int kZoneLimit = 2;

// A pod's app is also its rule: "host" and "zone" keep away from their like,
// "limit" has a maximum for each zone, and "plain" has none.
struct ModelPod {
  std::string name;
  std::string app;
  int cpu = 0;
  int priority = 0;
  bool served = true;
  std::string node;
};

inline PodYaml YamlOf(const ModelPod& pod) {
  PodYaml yaml{.name = pod.name,
               .node = pod.node,
               .labels = "app: " + pod.app,
               .spec = absl::StrCat(
                   Requesting(absl::StrCat("cpu: ", pod.cpu)),
                   ", priority: ", pod.priority,
                   ", schedulerName: ", pod.served ? "ours" : "theirs")};
  if (pod.app == "host" || pod.app == "zone") {
    yaml.spec +=
        ", " + RequiredAntiAffinity("app: " + pod.app,
                                    pod.app == "host" ? kHostname : "zone");
  } else if (pod.app == "limit" && pod.served) {
    yaml.annotations = RulesAnnotation(
        absl::StrCat("maxPerDomain: [{topologyKey: zone, maxPods: ", kZoneLimit,
                     ", labelSelector: {matchLabels: {app: limit}}}]"));
  }
  return yaml;
}

inline PodPtr Make(const ModelPod& pod) { return MakePod(YamlOf(pod)); }

// Nodes have four CPUs. `zones` has the zone of each.
inline bool FitsAmong(const ModelPod& pod, const std::string& node,
                      const std::vector<ModelPod>& others,
                      const std::map<std::string, int>& zones) {
  int cpu = pod.cpu;
  int alike = 0;
  for (const ModelPod& other : others) {
    if (other.node == node) cpu += other.cpu;
    const bool near = pod.app == "host"
                          ? other.node == node
                          : zones.at(other.node) == zones.at(node);
    if (near && other.app == pod.app) ++alike;
  }
  return (pod.cpu == 0 || cpu <= 4) &&
         (pod.app == "plain" || alike < (pod.app == "limit" ? kZoneLimit : 1));
}

}  // namespace lodestone

#endif  // LODESTONE_TESTS_SUPPORT_MODEL_POD_H_
