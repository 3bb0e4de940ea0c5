#include "cli/cluster_flags.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "client/list.h"

namespace lodestone {

std::vector<Flag> ClusterFlags::Describe() {
  return {
      {"--kubeconfig", &kubeconfig, "FILE", "Read this file's cluster"},
      {"--context", &context, "NAME", "The kubeconfig context to use"},
      {"--snapshot", &snapshots, "FILE",
       "Read the cluster from files (repeatable)"},
  };
}

absl::StatusOr<std::unique_ptr<ApiClient>> ClusterFlags::Connect() const {
  if (!snapshots.empty()) {
    if (!names_live_cluster()) return nullptr;
    return Invalid(
        "--snapshot cannot be combined with --kubeconfig or --context");
  }
  ASSIGN_OR_RETURN(
      Credentials credentials,
      FindCredentials({.kubeconfig = kubeconfig,
                       .context = context,
                       .order = CredentialOrder::kKubeconfigFirst}));
  return ApiClient::Create(std::move(credentials));
}

absl::StatusOr<std::string> ListCluster(ApiClient& client, Progress& progress,
                                        MessageVisitor visit) {
  std::vector<absl::string_view> forbidden;
  for (const KindInfo& info : kKinds) {
    progress.Begin(absl::StrCat("Listing ", info.resource));
    const absl::Status status = ListKind(
        client, info.kind, [&](const google::protobuf::Message& message) {
          visit(info.kind, message);
          progress.Tick();
        });
    if (absl::IsPermissionDenied(status) && info.kind != Kind::kNode &&
        info.kind != Kind::kPod) {
      forbidden.push_back(info.resource);
    } else {
      RETURN_IF_ERROR(status);
    }
  }
  if (forbidden.empty()) return "";
  return absl::StrCat("You may not list ", absl::StrJoin(forbidden, ", "),
                      ". Rules that read them act as if there were none.");
}

}  // namespace lodestone
