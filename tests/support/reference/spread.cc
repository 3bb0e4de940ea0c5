// PodTopologySpread.

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "absl/algorithm/container.h"
#include "tests/support/reference/scene.h"

namespace lodestone::reference {
namespace {

constexpr char kHostname[] = "kubernetes.io/hostname";

void Require(const std::string& key, const std::string& value,
             k8s::LabelSelector& selector) {
  k8s::LabelSelectorRequirement& added = *selector.add_matchexpressions();
  added.set_key(key);
  added.set_operator_("In");
  added.add_values(value);
}

// What the pod's Services and its controller all select.
k8s::LabelSelector DefaultSelector(const Cluster& cluster,
                                   const k8s::Pod& pod) {
  k8s::LabelSelector selector;
  Labels& labels = *selector.mutable_matchlabels();
  for (const auto& [name, service] : cluster.services) {
    k8s::LabelSelector own;
    *own.mutable_matchlabels() = service.spec().selector();
    if (service.metadata().namespace_() == pod.metadata().namespace_() &&
        Matches(own, pod.metadata().labels())) {
      selector.MergeFrom(own);
    }
  }
  const k8s::OwnerReference* owner = ControllerOf(pod);
  if (owner == nullptr) return selector;
  const std::string name = pod.metadata().namespace_() + "/" + owner->name();
  const auto add_selector_of = [&](const auto* controller) {
    if (controller == nullptr) return;
    const k8s::LabelSelector& own = controller->spec().selector();
    selector.mutable_matchexpressions()->MergeFrom(own.matchexpressions());
    for (const auto& [key, value] : own.matchlabels()) {
      Require(key, value, selector);
    }
  };
  if (owner->kind() == "ReplicaSet") {
    add_selector_of(Find(cluster.replica_sets, name));
  } else if (owner->kind() == "StatefulSet") {
    add_selector_of(Find(cluster.stateful_sets, name));
  } else if (const auto* legacy = Find(cluster.replication_controllers, name);
             legacy != nullptr && owner->kind() == "ReplicationController") {
    for (const auto& [key, value] : legacy->spec().selector()) {
      labels[key] = value;
    }
  }
  return selector;
}

std::vector<Constraint> SystemDefaults() {
  std::vector<Constraint> constraints(2);
  constraints[0].set_topologykey(kHostname);
  constraints[0].set_maxskew(3);
  constraints[1].set_topologykey("topology.kubernetes.io/zone");
  constraints[1].set_maxskew(5);
  for (Constraint& each : constraints) {
    each.set_whenunsatisfiable("ScheduleAnyway");
  }
  return constraints;
}

std::vector<Constraint> ConstraintsOf(const Scene& scene,
                                      const std::string& action) {
  const auto& own = scene.pod->spec().topologyspreadconstraints();
  std::vector<Constraint> constraints(own.begin(), own.end());
  if (own.empty()) {
    const k8s::LabelSelector selector =
        DefaultSelector(*scene.cluster, *scene.pod);
    if (selector.ByteSizeLong() == 0) return {};
    constraints = scene.settings->system_default_constraints
                      ? SystemDefaults()
                      : scene.settings->default_constraints;
    for (Constraint& each : constraints) {
      *each.mutable_labelselector() = selector;
    }
  }
  std::erase_if(constraints, [&](const Constraint& each) {
    return each.whenunsatisfiable() != action;
  });
  return constraints;
}

bool HasKeys(const k8s::Node& node, const std::vector<Constraint>& of) {
  return absl::c_all_of(of, [&](const Constraint& each) {
    return Label(node, each.topologykey()) != nullptr;
  });
}

bool PassesPolicies(const Constraint& constraint, const k8s::Pod& pod,
                    const k8s::Node& node) {
  return (constraint.nodeaffinitypolicy() == "Ignore" ||
          MatchesNodeAffinity(pod, node)) &&
         (constraint.nodetaintspolicy() != "Honor" ||
          ToleratesHardTaints(pod, node));
}

bool Selects(const Constraint& constraint, const k8s::Pod& pod,
             const k8s::Pod& other) {
  if (!constraint.has_labelselector()) return false;
  k8s::LabelSelector same;
  for (const std::string& key : constraint.matchlabelkeys()) {
    if (const std::string* value = Find(pod.metadata().labels(), key)) {
      Require(key, *value, same);
    }
  }
  return Matches(constraint.labelselector(), other.metadata().labels()) &&
         Matches(same, other.metadata().labels());
}

bool Counts(const Constraint& constraint, const k8s::Pod& pod,
            const k8s::Pod& other) {
  return other.metadata().namespace_() == pod.metadata().namespace_() &&
         !other.metadata().has_deletiontimestamp() &&
         Selects(constraint, pod, other);
}

std::string DomainOf(const k8s::Node& node, const Constraint& constraint) {
  const std::string* value = Label(node, constraint.topologykey());
  return value != nullptr ? *value : "";
}

std::map<std::string, int64_t> CountByDomain(
    const Scene& scene, const Constraint& constraint,
    const std::vector<Constraint>& together) {
  const auto counted = [&](const k8s::Node& node) {
    return HasKeys(node, together) &&
           PassesPolicies(constraint, *scene.pod, node);
  };
  std::map<std::string, int64_t> counts;
  for (const auto& [name, node] : scene.cluster->nodes) {
    if (counted(node)) counts.try_emplace(DomainOf(node, constraint), 0);
  }
  for (const Placed& other : scene.placed) {
    if (counted(*other.node) && Counts(constraint, *scene.pod, *other.pod)) {
      ++counts[DomainOf(*other.node, constraint)];
    }
  }
  return counts;
}

// The lower the better. `rivals` are the nodes being scored.
int64_t RawScore(const Scene& scene, const std::vector<Constraint>& constraints,
                 const std::vector<Constraint>& together, const Nodes& rivals,
                 const k8s::Node& node) {
  double sum = 0;
  for (const Constraint& constraint : constraints) {
    if (Label(node, constraint.topologykey()) == nullptr) continue;
    int64_t count = 0;
    size_t size = rivals.size();
    if (constraint.topologykey() == kHostname) {
      count = absl::c_count_if(scene.placed, [&](const Placed& other) {
        return other.node == &node &&
               Counts(constraint, *scene.pod, *other.pod);
      });
    } else {
      count = CountByDomain(scene, constraint,
                            together)[DomainOf(node, constraint)];
      std::set<std::string> domains;
      for (const k8s::Node* rival : rivals) {
        domains.insert(DomainOf(*rival, constraint));
      }
      size = domains.size();
    }
    sum += static_cast<double>(count) * std::log(size + 2) +
           (constraint.maxskew() - 1);
  }
  return std::llround(sum);
}

}  // namespace

std::optional<int64_t> SkewExcess(const Scene& scene,
                                  const Constraint& constraint,
                                  const std::vector<Constraint>& together,
                                  const k8s::Node& node) {
  if (Label(node, constraint.topologykey()) == nullptr) return std::nullopt;
  auto counts = CountByDomain(scene, constraint, together);
  int64_t least = std::numeric_limits<int64_t>::max();
  for (const auto& [domain, count] : counts) least = std::min(least, count);
  if (std::ssize(counts) < std::max(1, constraint.mindomains())) least = 0;
  const int64_t self = Selects(constraint, *scene.pod, *scene.pod) ? 1 : 0;
  const int64_t skew = counts[DomainOf(node, constraint)] + self - least;
  return std::max<int64_t>(0, skew - constraint.maxskew());
}

void CheckSpread(const Scene& scene, const k8s::Node& node,
                 std::vector<Reason>& reasons) {
  const std::string message =
      "node(s) didn't match pod topology spread constraints";
  const auto constraints = ConstraintsOf(scene, "DoNotSchedule");
  for (const Constraint& constraint : constraints) {
    const auto excess = SkewExcess(scene, constraint, constraints, node);
    if (!excess) {
      reasons.push_back(
          {"PodTopologySpread", message + " (missing required label)", false});
    } else if (*excess > 0) {
      reasons.push_back({"PodTopologySpread", message, true});
    }
  }
}

std::vector<int64_t> SpreadScores(const Scene& scene, const Nodes& feasible) {
  std::vector<int64_t> scores(feasible.size());
  const auto constraints = ConstraintsOf(scene, "ScheduleAnyway");
  if (constraints.empty()) return scores;
  std::vector<Constraint> together = constraints;
  if (scene.pod->spec().topologyspreadconstraints().empty() &&
      scene.settings->system_default_constraints) {
    together.clear();
  }
  Nodes rivals = feasible;
  std::erase_if(rivals, [&](auto* node) { return !HasKeys(*node, together); });

  std::map<const k8s::Node*, int64_t> raw;
  int64_t min = std::numeric_limits<int64_t>::max();
  int64_t max = 0;
  for (const k8s::Node* node : rivals) {
    raw[node] = RawScore(scene, constraints, together, rivals, *node);
    min = std::min(min, raw[node]);
    max = std::max(max, raw[node]);
  }
  for (size_t i = 0; i < feasible.size(); ++i) {
    if (!raw.contains(feasible[i])) continue;
    scores[i] = max == 0 ? 100 : 100 * (max + min - raw[feasible[i]]) / max;
  }
  return scores;
}

}  // namespace lodestone::reference
