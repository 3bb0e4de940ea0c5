#include "cli/cluster_flags.h"

#include <algorithm>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "client/list.h"

namespace lodestone {

std::vector<Flag> ClusterFlags::Describe() {
  return {
      {"--kubeconfig", &kubeconfig, "FILE", "Read this file's cluster"},
      {"--context", &context, "NAME", "The kubeconfig context to use"},
      {"--as", &as_user, "USER", "Act as this user or service account"},
      {"--as-group", &as_groups, "GROUP", "And as this group (repeatable)"},
      {"--request-timeout", &request_timeout, "DURATION",
       "Give up on a request after, say, 30s"},
      {"--snapshot", &snapshots, "FILE",
       "Read a file, folder or archive (repeatable)"},
  };
}

absl::StatusOr<absl::Duration> ClusterFlags::Timeout() const {
  absl::Duration timeout;
  // As in kubectl, a bare number is seconds.
  if (request_timeout.empty() ||
      ((absl::ParseDuration(request_timeout, &timeout) ||
        absl::ParseDuration(request_timeout + "s", &timeout)) &&
       timeout >= absl::ZeroDuration()))
    return std::min(timeout, absl::Hours(24));
  return Invalid("--request-timeout: ", Quoted(request_timeout),
                 " is not a duration such as 30s");
}

absl::StatusOr<std::unique_ptr<ApiClient>> ClusterFlags::Connect() const {
  ASSIGN_OR_RETURN(const absl::Duration timeout, Timeout());
  if (!snapshots.empty()) {
    if (!names_live_cluster()) return nullptr;
    return Invalid(
        "--snapshot cannot be combined with --kubeconfig, --context or --as");
  }
  ASSIGN_OR_RETURN(
      Credentials credentials,
      FindCredentials({.kubeconfig = kubeconfig,
                       .context = context,
                       .order = CredentialOrder::kKubeconfigFirst}));
  if (!as_user.empty()) credentials.as_user = as_user;
  if (!as_groups.empty()) credentials.as_groups = as_groups;
  credentials.request_timeout = timeout;
  return ApiClient::Create(std::move(credentials));
}

absl::StatusOr<KindSet> ListCluster(ApiClient& client, Progress& progress,
                                    Templates templates, MessageVisitor visit) {
  KindSet unlisted;
  for (const KindInfo& info : kKinds) {
    progress.Begin(absl::StrCat("Listing ", info.resource));
    const absl::Status status = ListKind(
        client, info.kind,
        [&](const google::protobuf::Message& message) {
          visit(info.kind, message);
          progress.Tick();
        },
        templates);
    const bool not_served =
        absl::IsNotFound(status) && info.need != Need::kRequired;
    unlisted[info.kind] =
        not_served || (absl::IsPermissionDenied(status) &&
                       info.kind != Kind::kNode && info.kind != Kind::kPod);
    if (!unlisted[info.kind]) RETURN_IF_ERROR(status);
  }
  return unlisted;
}

std::string CaveatAbout(const KindSet& unlisted) {
  std::vector<absl::string_view> forbidden;
  for (const KindInfo& info : kKinds) {
    if (unlisted[info.kind] && info.need == Need::kRequired)
      forbidden.push_back(info.resource);
  }
  if (forbidden.empty()) return "";
  return absl::StrCat("You may not list ", absl::StrJoin(forbidden, ", "),
                      ". Rules that read them act as if there were none.");
}

}  // namespace lodestone
