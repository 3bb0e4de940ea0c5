// Where a command that looks once gets its cluster from.

#ifndef LODESTONE_CLI_CLUSTER_FLAGS_H_
#define LODESTONE_CLI_CLUSTER_FLAGS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "cli/command.h"
#include "cli/output/progress.h"
#include "client/api_client.h"
#include "client/list.h"
#include "kube/convert.h"
#include "model/kind.h"

namespace lodestone {

struct ClusterFlags {
  // The flags point into this.
  std::vector<Flag> Describe();
  bool names_live_cluster() const {
    return !(kubeconfig + context + as_user).empty() || !as_groups.empty();
  }
  // Zero if there is none.
  absl::StatusOr<absl::Duration> Timeout() const;

  // Null if the cluster comes from files. Looks where kubectl looks.
  absl::StatusOr<std::unique_ptr<ApiClient>> Connect() const;

  std::vector<std::string> snapshots;
  std::string kubeconfig;
  std::string context;
  std::string as_user;
  std::vector<std::string> as_groups;
  std::string request_timeout;
};

// Visits all that scheduling reads, and returns the kinds that are forbidden or
// not served. Only nodes and pods are a must.
absl::StatusOr<KindSet> ListCluster(ApiClient& client, Progress& progress,
                                    Templates templates, MessageVisitor visit);

// A sentence about those of `unlisted` that `serve` would not start without, or
// empty.
std::string CaveatAbout(const KindSet& unlisted);

}  // namespace lodestone

#endif  // LODESTONE_CLI_CLUSTER_FLAGS_H_
