// Reads what -f names.

#ifndef LODESTONE_CLI_MANIFESTS_H_
#define LODESTONE_CLI_MANIFESTS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cli/command.h"
#include "cli/inquiry.h"
#include "insight/outcome.h"
#include "insight/simulate/manifest_set.h"

namespace lodestone {

struct ManifestFlags {
  // The flags point into this.
  std::vector<Flag> Describe();

  // Files, folders and "-".
  std::vector<std::string> paths;
  bool recursive = false;
  std::string dry_run = "none";
  bool strict = false;
  std::vector<std::string> allow;
  bool no_scale_up = false;
  bool create_namespace = false;
};

// Keeps the objects that -l matches, and holds them to -n, as `kubectl apply`
// does. It is an error, with its file and line, if the API server would refuse
// a workload; and also if the files hold neither a workload nor a node.
// Warnings go to standard error.
absl::StatusOr<ManifestSet> ReadManifests(const ManifestFlags& flags,
                                          const InquiryFlags& inquiry);

// Puts the manifests into `request`, after a dry run if the flags ask for one.
// `inquiry` is open.
absl::Status AddManifests(const ManifestFlags& flags, ManifestSet& manifests,
                          Inquiry& inquiry, v1::SimulateRequest& request);

}  // namespace lodestone

#endif  // LODESTONE_CLI_MANIFESTS_H_
