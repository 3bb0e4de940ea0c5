// An extender that decides nothing, but binds: the most that the protocol lets
// any extender reach. Filter returns one of the offered nodes, at random.

#include <glog/logging.h>
#include <unistd.h>

#include <iostream>
#include <random>
#include <string>
#include <utility>

#include "client/api_cluster.h"
#include "codec/json.h"
#include "server/http/http_server.h"
#include "server/http/webhook_args.h"

namespace lodestone {
namespace {

template <typename T>
T OrDie(absl::StatusOr<T> result) {
  CHECK(result.ok()) << result.status();
  return *std::move(result);
}

// Parses no JSON, since that is a cost which a real extender might avoid.
HttpResponse Filter(absl::string_view body, std::minstd_rand& random) {
  constexpr absl::string_view kKey = R"("NodeNames":[)";
  const size_t key = body.rfind(kKey);
  if (key == absl::string_view::npos) {
    return HttpResponse::Text(400, "the request has no NodeNames");
  }
  absl::string_view names = body.substr(key + kKey.size());
  names = names.substr(0, names.find(']'));
  if (names.empty()) return HttpResponse::Text(400, "no node is offered");
  names.remove_prefix(names.rfind(',', random() % names.size()) + 1);
  return HttpResponse::Json("{" + std::string(kKey) +
                            std::string(names.substr(0, names.find(','))) +
                            "]}");
}

void Bind(Cluster& cluster, absl::string_view body, const Responder& respond) {
  const auto document = JsonDocument::Parse(body);
  const auto args =
      document.ok() ? ReadBindingArgs(document->root()) : document.status();
  if (!args.ok()) {
    respond(HttpResponse::Error(args.status()));
    return;
  }
  cluster.Bind(args->pod, args->node, [respond](const absl::Status& status) {
    respond(status.ok() ? HttpResponse::Json("{}")
                        : HttpResponse::Error(status));
  });
}

void Serve(const std::string& kubeconfig, const std::string& address) {
  const auto client = OrDie(
      ApiClient::Create(OrDie(FindCredentials({.kubeconfig = kubeconfig}))));
  ApiCluster cluster(*client);
  std::minstd_rand random(std::random_device{}());
  const auto handle = [&](const HttpRequest& request,
                          const Responder& respond) {
    if (request.path == "/filter") {
      respond(Filter(request.body, random));
    } else if (request.path == "/bind") {
      Bind(cluster, request.body, respond);
    } else {
      respond(HttpResponse::Text(request.path == "/readyz" ? 200 : 404, ""));
    }
  };
  const Address listen = OrDie(Address::Parse(address));
  CHECK(listen.IsLoopback()) << "anyone who reaches this can bind pods";
  const auto server = OrDie(HttpServer::Start({.address = listen}, handle));
  pause();
}

}  // namespace
}  // namespace lodestone

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: bench_null_extender KUBECONFIG 127.0.0.1:PORT\n";
    return 2;
  }
  lodestone::Serve(argv[1], argv[2]);
}
