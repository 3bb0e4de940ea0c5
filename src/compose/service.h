#ifndef LODESTONE_COMPOSE_SERVICE_H_
#define LODESTONE_COMPOSE_SERVICE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compose/values.h"
#include "k8s/pod.pb.h"
#include "k8s/workloads.pb.h"

namespace lodestone {

// One item of a Cattle scheduling label.
struct CattleRule {
  bool operator==(const CattleRule&) const = default;

  // Such as "host_label_ne".
  std::string name;
  // Such as "disk=ssd".
  std::string item;
};

// A service of a compose file, on its way to being a workload.
struct ComposeService {
  // As in the file, and as in Kubernetes.
  std::string written_name;
  std::string name;
  std::optional<int32_t> scale;
  bool global = false;
  bool starts_once = false;
  // By their written names.
  std::vector<std::string> sidekicks;
  // These are not yet in `pod`.
  std::vector<CattleRule> rules;
  k8s::PodTemplateSpec pod;
  std::vector<ComposePort> ports;
  // What was not carried over as it was.
  std::vector<std::string> notes;
};

}  // namespace lodestone

#endif  // LODESTONE_COMPOSE_SERVICE_H_
