#ifndef LODESTONE_CLIENT_KUBECONFIG_H_
#define LODESTONE_CLIENT_KUBECONFIG_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/credentials.h"
#include "codec/json.h"

namespace lodestone {

// Kubeconfig files, merged as kubectl merges them: the first to name a cluster,
// a user, a context or the current context wins. Only the entries in use are
// checked. No error quotes a value that could be a secret.
class Kubeconfig {
 public:
  // `bytes` are those of the file at `path`.
  absl::Status Merge(const std::string& path, absl::string_view bytes);

  // Whether no file had a context, or named one.
  bool empty() const { return contexts_.empty() && current_context_.empty(); }

  // An empty `context` is the current one.
  absl::StatusOr<Credentials> Resolve(const std::string& context) const;

 private:
  struct Entry {
    // Paths in an entry are relative to its own file.
    std::string file;
    JsonDocument fields;
  };
  using Entries = std::map<std::string, Entry>;
  class Fields;

  absl::StatusOr<Fields> Find(const Entries& entries, const std::string& noun,
                              const std::string& name) const;
  static void ReadCluster(Fields& cluster, Credentials& credentials);
  static void ReadUser(Fields& user, Fields& cluster, Credentials& credentials);
  static ExecPlugin ReadExec(Fields& user, Fields& cluster,
                             const Credentials& credentials);

  std::vector<std::string> files_;
  std::string current_context_;
  Entries clusters_;
  Entries users_;
  Entries contexts_;
};

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_KUBECONFIG_H_
