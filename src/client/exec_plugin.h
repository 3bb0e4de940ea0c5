#ifndef LODESTONE_CLIENT_EXEC_PLUGIN_H_
#define LODESTONE_CLIENT_EXEC_PLUGIN_H_

#include <atomic>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/credentials.h"
#include "client/identity.h"

namespace lodestone {

// Runs `plugin`, with no shell and no standard input, and reads the
// ExecCredential that it prints. Its standard error is ours. It is killed at
// its timeout, or once `cancelled` is set. No error quotes its output.
absl::StatusOr<Identity> RunExecPlugin(const ExecPlugin& plugin,
                                       const std::atomic<bool>& cancelled);

// Reads what `plugin` printed.
absl::StatusOr<Identity> ParseCredential(const ExecPlugin& plugin,
                                         absl::string_view output);

}  // namespace lodestone

#endif  // LODESTONE_CLIENT_EXEC_PLUGIN_H_
