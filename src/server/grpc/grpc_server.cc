#include "server/grpc/grpc_server.h"

#include <grpc/grpc_security.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/mutex.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "client/cluster.h"
#include "engine/view.h"
#include "extender/extender.h"
#include "grpc/health/v1/health.pb.h"
#include "insight/insight.h"
#include "lodestone/v1/service.grpc.pb.h"
#include "server/client_limits.h"
#include "server/grpc/grpc_verbs.h"
#include "server/http/browser_guard.h"
#include "server/http/http.h"
#include "server/metrics.h"
#include "server/tls.h"

namespace lodestone {
namespace {

using Context = grpc::CallbackServerContext;
using Reactor = grpc::ServerUnaryReactor;

// As long as any bind. Streams, such as a health watch, are then cut off.
constexpr std::chrono::seconds kShutdownGrace(4);
constexpr int kStreamsPerConnection = 256;

// Gives each handshake the identity's current files, which it has checked.
// gRPC's own file watcher would also take up a rotation caught halfway.
class RotatingCredentials final : public grpc::ServerCredentials {
 public:
  explicit RotatingCredentials(const TlsIdentity& identity)
      : identity_(identity) {}

  // Clients are known by their certificates alone.
  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*unused*/) override {
  }

 private:
  int AddPortToServer(const std::string& address,
                      grpc_server* server) override {
    grpc_server_credentials* credentials =
        grpc_ssl_server_credentials_create_with_options(
            grpc_ssl_server_credentials_create_options_using_config_fetcher(
                identity_.current()->pem.client_ca.empty()
                    ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                    : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY,
                &Fetch, this));
    const int port =
        grpc_server_add_http2_port(server, address.c_str(), credentials);
    grpc_server_credentials_release(credentials);
    return port;
  }

  static grpc_ssl_certificate_config_reload_status Fetch(
      void* credentials, grpc_ssl_server_certificate_config** config) {
    auto& self = *static_cast<RotatingCredentials*>(credentials);
    const MutexLock lock(self.mutex_);
    const auto current = self.identity_.current();
    if (std::exchange(self.given_, current) == current) {
      return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    }
    const TlsFiles& pem = current->pem;
    const grpc_ssl_pem_key_cert_pair pair = {pem.private_key.c_str(),
                                             pem.certificate.c_str()};
    *config = grpc_ssl_server_certificate_config_create(
        pem.client_ca.empty() ? nullptr : pem.client_ca.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const TlsIdentity& identity_;
  Mutex mutex_;
  std::shared_ptr<const TlsIdentity::Version> given_ ABSL_GUARDED_BY(mutex_);
};

// Whether a call should be run at all.
absl::Status Admit(const Context& context) {
  if (context.deadline() < std::chrono::system_clock::now()) {
    return absl::DeadlineExceededError("lodestone: the deadline has passed");
  }
  if (context.IsCancelled()) {
    return absl::CancelledError("lodestone: the call was cancelled");
  }
  // Over TLS a browser speaks HTTP/2, and may show its client certificate.
  HttpRequest request;
  for (const auto& [key, value] : context.client_metadata()) {
    request.headers.emplace_back(std::string(key.data(), key.size()),
                                 std::string(value.data(), value.size()));
  }
  return CheckNotBrowser(request);
}

// A call that knows when its client has left. It frees itself when done.
class CancellableCall final : public Reactor {
 public:
  std::stop_token abandoned() const { return abandoned_.get_token(); }

 private:
  void OnCancel() override { abandoned_.request_stop(); }
  void OnDone() override { delete this; }

  std::stop_source abandoned_;
};

class Service final : public v1::Lodestone::CallbackService {
 public:
  explicit Service(Backend& backend) : backend_(backend) {}

  Reactor* Filter(Context* context, const v1::FilterRequest* request,
                  v1::FilterResponse* response) override {
    return Answer(Verb::kFilter, &CallFilter, context, request, response);
  }

  Reactor* Prioritize(Context* context, const v1::PrioritizeRequest* request,
                      v1::PrioritizeResponse* response) override {
    return Answer(Verb::kPrioritize, &CallPrioritize, context, request,
                  response);
  }

  Reactor* Preempt(Context* context, const v1::PreemptRequest* request,
                   v1::PreemptResponse* response) override {
    return Answer(Verb::kPreempt, &CallPreempt, context, request, response);
  }

  Reactor* Bind(Context* context, const v1::BindRequest* request,
                v1::BindResponse* /*response*/) override {
    Reactor* reactor = context->DefaultReactor();
    const Cluster::Done finish = Finisher(Verb::kBind, reactor);
    if (const absl::Status admitted = Admit(*context); admitted.ok()) {
      CallBind(backend_.extender(), *request, finish);
    } else {
      finish(admitted);
    }
    return reactor;
  }

  Reactor* Explain(Context* context, const v1::ExplainRequest* request,
                   v1::ExplainResponse* response) override {
    return Ask(Verb::kExplain, &ExplainPod, context, request, response);
  }

  Reactor* Simulate(Context* context, const v1::SimulateRequest* request,
                    v1::SimulateResponse* response) override {
    return Ask(Verb::kSimulate, &lodestone::Simulate, context, request,
               response);
  }

  Reactor* Audit(Context* context, const v1::AuditRequest* request,
                 v1::AuditResponse* response) override {
    return Ask(Verb::kAudit, &lodestone::Audit, context, request, response);
  }

  Reactor* Rebalance(Context* context, const v1::RebalanceRequest* request,
                     v1::RebalanceResponse* response) override {
    return Ask(Verb::kRebalance, &lodestone::Rebalance, context, request,
               response);
  }

 private:
  // Ends the call, and counts it from now.
  Cluster::Done Finisher(Verb verb, Reactor* reactor) const {
    return [&metrics = backend_.metrics(), verb, reactor,
            start = Metrics::Stopwatch::now()](const absl::Status& status) {
      metrics.RecordRequest(verb, start, !status.ok());
      // The two libraries number their codes alike.
      reactor->Finish({static_cast<grpc::StatusCode>(status.code()),
                       Printable(status.message())});
    };
  }

  template <typename Request, typename Response>
  Reactor* Answer(Verb verb,
                  absl::StatusOr<Response> (*call)(Extender&, const Request&),
                  Context* context, const Request* request,
                  Response* response) const {
    Reactor* reactor = context->DefaultReactor();
    const Cluster::Done finish = Finisher(verb, reactor);
    finish(Run(*context, call, backend_.extender(), *request, *response));
    return reactor;
  }

  template <typename Request, typename Response>
  Reactor* Ask(Verb verb,
               absl::StatusOr<Response> (*call)(View&, const Request&),
               Context* context, const Request* request,
               Response* response) const {
    auto* reactor = new CancellableCall;
    const Cluster::Done finish = Finisher(verb, reactor);
    backend_.Ask(
        reactor->abandoned(),
        [=](View& view) {
          finish(Run(*context, call, view, *request, *response));
        },
        finish);
    return reactor;
  }

  static absl::Status Run(const Context& context, auto call, auto& target,
                          const auto& request, auto& response) {
    RETURN_IF_ERROR(Admit(context));
    ASSIGN_OR_RETURN(response, call(target, request));
    return absl::OkStatus();
  }

  Backend& backend_;
};

void ApplyLimits(const ClientLimits& limits, grpc::ServerBuilder& builder) {
  const auto set = [&](const char* name, auto value) {
    builder.AddChannelArgument(name, static_cast<int>(value));
  };
  builder.SetMaxReceiveMessageSize(static_cast<int>(limits.body_bytes));
  builder.SetResourceQuota(
      grpc::ResourceQuota().Resize(limits.total_body_bytes));
  // A small compressed message could otherwise unfold past both.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  set(GRPC_ARG_MAX_METADATA_SIZE, limits.header_bytes);
  set(GRPC_ARG_MAX_CONCURRENT_STREAMS, kStreamsPerConnection);
  set(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS,
      absl::ToInt64Milliseconds(limits.header_timeout));
  set(GRPC_ARG_KEEPALIVE_TIME_MS,
      absl::ToInt64Milliseconds(limits.body_timeout));
  set(GRPC_ARG_MAX_CONNECTION_IDLE_MS,
      absl::ToInt64Milliseconds(limits.idle_timeout));
}

}  // namespace

struct GrpcServer::State {
  explicit State(Backend& backend)
      : extender(backend.extender()), service(backend) {}

