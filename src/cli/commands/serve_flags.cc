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

absl::Status ReadLease(absl::string_view flag, const std::string& text,
                       LeaseOptions& lease) {
  const size_t slash = text.find('/');
  lease.name = text.substr(slash + 1);
  if (slash != std::string::npos) lease.ns = text.substr(0, slash);
  if (IsDnsSubdomain(lease.name) &&
      (slash == std::string::npos || IsDnsLabel(lease.ns)))
    return absl::OkStatus();
  return Invalid(flag, ": ", Quoted(text),
                 " is neither NAME nor NAMESPACE/NAME");
}

absl::Status ReadRebalancing(const ServeFlags& flags, RunOptions& options) {
  if (flags.moves_per_minute < 1 || flags.moves_per_minute > 60)
    return Invalid("--moves-per-minute must be from 1 to 60");
  absl::Duration after;
  if (!absl::ParseDuration(flags.rebalance_after, &after) ||
      after < absl::ZeroDuration() || after > absl::Hours(24))
    return Invalid("--rebalance-after: ", Quoted(flags.rebalance_after),
                   " is not a duration from 0s to 24h");
  if (!flags.scheduler_lease.empty() &&
      (!flags.rebalance || !flags.schedule.empty() || !flags.lease.empty()))
    return Invalid(
        "--scheduler-lease needs --rebalance, and neither --schedule nor "
        "--lease");
  if (!flags.rebalance) return absl::OkStatus();
  if (!flags.snapshots.empty())
    return Invalid(
        "--rebalance evicts from a live cluster; for a snapshot, `lodestone "
        "rebalance` prints the plan");
  options.rebalance = {.interval = absl::Minutes(1) / flags.moves_per_minute,
                       .after = after};
  return absl::OkStatus();
}

}  // namespace

std::vector<Flag> ServeFlags::Describe() {
  return {
      {"--snapshot", &snapshots, "FILE",
       "Take the cluster from files, and bind in memory (repeatable)"},
      {"--kubeconfig", &kubeconfig, "FILE", "Watch this file's cluster"},
      {"--context", &context, "NAME", "The kubeconfig context to use"},
      {"--config", &config, "FILE", "A LodestoneConfiguration"},
      {"--shadow", &shadow, "",
       "Write nothing, and compare other schedulers' decisions with its own"},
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
      {"--rebalance", &rebalance, "",
       "Evict pods that opt in, to bring them back to their rules"},
      {"--rebalance-after", &rebalance_after, "DURATION",
       "How long a violation must last before a pod is moved"},
      {"--moves-per-minute", &moves_per_minute, "COUNT",
       "The most that --rebalance evicts"},
      {"--scheduler-lease", &scheduler_lease, "[NAMESPACE/]NAME",
       "Rebalance only while this host's kube-scheduler holds this Lease"},
      {"--audit-interval", &audit_interval, "DURATION",
       "Audit the cluster this often, for the metrics"},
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
                                  .preempt = flags.preempt,
                                  .shadow = flags.shadow},
                     .scheduler = {.every_event = flags.every_event}};
  if (flags.shadow &&
      (!flags.snapshots.empty() || !flags.schedule.empty() || flags.steer ||
       flags.preempt || flags.rebalance || !flags.lease.empty()))
    return Invalid(
        "--shadow only watches a live cluster: leave out --snapshot, "
        "--schedule, --steer, --preempt, --rebalance and --lease");
  if (!flags.config.empty())
    RETURN_IF_ERROR(LoadConfig(flags.config, options.engine));
  if (!flags.audit_interval.empty() &&
      (!absl::ParseDuration(flags.audit_interval, &options.audit_interval) ||
       options.audit_interval < absl::Seconds(1) ||
       options.audit_interval > absl::Hours(24)))
    return Invalid("--audit-interval: ", Quoted(flags.audit_interval),
                   " is not a duration from 1s to 24h");
  RETURN_IF_ERROR(ReadRebalancing(flags, options));
  if (flags.schedule.empty() &&
      (flags.every_event || (!flags.lease.empty() && !flags.rebalance)))
    return Invalid("--lease and --every-event need --schedule");
  for (const std::string& name : flags.schedule) {
    if (!IsDnsSubdomain(name))
      return Invalid("--schedule: ", Quoted(name),
                     " is not a DNS name in lower case");
  }
  options.engine.scheduled_names = flags.schedule;
  options.follows_lease = !flags.scheduler_lease.empty();
  RETURN_IF_ERROR(
      options.follows_lease
          ? ReadLease("--scheduler-lease", flags.scheduler_lease, options.lease)
          : ReadLease("--lease",
                      !flags.lease.empty() ? flags.lease
                      : flags.schedule.empty()
                          ? "lodestone-rebalance"
                          : std::ranges::min(flags.schedule),
                      options.lease));
  return options;
}

}  // namespace lodestone
