#include "tests/bench/rig.h"

#include <glog/logging.h>
#include <malloc.h>

#include <chrono>
#include <cstddef>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "codec/json.h"
#include "glog/logging.h"
#include "kube/convert.h"
#include "model/pod.h"
#include "server/http/webhooks.h"

namespace lodestone {
namespace {

constexpr int kOffered = 500;
constexpr size_t kBindsInFlight = 8;
constexpr size_t kPodsKept = 500;

EngineOptions OptionsFor(Rig::FrontEnd front_end) {
  EngineOptions options;
  if (front_end == Rig::FrontEnd::kLoop)
    options.scheduled_names = {"default-scheduler"};
  CHECK(options.profile.SelectFilters({"PodTopologySpread", "InterPodAffinity"})
            .ok());
  return options;
}

// Empty if the reply names none.
std::string ChosenNode(const std::string& reply) {
  const auto document = JsonDocument::Parse(reply);
  CHECK(document.ok()) << reply;
  std::string node;
  document->root()["NodeNames"]
      .ForEachElement([&](JsonValue name) {
        node = std::string(name.text());
        return absl::OkStatus();
      })
      .IgnoreError();
  return node;
}

}  // namespace

int64_t HeapInUse() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
}

Rig::Rig(const std::string& workload, int nodes, int running, int decisions,
         FrontEnd front_end)
    : workload_(workload::Workload::Create(workload, nodes, running).value()),
      nodes_(nodes),
      engine_(OptionsFor(front_end)),
      extender_(engine_, {.placement = PlacementMode::kChoose,
                          .steer = true,
                          .preempt = true}) {
  const auto add = [&](Kind kind, const auto& messages) {
    for (const auto& each : messages) engine_.Upsert(ToObject(kind, each));
  };
  add(Kind::kNamespace, workload_.Namespaces());
  add(Kind::kNode, workload_.Nodes());
  add(Kind::kReplicaSet, workload_.ReplicaSets(decisions));
  workload_.ForEachRunning(
      [&](const k8s::Pod& pod) { engine_.Upsert(ToPod(pod)); });
}

Rig::Decision Rig::Decide() {
  workload::PendingPod pod = workload_.Pending(decided_++, /*round=*/0);
  const PodPtr pending = ToPod(pod.message);
  engine_.Upsert(pending);
  const std::string request = NextRequest(pod.json);

  const auto start = std::chrono::steady_clock::now();
  const HttpResponse reply = HandleFilter(extender_, request);
  const std::chrono::duration<double> elapsed =
      std::chrono::steady_clock::now() - start;

  CHECK_EQ(reply.status, 200) << reply.body;
  const std::string node = ChosenNode(reply.body);
  if (node.empty()) {
    CHECK(reply.failed) << "a pod was rejected: " << reply.body.substr(0, 200);
    engine_.Erase(*pending);
    return {.seconds = elapsed.count(), .missed = true};
  }
  pod.message.mutable_spec()->set_nodename(node);
  reserved_.push_back(ToPod(pod.message));
  if (reserved_.size() > kBindsInFlight) {
    engine_.Upsert(bound_.emplace_back(reserved_.front()));
    reserved_.pop_front();
  }
  if (bound_.size() > kPodsKept) {
    engine_.Erase(*bound_.front());
    bound_.pop_front();
  }
  CHECK_EQ(extender_.GetStats().open_reservations, std::ssize(reserved_));
  return {.seconds = elapsed.count()};
}

// The scheduler starts each sample where the last one ended.
std::string Rig::NextRequest(const std::string& pod) {
  std::string request =
      absl::StrCat(R"({"Pod":)", pod, R"(,"Nodes":null,"NodeNames":[)");
  for (int i = 0; i < kOffered; ++i) {
    absl::StrAppend(&request, i == 0 ? "\"" : ",\"",
                    workload::NodeName(next_node_), "\"");
    next_node_ = (next_node_ + 1) % nodes_;
  }
  return request + "]}";
}

double Rig::Schedule() {
  if (!scheduler_) scheduler_.emplace(engine_).Lead(/*fence=*/false);
  const PodPtr pending =
      ToPod(workload_.Pending(decided_++, /*round=*/0).message);
  const auto start = std::chrono::steady_clock::now();
  engine_.Upsert(pending);
  while (scheduler_->Step()) {
  }
  const std::chrono::duration<double> elapsed =
      std::chrono::steady_clock::now() - start;
  CHECK(engine_.Transact([&](Transaction& transaction) {
    return !transaction.FindPod(RefOf(*pending))->pending;
  })) << pending->FullName();
  bound_.push_back(pending);
  if (bound_.size() > kPodsKept) {
    engine_.Erase(*bound_.front());
    bound_.pop_front();
  }
  return elapsed.count();
}

double Rig::ScheduleGang() {
  if (!scheduler_) scheduler_.emplace(engine_).Lead(/*fence=*/false);
  for (int i = 0; i < workload_.GangSize(); ++i)
    engine_.Upsert(ToPod(workload_.Pending(decided_++, /*round=*/0).message));
  const auto start = std::chrono::steady_clock::now();
  while (scheduler_->Step() || scheduler_->StepSlowly()) {
  }
  const std::chrono::duration<double> elapsed =
      std::chrono::steady_clock::now() - start;
  CHECK_EQ(engine_.GetStats().binds, decided_);
  return elapsed.count();
}

}  // namespace lodestone
