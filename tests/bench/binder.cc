// Makes writes that were decided beforehand: the most that any scheduler can
// reach.

#include <unistd.h>

#include <fstream>
#include <functional>
#include <iostream>
#include <memory>
#include <semaphore>
#include <sstream>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "client/api_client.h"
#include "client/api_cluster.h"
#include "client/credentials.h"
#include "glog/logging.h"
#include "model/pod.h"

namespace lodestone {
namespace {

constexpr char kUsage[] = R"(usage: bench_binder KUBECONFIG FILE, with lines of
NAMESPACE POD UID NODE [evict NAMESPACE POD UID | allocate STATUS_PATCH]
)";

// One pod's writes, each after the last.
void Write(ApiCluster& cluster, const std::string& line,
           const Cluster::Done& done) {
  std::istringstream words(line);
  PodRef pod;
  std::string node;
  std::string verb;
  words >> pod.ns >> pod.name >> pod.uid >> node >> verb;
  const auto then = [done](std::function<void()> next) {
    return [done, next = std::move(next)](const absl::Status& status) {
      status.ok() ? next() : done(status);
    };
  };
  const auto bind = [&cluster, pod, node, done] {
    cluster.Bind(pod, node, done);
  };
  if (verb == "allocate") {
    auto claim = std::make_shared<ResourceClaim>();
    static_cast<Object&>(*claim) = {
        .kind = Kind::kResourceClaim, .ns = Symbol(pod.ns), .name = pod.name};
    DeviceClaimWrite write{
        .after = claim,
        .patch = absl::StrCat(R"({"metadata":{"finalizers":[")",
                              kDeviceFinalizer, R"("]}})")};
    words >> write.status_patch;
    cluster.WriteDeviceClaim(write, then(bind));
  } else if (verb == "evict") {
    PodRef victim;
    words >> victim.ns >> victim.name >> victim.uid;
    const auto remove = [&cluster, victim, next = then(bind)] {
      cluster.DeletePod(victim, absl::Minutes(1), next);
    };
    const auto mark = [&cluster, victim, next = then(remove)] {
      cluster.PatchStatus(victim,
                          {.condition_type = std::string(kDisruptionCondition),
                           .reason = std::string(kPreemptionReason)},
                          next);
    };
    cluster.PatchStatus(pod,
                        {.condition_type = "PodScheduled",
                         .reason = "Unschedulable",
                         .nominated_node = node,
                         .holds = false},
                        then(mark));
  } else {
    bind();
  }
}

}  // namespace
}  // namespace lodestone

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << lodestone::kUsage;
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
  for (std::string line; std::getline(lines, line);) {
    room.acquire();
    lodestone::Write(cluster, line, [&room](const absl::Status& status) {
      LOG_IF(ERROR, !status.ok()) << status;
      room.release();
    });
  }
  // The benchmark reads its CPU time, and then ends it.
  pause();
}
