#ifndef LODESTONE_TESTS_UNIT_SCHEDULER_LOOP_H_
#define LODESTONE_TESTS_UNIT_SCHEDULER_LOOP_H_

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "scheduler/scheduler.h"
#include "tests/support/fake_clock.h"
#include "tests/support/objects.h"
#include "tests/support/pending_requests.h"

namespace lodestone {

// Nodes have four CPUs.
inline PodYaml Taking(int cpus, const std::string& name,
                      const std::string& node = "", int priority = 0) {
  return {.name = name,
          .node = node,
          .metadata = "resourceVersion: '1'",
          .spec = absl::StrCat("schedulerName: own, priority: ", priority, ", ",
                               Requesting(absl::StrCat("cpu: ", cpus)))};
}

// Its gang is named by the first letter of its name.
inline PodYaml Member(const std::string& name, int size,
                      const std::string& node = "", int cpus = 2,
                      int priority = 0) {
  PodYaml pod = Taking(cpus, name, node, priority);
  pod.annotations = RulesAnnotation(absl::StrCat(
      "gang: {name: ", name.substr(0, 1), ", minPods: ", size, "}"));
  return pod;
}

inline PodYaml With(PodYaml pod, absl::string_view spec) {
  absl::StrAppend(&pod.spec, ", ", spec);
  return pod;
}

// Plays the watch and the API server.
class SchedulerTest : public ::testing::Test {
 protected:
  SchedulerTest() {
    for (const KindInfo& info : kKinds) engine_.BeginList(info.kind);
    engine_.Upsert(MakeNode({.name = "n0"}));
    for (const KindInfo& info : kKinds) engine_.EndList(info.kind);
  }

  void See(const PodYaml& pod) { engine_.Upsert(MakePod(pod)); }
  void See(Kind kind, absl::string_view fields) {
    engine_.Upsert(MakeObject(kind, fields));
  }

  // The requests that follow, but for events.
  std::string Run(absl::Duration later = absl::ZeroDuration()) {
    clock_.Advance(later);
    engine_.Tick();
    while (scheduler_.Step() || (plans_slowly_ && scheduler_.StepSlowly())) {
    }
    std::vector<std::string> requests = absl::StrSplit(api_.Take(), "; ");
    std::erase_if(requests, [](const std::string& request) {
      return request.starts_with("event");
    });
    return absl::StrJoin(requests, "; ");
  }

  std::string Lead() {
    scheduler_.Lead(/*fence=*/false);
    return Run();
  }

  void AddNodes(int count, const std::string& labels = "") {
    for (int i = 0; i < count; ++i)
      engine_.Upsert(
          MakeNode({.name = absl::StrCat("n", nodes_++), .labels = labels}));
  }
  // The last that was written to the pod.
  const std::string& MessageOf(const std::string& pod) const {
    return api_.patches().at(pod).message;
  }
  int64_t Holds() { return engine_.GetStats().open_nominations; }

  int nodes_ = 1;
  bool plans_slowly_ = true;
  FakeClock clock_;
  PendingRequests api_;
  Engine engine_{{.scheduled_names = {"own"},
                  .max_staleness = absl::InfiniteDuration(),
                  .clock = clock_.AsClock()},
                 &api_};
  Scheduler scheduler_{engine_};
};

}  // namespace lodestone

#endif  // LODESTONE_TESTS_UNIT_SCHEDULER_LOOP_H_
