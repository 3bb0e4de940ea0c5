// Where a command that looks once gets its cluster from.

#ifndef LODESTONE_CLI_CLUSTER_FLAGS_H_
#define LODESTONE_CLI_CLUSTER_FLAGS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/command.h"
#include "cli/output/progress.h"
#include "client/api_client.h"
#include "kube/convert.h"
#include "model/kind.h"

namespace lodestone {

struct ClusterFlags {
  // The flags point into this.
  std::vector<Flag> Describe();
  bool names_live_cluster() const { return !(kubeconfig + context).empty(); }

  // Null if the cluster comes from files. Looks where kubectl looks.
  absl::StatusOr<std::unique_ptr<ApiClient>> Connect() const;

  std::vector<std::string> snapshots;
  std::string kubeconfig;
  std::string context;
};

// Visits all that scheduling reads. Only nodes and pods are a must: if any
// other kind is forbidden, the result is a sentence that says so, and is else
// empty.
absl::StatusOr<std::string> ListCluster(ApiClient& client, Progress& progress,
                                        MessageVisitor visit);

}  // namespace lodestone

#endif  // LODESTONE_CLI_CLUSTER_FLAGS_H_
