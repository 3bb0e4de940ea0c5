// Turns a Rancher 1.6 (Cattle) stack into Kubernetes workloads.

#ifndef LODESTONE_COMPOSE_COMPOSE_H_
#define LODESTONE_COMPOSE_COMPOSE_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace lodestone {

struct ComposeFile {
  // What errors and notes call it.
  std::string name;
  std::string text;
};

struct ComposeOptions {
  // Left to kubectl if empty.
  std::string ns;
  std::string scheduler_name = "lodestone";
  // For ${NAME} in the files.
  std::map<std::string, std::string> variables;
};

struct ConvertedStack {
  // YAML, with a document for each service in the order written.
  std::string manifests;
  // One line for each thing that was not carried over as it was.
  std::vector<std::string> notes;
};

// `rancher_compose` gives the scales, and may be empty. What would make a
// manifest invalid, or a pod unschedulable, is an error with file and line.
absl::StatusOr<ConvertedStack> ConvertCompose(
    const ComposeFile& docker_compose, const ComposeFile& rancher_compose,
    const ComposeOptions& options);

}  // namespace lodestone

#endif  // LODESTONE_COMPOSE_COMPOSE_H_
