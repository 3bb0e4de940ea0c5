#ifndef LODESTONE_TESTS_UNIT_EXTENDER_PROTOCOL_H_
#define LODESTONE_TESTS_UNIT_EXTENDER_PROTOCOL_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "client/cluster.h"
#include "extender/extender.h"
#include "extender/options.h"
#include "extender/verbs.h"
#include "tests/support/fake_clock.h"
#include "tests/support/objects.h"
#include "tests/support/pending_requests.h"

namespace lodestone {

// Plays both the scheduler and the watch.
class ProtocolTest : public ::testing::Test {
 protected:
  using Names = std::vector<std::string>;

  // Nodes n0, n1, ... are in zones z0 and z1 by turns.
  void Start(int nodes,
             ExtenderOptions options = {.placement = PlacementMode::kChoose},
             EngineOptions engine = {}) {
    engine.clock = clock_.AsClock();
    engine.max_staleness = absl::InfiniteDuration();
    extender_.reset();
    engine_ = std::make_unique<Engine>(std::move(engine), &api_);
    extender_ = std::make_unique<Extender>(*engine_, options);
    for (const KindInfo& info : kKinds) engine_->BeginList(info.kind);
    for (int i = 0; i < nodes; ++i) {
      See(MakeNode({.name = absl::StrCat("n", i),
                    .labels = absl::StrCat("zone: z", i % 2)}));
    }
    for (const KindInfo& info : kKinds) engine_->EndList(info.kind);
  }

  static Names FirstNodes(int count) {
    Names names(count);
    for (int i = 0; i < count; ++i) names[i] = absl::StrCat("n", i);
    return names;
  }
  // A replica of a service that wants a node to itself.
  static PodYaml Loner(const std::string& name, const std::string& node = "") {
    return {.name = name,
            .node = node,
            .labels = "app: db",
            .spec = RequiredAntiAffinity("app: db", kHostname)};
  }
  // `pod` as the scheduler leaves it after an attempt that failed.
  static PodYaml Failed(PodYaml pod, absl::string_view message) {
    pod.status = absl::StrCat(
        "conditions: [{type: PodScheduled, status: 'False', message: \"",
        message, "\"}]");
    return pod;
  }
  static PodYaml Nominated(PodYaml pod, absl::string_view node) {
    pod.status = absl::StrCat("nominatedNodeName: ", node);
    return pod;
  }

  void See(ObjectPtr object) { engine_->Upsert(std::move(object)); }
  void See(const PodYaml& pod) { See(MakePod(pod)); }
  void SeeGone(const PodYaml& pod) { engine_->Erase(*MakePod(pod)); }
  void Wait(absl::Duration time) {
    clock_.Advance(time);
    engine_->Tick();
    extender_->Tick();
  }

  // The nodes that pass, "rejected", or the error. Keeps the whole result too.
  std::string Filter(const PodYaml& pod, const Names& nodes) {
    const std::vector<absl::string_view> offer(nodes.begin(), nodes.end());
    const auto result = extender_->Filter(MakePod(pod), offer);
    if (!result.ok()) return std::string(result.status().message());
    last_ = *result;
    if (result->passed.empty()) return "rejected";
    return absl::StrJoin(result->passed, " ", [&](std::string* out, size_t i) {
      out->append(nodes[i]);
    });
  }
  // "writing", or the answer if it came at once. A later one goes to `bound_`.
  std::string Bind(const std::string& pod, const std::string& node) {
    bound_ = "writing";
    extender_->Bind(
        {"default", pod, pod}, node, [this](const absl::Status& status) {
          bound_ = status.ok() ? "bound" : std::string(status.message());
        });
    return bound_;
  }
  int64_t Reservations() { return extender_->GetStats().open_reservations; }

  FakeClock clock_;
  PendingRequests api_;
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<Extender> extender_;
  FilterResult last_;
  std::string bound_;
};

}  // namespace lodestone

#endif  // LODESTONE_TESTS_UNIT_EXTENDER_PROTOCOL_H_
