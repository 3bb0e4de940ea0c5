// Writes Bindings that were decided beforehand: the most that any scheduler can
// reach.

#include <unistd.h>

#include <fstream>
#include <iostream>
#include <semaphore>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "client/api_client.h"
#include "client/api_cluster.h"
#include "client/credentials.h"
#include "glog/logging.h"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: bench_binder KUBECONFIG FILE, with lines of NAMESPACE "
                 "POD UID NODE\n";
    return 2;
  }
  auto credentials = lodestone::FindCredentials({.kubeconfig = argv[1]});
  CHECK(credentials.ok()) << credentials.status();
  const auto client = lodestone::ApiClient::Create(*std::move(credentials));
  CHECK(client.ok()) << client.status();

  constexpr int kInFlight = 128;
  std::counting_semaphore<kInFlight> room(kInFlight);
  lodestone::ApiCluster cluster(**client);
  std::ifstream lines(argv[2]);
  lodestone::PodRef pod;
  for (std::string node; lines >> pod.ns >> pod.name >> pod.uid >> node;) {
    room.acquire();
    cluster.Bind(pod, node, [&room](const absl::Status& status) {
      LOG_IF(ERROR, !status.ok()) << status;
      room.release();
    });
  }
  // The benchmark reads its CPU time, and then ends it.
  pause();
}
