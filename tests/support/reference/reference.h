// Every filter and score again, by plain scanning over Kubernetes' messages.
//
// This is what the index is held against, so it shares no logic with src/rules
// or src/index, keeps no state, and prefers the obvious to the fast.

#ifndef LODESTONE_TESTS_SUPPORT_REFERENCE_REFERENCE_H_
#define LODESTONE_TESTS_SUPPORT_REFERENCE_REFERENCE_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "k8s/cluster.pb.h"
#include "k8s/pod.pb.h"
#include "k8s/workloads.pb.h"

namespace lodestone::reference {

// Each map is keyed by FullName().
struct Cluster {
  std::map<std::string, k8s::Namespace> namespaces;
  std::map<std::string, k8s::Node> nodes;
  std::map<std::string, k8s::Pod> pods;
  std::map<std::string, k8s::Service> services;
  std::map<std::string, k8s::ReplicationController> replication_controllers;
  std::map<std::string, k8s::ReplicaSet> replica_sets;
  std::map<std::string, k8s::StatefulSet> stateful_sets;
  std::map<std::string, k8s::PersistentVolumeClaim> claims;
  std::map<std::string, k8s::PersistentVolume> volumes;
  std::map<std::string, k8s::StorageClass> storage_classes;
};

// "namespace/name", or the name alone.
std::string FullName(const k8s::ObjectMeta& metadata);

// The plugins' arguments, with kube-scheduler's defaults.
struct Settings {
  bool most_allocated = false;
  std::map<std::string, int64_t> fit_resources = {{"cpu", 1}, {"memory", 1}};
  std::vector<std::string> balanced_resources = {"cpu", "memory"};
  int64_t hard_pod_affinity_weight = 1;
  // If false, `default_constraints` replaces the built-in ones.
  bool system_default_constraints = true;
  std::vector<k8s::TopologySpreadConstraint> default_constraints;
};

struct Reason {
  bool operator==(const Reason&) const = default;

  std::string rule;
  // kube-scheduler's text. Empty for Lodestone's own rules, for which
  // `resolvable` means nothing either.
  std::string message;
  bool resolvable = false;
};

struct Verdict {
  // In filter order, without repeats.
  std::vector<Reason> reasons;
  int64_t shortfall = 0;
  // Weighted, by plugin. Empty unless feasible.
  std::map<std::string, int64_t> scores;
};

// Judges `pod`, as if it were pending, on the named nodes, which must exist.
// Scores are normalised over those of them that are feasible.
std::map<std::string, Verdict> Judge(const Cluster& cluster,
                                     const Settings& settings,
                                     const k8s::Pod& pod,
                                     const std::vector<std::string>& nodes,
                                     absl::Time now);

// How a pod fares on the node that it is bound to, were it the last one placed.
struct Review {
  std::vector<Reason> broken;
  // Preferred node affinity, pod affinity and anti-affinity terms.
  int preferences = 0;
  int preferences_met = 0;
};

// `others` stands in for `cluster.pods`, so that a caller can leave out pods
// that cannot matter. Every pod's node must exist.
Review ReviewPlacement(const Cluster& cluster, const k8s::Pod& pod,
                       const std::vector<const k8s::Pod*>& others,
                       absl::Time now);

// What a bound pod takes from its node: millicores for cpu, else units.
std::map<std::string, int64_t> RequestsOf(const k8s::Pod& pod);
int64_t Allocatable(const k8s::Node& node, const std::string& resource);

}  // namespace lodestone::reference

#endif  // LODESTONE_TESTS_SUPPORT_REFERENCE_REFERENCE_H_
