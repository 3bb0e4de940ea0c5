// The part of hack/bench that handles a workload's objects.

#include <iostream>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/clock.h"
#include "base/status_macros.h"
#include "tests/bench/devices.h"
#include "tests/bench/etcd.h"
#include "tests/support/workload/check.h"
#include "tests/support/workload/objects.h"
#include "tests/support/workload/workload.h"

namespace lodestone {
namespace {

using workload::Workload;

constexpr char kUsage[] = R"(usage: bench_cluster workloads
       bench_cluster COMMAND WORKLOAD NODES RUNNING BACKLOG ROUND ETCD_URL
load     writes all but the backlog, and prints the running pods so far
submit   writes the backlog
trickle  writes 100 of its pods a second, and prints each one's name and time
deal     prints the backlog, dealt out over the nodes, for bench_binder
remove   deletes the backlog
restore  reads names of running pods, and writes those again
check    reads lines of "POD NODE", with "-" for a pod that was evicted, and
         prints the verdict as JSON

bulk-submit and bulk-remove are quicker. Many pods then share a revision, so a
watch that resumes meanwhile could miss some.)";

struct Job {
  int nodes = 0;
  int running = 0;
  int backlog = 0;
  int round = 0;
  std::string etcd_url;
};

absl::Status Load(const Workload& workload, const Job& job) {
  // The most that etcd takes in a transaction.
  EtcdWriter etcd(job.etcd_url, 128);
  for (const auto& each : workload.Namespaces()) {
    etcd.Put(Kind::kNamespace, each);
  }
  for (const auto& each : workload.Nodes()) etcd.Put(Kind::kNode, each);
  for (const auto& each : workload.ReplicaSets(job.backlog)) {
    etcd.Put(Kind::kReplicaSet, each);
  }
  if (workload.ClaimsDevices()) {
    etcd.Put(Kind::kDeviceClass, workload::GpuClass());
    for (int i = 0; i < job.nodes; ++i)
      etcd.Put(Kind::kResourceSlice, workload::SliceOfNode(i));
  }
  int written = 0;
  workload.ForEachRunning([&](const k8s::Pod& pod) {
    etcd.Put(Kind::kPod, pod);
    if (++written % 1000 == 0) std::cout << written << '\n' << std::flush;
  });
  return etcd.Flush();
}

absl::Status WriteBacklog(const Workload& workload, const Job& job, bool remove,
                          bool in_bulk) {
  EtcdWriter etcd(job.etcd_url, in_bulk ? 128 : 1);
  for (int i = 0; i < job.backlog; ++i) {
    const k8s::Pod pod = workload.Pending(i, job.round).message;
    if (remove) {
      etcd.Delete(Kind::kPod, pod.metadata());
      if (workload.ClaimsDevices())
        etcd.Delete(Kind::kResourceClaim, pod.metadata());
    } else {
      if (workload.ClaimsDevices())
        etcd.Put(Kind::kResourceClaim, workload::ClaimOfPod(pod.metadata()));
      etcd.Put(Kind::kPod, pod);
    }
  }
  return etcd.Flush();
}

absl::Status Restore(const Workload& workload, const Job& job) {
  std::set<std::string> names;
  for (std::string name; std::cin >> name;) names.insert(name);
  EtcdWriter etcd(job.etcd_url, 1);
  workload.ForEachRunning([&](const k8s::Pod& pod) {
    if (names.contains(pod.metadata().name())) etcd.Put(Kind::kPod, pod);
  });
  return etcd.Flush();
}

absl::Status Trickle(const Workload& workload, const Job& job) {
  EtcdWriter etcd(job.etcd_url, 1);
  const Uptime start = UptimeNow();
  for (int i = 0; i < job.backlog; ++i) {
    const k8s::Pod pod = workload.Pending(i, job.round).message;
    absl::SleepFor(start + i * absl::Milliseconds(10) - UptimeNow());
    std::cout << absl::StrFormat("%s %f\n", pod.metadata().name(),
                                 absl::ToDoubleSeconds(UptimeNow()));
    etcd.Put(Kind::kPod, pod);
    RETURN_IF_ERROR(etcd.Flush());
  }
  return absl::OkStatus();
}

absl::Status Deal(const Workload& workload, const Job& job) {
  const auto words = [](const k8s::ObjectMeta& pod) {
    return absl::StrJoin({pod.namespace_(), pod.name(), pod.uid()}, " ");
  };
  std::vector<std::string> victims;
  if (workload.Preempts())
    workload.ForEachRunning([&](const k8s::Pod& pod) {
      victims.push_back(absl::StrCat(pod.spec().nodename(), " evict ",
                                     words(pod.metadata())));
    });
  for (int i = 0; i < job.backlog; ++i) {
    const k8s::ObjectMeta pod =
        workload.Pending(i, job.round).message.metadata();
    const std::string node = workload::NodeName(i % job.nodes);
    std::cout << words(pod) << ' '
              << (workload.Preempts() ? victims.at(i) : node);
    if (workload.ClaimsDevices())
      std::cout << " allocate "
                << workload::AllocationPatch(pod, node, i / job.nodes);
    std::cout << '\n';
  }
  return absl::OkStatus();
}

absl::Status Check(const Workload& workload, const Job& job) {
  std::map<std::string, std::string> nodes;
  std::set<std::string> evicted;
  for (std::string pod, node; std::cin >> pod >> node;)
    node == "-" ? void(evicted.insert(pod)) : void(nodes[pod] = node);
  std::vector<k8s::Pod> placed;
  for (int i = 0; i < job.backlog; ++i) {
    k8s::Pod pod = workload.Pending(i, job.round).message;
    const auto found = nodes.find(pod.metadata().name());
    if (found == nodes.end()) continue;
    pod.mutable_spec()->set_nodename(found->second);
    placed.push_back(std::move(pod));
  }
  if (placed.size() != nodes.size()) {
    return absl::InvalidArgumentError("some pods are not of this backlog");
  }
  const workload::Outcome outcome = CheckPlacements(workload, placed, evicted);
  std::cout << absl::StrFormat(
      R"({"violations": %d, "first_violation": "%s", "preferences": %d, )"
      R"("preferences_met": %d, "zone_skew": %f, "node_stack": %f, )"
      R"("cpu_deviation": %f})",
      outcome.violations.size(),
      outcome.violations.empty() ? "" : outcome.violations[0],
      outcome.preferences, outcome.preferences_met, outcome.zone_skew,
      outcome.node_stack, outcome.cpu_deviation);
  return absl::OkStatus();
}

absl::Status Run(const std::vector<std::string>& args) {
  if (args.size() == 1 && args[0] == "workloads") {
    std::cout << absl::StrJoin(Workload::Names(), "\n") << '\n';
    return absl::OkStatus();
  }
  Job job;
  if (args.size() != 7 || !absl::SimpleAtoi(args[2], &job.nodes) ||
      !absl::SimpleAtoi(args[3], &job.running) ||
      !absl::SimpleAtoi(args[4], &job.backlog) ||
      !absl::SimpleAtoi(args[5], &job.round)) {
    return absl::InvalidArgumentError(kUsage);
  }
  job.etcd_url = args[6];
  const auto workload = Workload::Create(args[1], job.nodes, job.running);
  if (!workload.ok()) return workload.status();
  const std::string& command = args[0];
  if (command == "load") return Load(*workload, job);
  if (command == "trickle") return Trickle(*workload, job);
  if (command == "restore") return Restore(*workload, job);
  if (command == "deal") return Deal(*workload, job);
  if (command == "check") return Check(*workload, job);
  absl::string_view write = command;
  const bool in_bulk = absl::ConsumePrefix(&write, "bulk-");
  if (write == "submit" || write == "remove")
    return WriteBacklog(*workload, job, write == "remove", in_bulk);
  return absl::InvalidArgumentError(kUsage);
}

}  // namespace
}  // namespace lodestone

int main(int argc, char** argv) {
  const absl::Status status = lodestone::Run({argv + 1, argv + argc});
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
