#include "client/credentials.h"

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/environment.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text_file.h"
#include "client/authority.h"
#include "client/kubeconfig.h"
#include "client/url.h"

namespace lodestone {
namespace {

// NotFound outside a pod, and in one that has no service account token.
absl::StatusOr<Credentials> InCluster(const CredentialOptions& options) {
  const std::string host = EnvironmentVariable("KUBERNETES_SERVICE_HOST");
  const std::string port = EnvironmentVariable("KUBERNETES_SERVICE_PORT");
  if (host.empty() || port.empty()) {
    return absl::NotFoundError("this is not a pod");
  }
  const std::string& dir = options.service_account_dir;
  Credentials credentials = {
      .origin = "the pod's service account",
      .server = absl::StrCat("https://", HostForUrl(host), ":", port),
      .certificate_authority_file = dir + "/ca.crt",
      .token_file = dir + "/token"};
  RETURN_IF_ERROR(ReadFile(credentials.token_file).status());
  ASSIGN_OR_RETURN(credentials.certificate_authority,
                   ReadAuthority(credentials.certificate_authority_file));
  if (const auto ns = ReadFile(dir + "/namespace"); ns.ok()) {
    credentials.default_namespace =
        std::string(absl::StripAsciiWhitespace(*ns));
  }
  return credentials;
}

// NotFound if there is no such file.
absl::Status MergeFile(const std::string& path, Kubeconfig& config) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  return config.Merge(path, bytes);
}

// NotFound if the usual files are missing or empty.
absl::StatusOr<Credentials> FromUsualFiles(const CredentialOptions& options) {
  std::vector<std::string> paths =
      absl::StrSplit(EnvironmentVariable("KUBECONFIG"), ':', absl::SkipEmpty());
  if (paths.empty())
    paths.push_back(EnvironmentVariable("HOME") + "/.kube/config");
  Kubeconfig config;
  for (const std::string& path : paths) {
    if (absl::Status status = MergeFile(path, config);
        !absl::IsNotFound(status)) {
      RETURN_IF_ERROR(status);
    }
  }
  if (config.empty()) {
    return absl::NotFoundError(
        absl::StrCat("there is no context in ", absl::StrJoin(paths, " or ")));
  }
  return config.Resolve(options.context);
}

}  // namespace

absl::StatusOr<Credentials> FindCredentials(const CredentialOptions& options) {
  if (!options.kubeconfig.empty()) {
    Kubeconfig config;
    if (const absl::Status status = MergeFile(options.kubeconfig, config);
        !status.ok()) {
      return Invalid(status.message());
    }
    return config.Resolve(options.context);
  }
  std::vector sources = {&FromUsualFiles};
  if (options.context.empty()) {
    const bool first = options.order == CredentialOrder::kInClusterFirst;
    sources.insert(first ? sources.begin() : sources.end(), &InCluster);
  }
  std::vector<std::string> reasons;
  for (const auto source : sources) {
    absl::StatusOr<Credentials> credentials = source(options);
    if (!absl::IsNotFound(credentials.status())) return credentials;
    reasons.emplace_back(credentials.status().message());
  }
  return absl::NotFoundError(
      absl::StrCat("found no cluster: ", absl::StrJoin(reasons, ", and "),
                   "; give --kubeconfig"));
}

}  // namespace lodestone
