#include "tests/support/reference/reference.h"

#include "absl/algorithm/container.h"
#include "tests/support/reference/scene.h"

namespace lodestone::reference {
namespace {

Verdict JudgeOnce(const Scene& scene, const k8s::Node& node) {
  Verdict verdict{.reasons = CheckKubernetesRules(scene, node)};
  JudgeCattle(scene, node, verdict);
  JudgeAnnotation(scene, node, verdict);
  return verdict;
}

// Filters must pass both with and without the pods nominated to the node.
Verdict JudgeWithNominees(const Scene& scene, const k8s::Node& node,
                          const std::vector<const k8s::Pod*>& pending) {
  Scene crowded = scene;
  for (const k8s::Pod* other : pending) {
    if (other->status().nominatednodename() == node.metadata().name() &&
        other->spec().priority() >= scene.pod->spec().priority()) {
      crowded.placed.push_back({other, &node});
    }
  }
  const Verdict alone = JudgeOnce(scene, node);
  std::vector<Reason> reasons = alone.reasons;
  if (crowded.placed.size() > scene.placed.size()) {
    reasons = JudgeOnce(crowded, node).reasons;
    reasons.insert(reasons.end(), alone.reasons.begin(), alone.reasons.end());
  }
  Verdict verdict{.shortfall = alone.shortfall};
  for (const Reason& reason : reasons) {
    if (!absl::c_linear_search(verdict.reasons, reason)) {
      verdict.reasons.push_back(reason);
    }
  }
  return verdict;
}

}  // namespace

std::string FullName(const k8s::ObjectMeta& metadata) {
  if (metadata.namespace_().empty()) return metadata.name();
  return metadata.namespace_() + "/" + metadata.name();
}

std::map<std::string, Verdict> Judge(const Cluster& cluster,
                                     const Settings& settings,
                                     const k8s::Pod& pod,
                                     const std::vector<std::string>& nodes,
                                     absl::Time now) {
  Scene scene{&cluster, &settings, &pod, {}, now};
  std::vector<const k8s::Pod*> pending;
  for (const auto& [name, other] : cluster.pods) {
    const std::string& phase = other.status().phase();
    if (phase == "Succeeded" || phase == "Failed") continue;
    if (other.metadata().uid() == pod.metadata().uid()) continue;
    if (other.spec().nodename().empty()) {
      pending.push_back(&other);
    } else if (const auto* node =
                   Find(cluster.nodes, other.spec().nodename())) {
      scene.placed.push_back({&other, node});
    }
  }

  std::map<std::string, Verdict> verdicts;
  Nodes feasible;
  for (const std::string& name : nodes) {
    const k8s::Node& node = cluster.nodes.at(name);
    verdicts[name] = JudgeWithNominees(scene, node, pending);
    if (verdicts[name].reasons.empty()) feasible.push_back(&node);
  }
  if (feasible.empty()) return verdicts;
  for (const auto& [plugin, scores] : WeightedScores(scene, feasible)) {
    for (size_t i = 0; i < feasible.size(); ++i) {
      verdicts[feasible[i]->metadata().name()].scores[plugin] = scores[i];
    }
  }
  return verdicts;
}

Review ReviewPlacement(const Cluster& cluster, const k8s::Pod& pod,
                       const std::vector<const k8s::Pod*>& others,
                       absl::Time now) {
  const Settings settings;
  Scene scene{&cluster, &settings, &pod, {}, now};
  for (const k8s::Pod* other : others) {
    if (other->metadata().uid() == pod.metadata().uid()) continue;
    scene.placed.push_back(
        {other, &cluster.nodes.at(other->spec().nodename())});
  }
  const k8s::Node& node = cluster.nodes.at(pod.spec().nodename());
  Review review{.broken = JudgeOnce(scene, node).reasons};
  for (const Preference& preference : Preferences(scene, node)) {
    ++review.preferences;
    if (preference.met) ++review.preferences_met;
  }
  return review;
}

}  // namespace lodestone::reference
