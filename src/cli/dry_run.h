#ifndef LODESTONE_CLI_DRY_RUN_H_
#define LODESTONE_CLI_DRY_RUN_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "client/api_client.h"
#include "insight/simulate/manifest_set.h"

namespace lodestone {

// Sends each workload, and one of its pods, to the API server with dryRun=All,
// and keeps what comes back. A refused workload is an error, as it is for
// kubectl. A refused pod is a verdict, since only its controller would hear of
// it.
absl::Status DryRunOnServer(ApiClient& client,
                            absl::string_view default_namespace,
                            ManifestSet& manifests);

}  // namespace lodestone

#endif  // LODESTONE_CLI_DRY_RUN_H_
