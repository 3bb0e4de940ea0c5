// Reads what -f names.

#ifndef LODESTONE_CLI_MANIFESTS_H_
#define LODESTONE_CLI_MANIFESTS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/command.h"
#include "cli/inquiry.h"
#include "lodestone/v1/insight.pb.h"

namespace lodestone {

struct ManifestFlags {
  // The flags point into this.
  std::vector<Flag> Describe();

  // Files, folders and "-".
  std::vector<std::string> paths;
  bool recursive = false;
};

struct Manifests {
  std::vector<v1::Workload> workloads;
  std::vector<k8s::Node> nodes;
  // A sentence about the kinds that were passed over, or empty.
  std::string note;
};

// Keeps the objects that -l matches, and holds them to -n, as `kubectl apply`
// does. It is an error, with its file and line, if the API server would refuse
// a workload; and also if the files hold neither a workload nor a node.
absl::StatusOr<Manifests> ReadManifests(const ManifestFlags& flags,
                                        const InquiryFlags& inquiry);

}  // namespace lodestone

#endif  // LODESTONE_CLI_MANIFESTS_H_
