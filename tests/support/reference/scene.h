// What the reference's files share.

#ifndef LODESTONE_TESTS_SUPPORT_REFERENCE_SCENE_H_
#define LODESTONE_TESTS_SUPPORT_REFERENCE_SCENE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/reference/reference.h"

namespace lodestone::reference {

using Labels = google::protobuf::Map<std::string, std::string>;
using Constraint = k8s::TopologySpreadConstraint;
using Nodes = std::vector<const k8s::Node*>;

struct Placed {
  const k8s::Pod* pod;
  const k8s::Node* node;
};

// One pod to place, and the pods that count against it.
struct Scene {
  const Cluster* cluster;
  const Settings* settings;
  const k8s::Pod* pod;
  std::vector<Placed> placed;
  absl::Time now;
};

// Null if `map` lacks `key`.
template <typename Map>
const typename Map::mapped_type* Find(const Map& map, const std::string& key) {
  const auto it = map.find(key);
  return it == map.end() ? nullptr : &it->second;
}

inline const std::string* Label(const k8s::Node& node, const std::string& key) {
  return Find(node.metadata().labels(), key);
}

// Short names for the API's longest fields.
template <typename Affinity>
const auto& Required(const Affinity& affinity) {
  return affinity.requiredduringschedulingignoredduringexecution();
}
template <typename Affinity>
const auto& Preferred(const Affinity& affinity) {
  return affinity.preferredduringschedulingignoredduringexecution();
}

// matching.cc
bool Matches(const k8s::LabelSelector& selector, const Labels& labels);
bool Matches(const k8s::NodeSelectorTerm& term, const k8s::Node& node);
bool Matches(const k8s::NodeSelector& selector, const k8s::Node& node);
bool MatchesNodeAffinity(const k8s::Pod& pod, const k8s::Node& node);
bool Tolerates(const k8s::Pod& pod, const k8s::Taint& taint);
bool ToleratesHardTaints(const k8s::Pod& pod, const k8s::Node& node);
bool SameDomain(const k8s::Node& a, const k8s::Node& b, const std::string& key);
// Whether `term`, which `owner` carries, selects `other`.
bool Selects(const Cluster& cluster, const k8s::PodAffinityTerm& term,
             const k8s::Pod& owner, const k8s::Pod& other);
// The pods in the domain of `node` that the incoming pod's `term` selects.
int64_t CountInDomain(const Scene& scene, const k8s::PodAffinityTerm& term,
                      const k8s::Node& node);
const k8s::OwnerReference* ControllerOf(const k8s::Pod& pod);

// resources.cc
struct RequestOptions {
  // Count what a resize in progress holds.
  bool bound = false;
  // Count 100m and 200Mi for a container that names no request.
  bool for_scoring = false;
};
std::map<std::string, int64_t> Requests(const k8s::Pod& pod,
                                        RequestOptions options);
void CheckResources(const Scene& scene, const k8s::Node& node,
                    std::vector<Reason>& reasons);
int64_t FitScore(const Scene& scene, const k8s::Node& node);
int64_t BalanceScore(const Scene& scene, const k8s::Node& node);

// spread.cc
// By how many pods `node` would pass maxSkew; nothing if it lacks the key. Only
// nodes with the keys of all of `together` count.
std::optional<int64_t> SkewExcess(const Scene& scene,
                                  const Constraint& constraint,
                                  const std::vector<Constraint>& together,
                                  const k8s::Node& node);
void CheckSpread(const Scene& scene, const k8s::Node& node,
                 std::vector<Reason>& reasons);
std::vector<int64_t> SpreadScores(const Scene& scene, const Nodes& feasible);

// filters.cc: Kubernetes' filters.
std::vector<Reason> CheckKubernetesRules(const Scene& scene,
                                         const k8s::Node& node);

// scores.cc
std::map<std::string, std::vector<int64_t>> WeightedScores(
    const Scene& scene, const Nodes& feasible);
struct Preference {
  int64_t weight;
  bool met;
};
std::vector<Preference> Preferences(const Scene& scene, const k8s::Node& node);

// cattle.cc and annotation.cc. Both add to the reasons and to the shortfall.
inline constexpr int64_t kUnmetCost = 1'000'000;
void JudgeCattle(const Scene& scene, const k8s::Node& node, Verdict& verdict);
void JudgeAnnotation(const Scene& scene, const k8s::Node& node,
                     Verdict& verdict);

}  // namespace lodestone::reference

#endif  // LODESTONE_TESTS_SUPPORT_REFERENCE_SCENE_H_
