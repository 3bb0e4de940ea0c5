#ifndef LODESTONE_TESTS_SUPPORT_WORKLOAD_CHECK_H_
#define LODESTONE_TESTS_SUPPORT_WORKLOAD_CHECK_H_

#include <set>
#include <string>
#include <vector>

#include "k8s/pod.pb.h"
#include "tests/support/workload/workload.h"

namespace lodestone::workload {

struct Outcome {
  // One line for each placed pod that breaks a required rule.
  std::vector<std::string> violations;
  // The placed pods' preferred terms.
  int preferences = 0;
  int preferences_met = 0;
  // Means over the services that gained pods: the fullest zone's replicas less
  // the emptiest's, and the most replicas on one node.
  double zone_skew = 0;
  double node_stack = 0;
  // The standard deviation, over nodes, of the percentage of CPU requested.
  double cpu_deviation = 0;
};

// Holds `placed`, backlog pods with their nodeName set, against the reference.
//
// Each is judged as if it had come last, with the running pods named in
// `evicted` gone. That needs no order of decisions, and since no pod of its
// service leaves during a run, it passes whatever passed when decided.
Outcome CheckPlacements(const Workload& workload,
                        const std::vector<k8s::Pod>& placed,
                        const std::set<std::string>& evicted = {});

}  // namespace lodestone::workload

#endif  // LODESTONE_TESTS_SUPPORT_WORKLOAD_CHECK_H_
