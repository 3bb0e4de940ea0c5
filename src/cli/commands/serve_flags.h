#ifndef LODESTONE_CLI_COMMANDS_SERVE_FLAGS_H_
#define LODESTONE_CLI_COMMANDS_SERVE_FLAGS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/command.h"
#include "cli/commands/running_engine.h"
#include "server/address.h"
#include "server/tls.h"

namespace lodestone {

struct ServeFlags {
  // The flags, which point into this.
  std::vector<Flag> Describe();

  std::vector<std::string> snapshots;
  std::string kubeconfig;
  std::string context;

  std::string config;
  std::string placement = "rank";
  bool shadow = false;
  bool steer = false;
  bool preempt = false;
  std::vector<std::string> schedule;
  std::string lease;
  bool every_event = false;
  bool rebalance = false;
  std::string rebalance_after = "1m";
  int moves_per_minute = 30;
  std::string scheduler_lease;
  std::string audit_interval;

  std::string http = "127.0.0.1:8888";
  std::string grpc;
  std::string health;
  TlsFiles tls;
  bool allow_unauthenticated = false;
};

struct ServeAddresses {
  Address http;
  std::optional<Address> grpc;
  std::optional<Address> health;
};

// Where to listen. Refuses TLS flags that are incomplete, and any address that
// would let a stranger bind or evict pods. An error names the flag.
absl::StatusOr<ServeAddresses> CheckListeners(const ServeFlags& flags);

// Reads --config too. An error names the flag, or the file and line.
absl::StatusOr<RunOptions> OptionsOf(const ServeFlags& flags);

}  // namespace lodestone

#endif  // LODESTONE_CLI_COMMANDS_SERVE_FLAGS_H_
