#include "cli/commands/serve_flags.h"

#include <cstddef>

#include "absl/strings/string_view.h"
#include "base/errors.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "cli/commands/running_engine.h"
#include "cli/config.h"
#include "extender/options.h"
#include "kube/syntax.h"

namespace lodestone {
namespace {

// For a listener that serves the scheduler's verbs.
absl::StatusOr<Address> ParseGuardedAddress(const ServeFlags& flags,
                                            absl::string_view flag,
                                            absl::string_view text) {
  ASSIGN_OR_RETURN(Address address, At(flag, Address::Parse(text)));
  if (address.IsLoopback() || !flags.tls.client_ca.empty() ||
      flags.allow_unauthenticated) {
    return address;
  }
  return Invalid(
      flag, " ", text,
      " is beyond loopback, where anyone who reaches it could bind and evict "
      "pods: require client certificates with --client-ca-file, or accept "
      "that with --allow-unauthenticated");
}

}  // namespace

std::vector<Flag> ServeFlags::Describe() {
  return {
      {"--snapshot", &snapshots, "FILE",
       "Take the cluster from files, and bind in memory (repeatable)"},
      {"--kubeconfig", &kubeconfig, "FILE", "Watch this file's cluster"},
      {"--context", &context, "NAME", "The kubeconfig context to use"},
      {"--config", &config, "FILE", "A LodestoneConfiguration"},
      {"--placement",
       &placement,
       "",
       "Pass every node that fits, or only the best",
       {"rank", "choose"}},
      {"--steer", &steer, "",
       "Nominate a node when the scheduler's sample misses"},
      {"--preempt", &preempt, "",
       "Evict lower-priority pods when the scheduler cannot"},
      {"--schedule", &schedule, "NAME",
       "Place the pods of this schedulerName, with no kube-scheduler "
       "(repeatable)"},
      {"--lease", &lease, "[NAMESPACE/]NAME",
       "The Lease that elects who schedules (default: the first NAME in "
       "order)"},
      {"--every-event", &every_event, "",
       "Slow Bindings down rather than drop Events"},
      {"--http", &http, "HOST:PORT", "Serve the webhooks and the page here"},
      {"--grpc", &grpc, "HOST:PORT", "Serve the gRPC API here"},
      {"--health", &health, "HOST:PORT",
       "Serve only probes and metrics here, without TLS"},
      {"--tls-cert-file", &tls.certificate, "FILE",
       "Use TLS on --http and --grpc, with this certificate"},
      {"--tls-private-key-file", &tls.private_key, "FILE",
       "The key of that certificate"},
      {"--client-ca-file", &tls.client_ca, "FILE",
       "Require a client certificate from one of these CAs"},
      {"--allow-unauthenticated", &allow_unauthenticated, "",
       "Serve beyond loopback with no --client-ca-file"},
  };
}

absl::StatusOr<ServeAddresses> CheckListeners(const ServeFlags& flags) {
  if (flags.tls.certificate.empty() != flags.tls.private_key.empty()) {
    return Invalid(
        "--tls-cert-file and --tls-private-key-file must be given together");
  }
  if (flags.tls.certificate.empty() && !flags.tls.client_ca.empty()) {
    return Invalid(
        "--client-ca-file needs --tls-cert-file and --tls-private-key-file");
  }
  ServeAddresses addresses;
  ASSIGN_OR_RETURN(addresses.http,
                   ParseGuardedAddress(flags, "--http", flags.http));
  if (!flags.grpc.empty()) {
    ASSIGN_OR_RETURN(addresses.grpc,
                     ParseGuardedAddress(flags, "--grpc", flags.grpc));
  }
  if (!flags.health.empty()) {
    ASSIGN_OR_RETURN(addresses.health,
                     At("--health", Address::Parse(flags.health)));
  }
  return addresses;
}

absl::StatusOr<RunOptions> OptionsOf(const ServeFlags& flags) {
  RunOptions options{.extender = {.placement = flags.placement == "choose"
                                                   ? PlacementMode::kChoose
                                                   : PlacementMode::kRank,
                                  .steer = flags.steer,
                                  .preempt = flags.preempt},
                     .scheduler = {.every_event = flags.every_event}};
  if (!flags.config.empty())
    RETURN_IF_ERROR(LoadConfig(flags.config, options.engine));
  if (flags.schedule.empty()) {
    if (flags.lease.empty() && !flags.every_event) return options;
    return Invalid("--lease and --every-event need --schedule");
  }
  for (const std::string& name : flags.schedule) {
    if (!IsDnsSubdomain(name))
      return Invalid("--schedule: ", Quoted(name),
                     " is not a DNS name in lower case");
  }
  options.engine.scheduled_names = flags.schedule;
  const std::string lease =
      flags.lease.empty() ? std::ranges::min(flags.schedule) : flags.lease;
  const size_t slash = lease.find('/');
  options.lease.name = lease.substr(slash + 1);
  if (slash != std::string::npos) options.lease.ns = lease.substr(0, slash);
  if (IsDnsSubdomain(options.lease.name) &&
      (slash == std::string::npos || IsDnsLabel(options.lease.ns)))
    return options;
  return Invalid("--lease: ", Quoted(lease),
                 " is neither NAME nor NAMESPACE/NAME");
}

}  // namespace lodestone
