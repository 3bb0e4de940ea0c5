// Kubernetes' scores, with its default weights.

#include <algorithm>

#include "absl/algorithm/container.h"
#include "tests/support/reference/scene.h"

namespace lodestone::reference {
namespace {

using Scores = std::vector<int64_t>;

int64_t UntoleratedSoftTaints(const Scene& scene, const k8s::Node& node) {
  return absl::c_count_if(node.spec().taints(), [&](const k8s::Taint& taint) {
    return taint.effect() == "PreferNoSchedule" &&
           !Tolerates(*scene.pod, taint);
  });
}

int64_t PreferredNodeWeight(const Scene& scene, const k8s::Node& node) {
  int64_t sum = 0;
  for (const auto& term :
       Preferred(scene.pod->spec().affinity().nodeaffinity())) {
    if (Matches(term.preference(), node)) sum += term.weight();
  }
  return sum;
}

// The weights of the preferred terms of `owner` that select `other`, where the
// two nodes share the term's domain.
int64_t Attraction(const Cluster& cluster, const Placed& owner,
                   const Placed& other) {
  const auto weigh = [&](const k8s::PodAffinity& affinity) {
    int64_t sum = 0;
    for (const auto& weighted : Preferred(affinity)) {
      const k8s::PodAffinityTerm& term = weighted.podaffinityterm();
      if (SameDomain(*owner.node, *other.node, term.topologykey()) &&
          Selects(cluster, term, *owner.pod, *other.pod)) {
        sum += weighted.weight();
      }
    }
    return sum;
  };
  const k8s::Affinity& affinity = owner.pod->spec().affinity();
  return weigh(affinity.podaffinity()) - weigh(affinity.podantiaffinity());
}

int64_t InterPodWeight(const Scene& scene, const k8s::Node& node) {
  const Placed incoming{scene.pod, &node};
  int64_t sum = 0;
  for (const Placed& other : scene.placed) {
    sum += Attraction(*scene.cluster, incoming, other) +
           Attraction(*scene.cluster, other, incoming);
    for (const auto& term :
         Required(other.pod->spec().affinity().podaffinity())) {
      if (SameDomain(node, *other.node, term.topologykey()) &&
          Selects(*scene.cluster, term, *other.pod, *scene.pod)) {
        sum += scene.settings->hard_pod_affinity_weight;
      }
    }
  }
  return sum;
}

const k8s::ContainerImage* FindImage(const k8s::Node& node,
                                     const std::string& name) {
  for (const k8s::ContainerImage& image : node.status().images()) {
    if (absl::c_linear_search(image.names(), name)) return &image;
  }
  return nullptr;
}

// Assumes that nodes agree on an image's size.
int64_t ImageScore(const Scene& scene, const k8s::Node& node) {
  constexpr int64_t kMi = 1 << 20;
  const k8s::PodSpec& spec = scene.pod->spec();
  const auto& nodes = scene.cluster->nodes;
  int64_t sum = 0;
  int64_t most = 0;
  for (const auto* containers : {&spec.containers(), &spec.initcontainers()}) {
    for (const k8s::Container& container : *containers) {
      most += 1000 * kMi;
      std::string name = container.image();
      if (name.find(':', name.rfind('/') + 1) == std::string::npos) {
        name += ":latest";
      }
      const k8s::ContainerImage* image = FindImage(node, name);
      if (image == nullptr) continue;
      const auto holders = absl::c_count_if(nodes, [&](const auto& each) {
        return FindImage(each.second, name) != nullptr;
      });
      sum += static_cast<int64_t>(
          static_cast<double>(image->sizebytes()) *
          (static_cast<double>(holders) / static_cast<double>(nodes.size())));
    }
  }
  const int64_t least = 23 * kMi;
  return 100 * (std::clamp(sum, least, most) - least) / (most - least);
}

Scores ShareOfMax(Scores scores) {
  const int64_t max = *absl::c_max_element(scores);
  for (int64_t& score : scores) score = max == 0 ? 0 : 100 * score / max;
  return scores;
}

Scores Reversed(Scores scores) {
  for (int64_t& score : scores) score = 100 - score;
  return scores;
}

Scores ShareOfRange(Scores scores) {
  const int64_t min = *absl::c_min_element(scores);
  const auto range = static_cast<double>(*absl::c_max_element(scores) - min);
  for (int64_t& score : scores) {
    const auto above = static_cast<double>(score - min);
    score = range == 0 ? 0 : static_cast<int64_t>(100 * (above / range));
  }
  return scores;
}

Scores Times(int64_t weight, Scores scores) {
  for (int64_t& score : scores) score *= weight;
  return scores;
}

}  // namespace

std::map<std::string, Scores> WeightedScores(const Scene& scene,
                                             const Nodes& feasible) {
  const auto each = [&](int64_t (*score)(const Scene&, const k8s::Node&)) {
    Scores scores;
    for (const k8s::Node* node : feasible) {
      scores.push_back(score(scene, *node));
    }
    return scores;
  };
  return {
      {"TaintToleration",
       Times(3, Reversed(ShareOfMax(each(UntoleratedSoftTaints))))},
      {"NodeAffinity", Times(2, ShareOfMax(each(PreferredNodeWeight)))},
      {"PodTopologySpread", Times(2, SpreadScores(scene, feasible))},
      {"InterPodAffinity", Times(2, ShareOfRange(each(InterPodWeight)))},
      {"NodeResourcesFit", each(FitScore)},
      {"NodeResourcesBalancedAllocation", each(BalanceScore)},
      {"ImageLocality", each(ImageScore)},
  };
}

std::vector<Preference> Preferences(const Scene& scene, const k8s::Node& node) {
  const k8s::Affinity& affinity = scene.pod->spec().affinity();
  std::vector<Preference> preferences;
  for (const auto& term : Preferred(affinity.nodeaffinity())) {
    if (term.preference().ByteSizeLong() == 0) continue;
    preferences.push_back({term.weight(), Matches(term.preference(), node)});
  }
  for (const auto& term : Preferred(affinity.podaffinity())) {
    preferences.push_back(
        {term.weight(),
         CountInDomain(scene, term.podaffinityterm(), node) > 0});
  }
  for (const auto& term : Preferred(affinity.podantiaffinity())) {
    preferences.push_back(
        {term.weight(),
         CountInDomain(scene, term.podaffinityterm(), node) == 0});
  }
  return preferences;
}

}  // namespace lodestone::reference
