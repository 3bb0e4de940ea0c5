#ifndef LODESTONE_INSIGHT_SIMULATE_MANIFEST_SET_H_
#define LODESTONE_INSIGHT_SIMULATE_MANIFEST_SET_H_

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "k8s/cluster.pb.h"
#include "lodestone/v1/insight.pb.h"
#include "model/kind.h"
#include "model/selector.h"

namespace lodestone {

// All that is applied together: what -f names, or what is pasted into the page.
struct ManifestSet {
  // A workload's manifest and its pod template, as JSON.
  struct Source {
    std::string kind;
    std::string object;
    std::string pod_template;
  };

  // Adds the objects of `text`, which errors and warnings call `source`. It is
  // an error if kubectl or the API server would refuse a workload. The error
  // has an offset, but no line yet.
  absl::Status Read(absl::string_view text, absl::string_view source);
  // An error unless there is a workload, a node or a pool of nodes.
  absl::Status CheckNotEmpty() const;
  // Adds all to `request`, with what was not read as not judged.
  void WriteTo(v1::SimulateRequest& request) const;

  // Set these first. Only objects that the selector matches are kept, and a
  // workload must be in the namespace, if it names one and this is not empty.
  LabelSelector selector;
  std::string ns;

  std::vector<v1::Workload> workloads;
  // One for each workload.
  std::vector<Source> sources;
  std::vector<k8s::Node> nodes;
  // As in SimulateRequest.objects, and the kinds and names of the same.
  std::vector<std::string> objects;
  std::set<std::pair<Kind, std::string>> applied;
  // The kinds that might bear on placement but were not read, and the kinds
  // that make no pods and cannot.
  std::set<std::string> passed_over;
  std::set<std::string> harmless;
  // The first few, each with its file and line.
  std::vector<std::string> warnings;
  bool has_unknown_fields = false;
};

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_SIMULATE_MANIFEST_SET_H_
