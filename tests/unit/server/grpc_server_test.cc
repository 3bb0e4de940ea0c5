#include "server/grpc/grpc_server.h"

#include <grpcpp/create_channel.h>
#include <gtest/gtest.h>

#include <chrono>
#include <future>
#include <memory>
#include <string>

#include "lodestone/v1/service.grpc.pb.h"

namespace lodestone {
namespace {

class GrpcServerTest : public testing::Test {
 protected:
  void Start(const ClientLimits& limits = {}) {
    server_ = *GrpcServer::Start({.limits = limits}, backend_);
    grpc::ChannelArguments direct;
    direct.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    stub_ = v1::Lodestone::NewStub(
        grpc::CreateCustomChannel(server_->address().ToString(),
                                  grpc::InsecureChannelCredentials(), direct));
  }

  grpc::StatusCode Audit(grpc::ClientContext& context,
                         const std::string& ns = "") {
    v1::AuditRequest request;
    request.mutable_scope()->set_namespace_(ns);
    v1::AuditResponse response;
    return stub_->Audit(&context, request, &response).error_code();
  }

  Engine engine_;
  Extender extender_{engine_};
  Metrics metrics_{"1.2.3"};
  Backend backend_{extender_, metrics_};
  std::unique_ptr<GrpcServer> server_;
  std::unique_ptr<v1::Lodestone::Stub> stub_;
};

TEST_F(GrpcServerTest, RefusesAMessageOverTheLimit) {
  Start({.body_bytes = 100});
  grpc::ClientContext small;
  EXPECT_EQ(Audit(small), grpc::OK);
  grpc::ClientContext large;
  EXPECT_EQ(Audit(large, std::string(101, 'a')), grpc::RESOURCE_EXHAUSTED);
}

TEST_F(GrpcServerTest, DoesNotRunAQuestionWhoseDeadlinePassedWhileItWaited) {
  Start();
  std::promise<void> release;
  backend_.Ask(
      {}, [released = release.get_future().share()](View&) { released.wait(); },
      nullptr);
  // Until the queue is full, which proves that some calls are in it.
  grpc::StatusCode code = grpc::DEADLINE_EXCEEDED;
  for (int i = 0; i < 6000 && code == grpc::DEADLINE_EXCEEDED; ++i) {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() +
                         std::chrono::milliseconds(20));
    code = Audit(context);
  }
  EXPECT_EQ(code, grpc::RESOURCE_EXHAUSTED);
  // The server's idea of a deadline can trail the client's.
  absl::SleepFor(absl::Milliseconds(100));
  release.set_value();
  server_.reset();

  const std::string text = metrics_.Render({}, /*ready=*/true);
  const auto value = [&](const std::string& name) {
    const std::string series = name + "{verb=\"audit\"} ";
    return std::stoi(text.substr(text.find(series) + series.size()));
  };
  EXPECT_GE(value("request_errors_total"), Worker::kMaxWaiting);
  EXPECT_EQ(value("request_errors_total"),
            value("request_duration_seconds_count"));
}

}  // namespace
}  // namespace lodestone
