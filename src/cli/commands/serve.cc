#include <glog/logging.h>

#include <atomic>
#include <cstddef>
#include <functional>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/status_macros.h"
#include "cli/command.h"
#include "cli/commands/commands.h"
#include "cli/commands/running_engine.h"
#include "cli/commands/serve_flags.h"
#include "cli/commands/serve_process.h"
#include "cli/config.h"
#include "cli/periodic.h"
#include "cli/version.h"
#include "client/api_client.h"
#include "client/api_cluster.h"
#include "client/credentials.h"
#include "client/list.h"
#include "client/watcher.h"
#include "engine/engine.h"
#include "engine/options.h"
#include "extender/extender.h"
#include "extender/options.h"
#include "glog/logging.h"
#include "kube/snapshot_file.h"
#include "model/object.h"
#include "server/backend.h"
#include "server/client_limits.h"
#include "server/drift_metrics.h"
#include "server/grpc/grpc_server.h"
#include "server/http/http_server.h"
#include "server/http/routes.h"
#include "server/listener_options.h"
#include "server/metrics.h"
#include "server/scheduler_metrics.h"
#include "server/scrape.h"
#include "server/shadow_metrics.h"
#include "server/tls.h"
#include "server/unserved_names.h"

namespace lodestone {
namespace {

constexpr absl::Duration kTlsReloadInterval = absl::Seconds(1);

constexpr absl::Duration kTidyInterval = absl::Seconds(5);
// It gives a bind that has just begun the time to end.
constexpr absl::Duration kShutdownLimit = absl::Milliseconds(4500);

// Null if the cluster comes from files.
absl::StatusOr<std::unique_ptr<ApiClient>> NewClient(const ServeFlags& flags) {
  if (!flags.snapshots.empty()) return nullptr;
  ASSIGN_OR_RETURN(Credentials credentials,
                   FindCredentials({.kubeconfig = flags.kubeconfig,
                                    .context = flags.context}));
  LOG(INFO) << "watching " << credentials.server << " (" << credentials.origin
            << ")";
  return ApiClient::Create(std::move(credentials));
}

absl::Status LoadSnapshots(const ServeFlags& flags, SnapshotReader& reader,
                           Engine& engine) {
  if (flags.snapshots.empty()) return absl::OkStatus();

  for (const std::string& path : flags.snapshots) {
    size_t count = 0;
    RETURN_IF_ERROR(reader.Read(path, [&](ObjectPtr object) {
      engine.Upsert(std::move(object));
      ++count;
    }));
    LOG(INFO) << "read " << count << " objects from " << path;
    ReleaseFreeMemory();
  }
  engine.SetUnlisted(reader.Unlisted());
  engine.SetVersion(reader.version());
  return absl::OkStatus();
}

// A task that follows rotations, and warns once of each new problem.
std::function<void()> TlsReloader(TlsIdentity& tls, Metrics& metrics) {
  return [&tls, &metrics, last = absl::OkStatus()]() mutable {
    const absl::StatusOr<bool> changed = tls.Reload();
    if (!changed.ok()) {
      metrics.RecordTlsReload(/*failed=*/true);
      LOG_IF(WARNING, changed.status() != last)
          << "keeping the last good TLS files: " << changed.status().message();
    } else if (*changed) {
      metrics.RecordTlsReload(/*failed=*/false);
      LOG(INFO) << "reloaded the TLS files";
    }
    last = changed.status();
  };
}

// A task that audits once the snapshot is ready, and then after each
// `interval`. It queues with the other questions, and never has two audits
// among them.
std::function<void()> Auditor(absl::Duration interval, Backend& backend,
                              AuditMetrics& audits) {
  return [interval, &backend, &audits,
          due = std::make_shared<std::atomic<double>>(0)] {
    const auto after = [](absl::Duration wait) {
      return absl::ToDoubleSeconds(UptimeNow() + wait);
    };
    if (after(absl::ZeroDuration()) < *due) return;
    *due = after(absl::InfiniteDuration());
    backend.Ask(
        {},
        [=, &audits](View& view) {
          audits.Update(view);
          *due = after(interval);
        },
        [due](const absl::Status& /*why*/) { *due = 0; });
  };
}

// Returns after a stop signal, once every request under way has its answer.
absl::Status Listen(const ServeAddresses& addresses, const TlsIdentity* tls,
                    Backend& backend, RunningEngine& running) {
  CatchStopSignals();
  // First to start and last to stop, so that probes pass while binds finish.
  std::unique_ptr<HttpServer> health;
  if (addresses.health) {
    const ListenerOptions options = {.address = *addresses.health,
                                     .limits = kHealthLimits};
    ASSIGN_OR_RETURN(health,
                     HttpServer::Start(options, HealthHandler(backend)));
    LOG(INFO) << "serving health on " << health->address().ToString();
  }
  std::unique_ptr<GrpcServer> grpc;
  std::optional<Periodic> grpc_health;
  if (addresses.grpc) {
    ASSIGN_OR_RETURN(
        grpc,
        GrpcServer::Start({.address = *addresses.grpc, .tls = tls}, backend));
    grpc_health.emplace(Engine::kTickInterval, [&] { grpc->UpdateHealth(); });
    LOG(INFO) << "serving gRPC on " << grpc->address().ToString();
  }
  ASSIGN_OR_RETURN(const std::unique_ptr<HttpServer> http,
                   HttpServer::Start({.address = addresses.http, .tls = tls},
                                     ApiHandler(backend)));
  LOG(INFO) << "serving HTTP on " << http->address().ToString();

  // Only now, so that an address in use stops the process before it binds a
  // pod.
  running.Start();
  AwaitStopSignal();
  LOG(INFO) << "stopping: finishing the requests in flight";
  ExitAfter(kShutdownLimit);
  backend.CancelQuestions();
  return absl::OkStatus();
}

absl::StatusOr<ExitCode> Serve(const ServeFlags& flags) {
  TuneProcess();
  ASSIGN_OR_RETURN(const ServeAddresses addresses, CheckListeners(flags));
  ASSIGN_OR_RETURN(RunOptions options, OptionsOf(flags));
  Metrics metrics(kVersion);
  std::unique_ptr<TlsIdentity> tls;
  std::optional<Periodic> tls_reloader;
  if (!flags.tls.certificate.empty()) {
    ASSIGN_OR_RETURN(tls, TlsIdentity::Load(flags.tls));
    tls_reloader.emplace(kTlsReloadInterval, TlsReloader(*tls, metrics));
  }
  ASSIGN_OR_RETURN(std::unique_ptr<ApiClient> client, NewClient(flags));

  LOG(INFO) << "lodestone " << kVersion
            << (flags.shadow ? ", in shadow mode: it writes nothing"
                             : ", placement " + flags.placement);
  LOG_IF(WARNING, flags.allow_unauthenticated && flags.tls.client_ca.empty() &&
                      !flags.shadow)
      << "--allow-unauthenticated: anyone who can connect can bind pods";
  const std::string host = client ? client->credentials().server : "";
  SnapshotReader reader;
  options.engine.evidence =
      client ? std::make_shared<ApiEvidence>(*client) : reader.evidence();
  RunningEngine running(options, std::move(client));
  RETURN_IF_ERROR(LoadSnapshots(flags, reader, running.extender().engine()));
  AuditMetrics audits;
  UnservedNames unserved;
  metrics.AddSource([&](Scrape& scrape) {
    unserved.AddTo(scrape);
    if (running.shadow())
      AddShadowMetrics(running.shadow()->GetReport(), scrape);
    audits.AddTo(scrape);
    AddRebalanceMetrics(running.rebalancer() ? running.rebalancer()->GetStats()
                                             : RebalanceStats(),
                        scrape);
    if (running.scheduler())
      AddSchedulerMetrics(running.scheduler()->GetStats(), options.lease.name,
                          scrape);
    if (running.cluster())
      AddRequestMetrics(running.cluster()->CountRequests(),
                        host.substr(host.find("//") + 2), scrape);
  });
  Backend backend(running.extender(), metrics, running.shadow());
  const Periodic tidier(kTidyInterval, [&] {
    if (backend.FreeIfIdle()) ReleaseFreeMemory();
    unserved.Update(running.extender().engine());
  });
  std::optional<Periodic> auditor;
  if (options.audit_interval > absl::ZeroDuration())
    auditor.emplace(absl::Seconds(1),
                    Auditor(options.audit_interval, backend, audits));
  RETURN_IF_ERROR(Listen(addresses, tls.get(), backend, running));
  if (running.shadow())
    std::cout << running.shadow()->GetReport().Summary("") << std::flush;
  return ExitCode::kOk;
}

}  // namespace

Command ServeCommand() {
  const auto flags = std::make_shared<ServeFlags>();
  return {
      .name = "serve",
      .summary = "Run the scheduler extender, or a scheduler",
      .footer =
          "The cluster comes from --snapshot, else --kubeconfig, else the "
          "pod's own\ncredentials, else $KUBECONFIG or ~/.kube/config.",
      .flags = flags->Describe(),
      .run = [flags] { return Serve(*flags); },
  };
}

}  // namespace lodestone