  Extender& extender;
  Service service;
  std::shared_ptr<grpc::ServerCredentials> credentials;
  std::unique_ptr<grpc::Server> server;
  std::optional<bool> serving;
};

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(
    const ListenerOptions& options, Backend& backend) {
  auto state = std::make_unique<State>(backend);
  state->credentials =
      options.tls == nullptr
          ? grpc::InsecureServerCredentials()
          : std::make_shared<RotatingCredentials>(*options.tls);

  grpc::EnableDefaultHealthCheckService(true);
  // Links in the health service's description, for reflection to find.
  grpc::health::v1::HealthCheckRequest::descriptor();
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(options.address.ToString(), state->credentials,
                           &port);
  // Or a second Lodestone would silently share the port.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  ApplyLimits(options.limits, builder);
  builder.RegisterService(&state->service);
  state->server = builder.BuildAndStart();
  if (state->server == nullptr) {
    return absl::UnavailableError(
        absl::StrCat("cannot listen on ", options.address.ToString()));
  }
  return std::unique_ptr<GrpcServer>(new GrpcServer(
      std::move(state), {options.address.ip, static_cast<uint16_t>(port)}));
}

GrpcServer::GrpcServer(std::unique_ptr<State> state, Address address)
    : state_(std::move(state)), address_(std::move(address)) {
  UpdateHealth();
}

GrpcServer::~GrpcServer() {
  state_->server->GetHealthCheckService()->Shutdown();
  state_->server->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
  state_->server->Wait();
}

void GrpcServer::UpdateHealth() {
  const bool ready = state_->extender.Ready().ok();
  if (std::exchange(state_->serving, ready) == ready) return;
  for (const char* service : {"", v1::Lodestone::service_full_name()}) {
    state_->server->GetHealthCheckService()->SetServingStatus(service, ready);
  }
}

}  // namespace lodestone
