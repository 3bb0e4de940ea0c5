// Finds the API server, and what to show it.

#ifndef LODESTONE_CLIENT_CREDENTIALS_H_
#define LODESTONE_CLIENT_CREDENTIALS_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace lodestone {

// A program that prints an ExecCredential.
struct ExecPlugin {
  std::string api_version;
  std::string command;
  std::vector<std::string> args;
  // Set on top of Lodestone's own environment.
  std::vector<std::pair<std::string, std::string>> env;
  std::string install_hint;
  absl::Duration timeout = absl::Minutes(1);
};

// Holds secrets: log only `server` and `origin`.
struct Credentials {
  // Where these came from, for messages.
  std::string origin;
  // The context's namespace, or the pod's own when in-cluster.
  std::string default_namespace = "default";

  // A URL with no trailing slash.
  std::string server;
  // PEM. If empty, the system's roots are trusted.
  std::string certificate_authority;
  // Where that came from, if it is to be reread.
  std::string certificate_authority_file;
  std::string tls_server_name;
  std::string proxy_url;
  bool insecure_skip_tls_verify = false;

  // A file takes the place of the value beside it, and is reread as it rotates.
  std::string token;
  std::string token_file;
  std::string client_certificate;
  std::string client_certificate_file;
  std::string client_key;
  std::string client_key_file;
  std::optional<ExecPlugin> exec;

  // Whom to impersonate, if anyone.
  std::string as_user;
  std::vector<std::string> as_groups;

  // For each whole request. Zero is no limit.
  absl::Duration request_timeout;
};

enum class CredentialOrder {
  // For a server: in-cluster, else $KUBECONFIG or ~/.kube/config.
  kInClusterFirst,
  // As kubectl does: $KUBECONFIG or ~/.kube/config, else in-cluster.
  kKubeconfigFirst,
};

struct CredentialOptions {
  // --kubeconfig. If set, nothing else is tried.
  std::string kubeconfig;
  // --context. If set, in-cluster credentials are not tried.
  std::string context;
  CredentialOrder order = CredentialOrder::kInClusterFirst;
  std::string service_account_dir =
      "/var/run/secrets/kubernetes.io/serviceaccount";
};

// Reads files and the environment, and runs nothing. An error names the file
// and the field; it is NotFound if no cluster is configured anywhere.
absl::StatusOr<Credentials> FindCredentials(const CredentialOptions& options);

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_CREDENTIALS_H_
