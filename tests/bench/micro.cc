// In-process benchmarks. `hack/bench --micro` runs them and prints the ratios.

#include <benchmark/benchmark.h>
#include <glog/logging.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "glog/logging.h"
#include "kube/convert.h"
#include "model/pod.h"
#include "tests/bench/rig.h"

namespace lodestone {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr int kWarmUp = 200;
constexpr double kMebibyte = 1 << 20;

int Decisions(const benchmark::State& state) {
  return kWarmUp + static_cast<int>(state.max_iterations);
}

struct Size {
  int nodes;
  int running;
};

// The times of one rig's decisions.
class Timings {
 public:
  explicit Timings(Rig& rig) : rig_(rig) {
    for (int i = 0; i < kWarmUp; ++i) rig.Decide();
  }

  double TimeOne() {
    const Rig::Decision decision = rig_.Decide();
    if (decision.missed) ++missed_;
    return seconds_.emplace_back(decision.seconds);
  }

  void Report(const std::string& prefix, benchmark::State& state) {
    std::sort(seconds_.begin(), seconds_.end());
    const auto count = static_cast<double>(seconds_.size());
    state.counters[prefix + "mean_us"] =
        1e6 * std::accumulate(seconds_.begin(), seconds_.end(), 0.0) / count;
    state.counters[prefix + "p99_us"] =
        1e6 * seconds_[seconds_.size() * 99 / 100];
    state.counters[prefix + "missed"] = missed_ / count;
  }

 private:
  Rig& rig_;
  std::vector<double> seconds_;
  int missed_ = 0;
};

double MebibytesSince(int64_t before) {
  return static_cast<double>(HeapInUse() - before) / kMebibyte;
}

// The two clusters take turns, so that a machine whose speed drifts is the same
// to both. A turn is long enough for each to have the caches to itself.
void Choose(benchmark::State& state, const std::string& workload, Size small,
            Size large) {
  constexpr int kTurn = 200;
  const auto build = [&](Size size) {
    return Rig(workload, size.nodes, size.running, Decisions(state));
  };
  // Each is weighed alone, since they would share interned values.
  const int64_t empty = HeapInUse();
  {
    const Rig alone = build(small);
    state.counters["small_heap_mib"] = MebibytesSince(empty);
  }
  Rig large_rig = build(large);
  state.counters["heap_mib"] = MebibytesSince(empty);
  Rig small_rig = build(small);

  Timings small_timings(small_rig);
  Timings large_timings(large_rig);
  for (int done = 0; state.KeepRunning(); ++done) {
    if (done % kTurn == 0) {
      for (int i = 0; i < kTurn; ++i) small_timings.TimeOne();
    }
    state.SetIterationTime(large_timings.TimeOne());
  }
  small_timings.Report("small_", state);
  large_timings.Report("", state);
}

void Schedule(benchmark::State& state, const std::string& workload, Size size) {
  const int64_t empty = HeapInUse();
  Rig rig(workload, size.nodes, size.running, Decisions(state),
          Rig::FrontEnd::kLoop);
  for (int i = 0; i < kWarmUp; ++i) rig.Schedule();
  double seconds = 0;
  while (state.KeepRunning()) {
    const double taken = rig.Schedule();
    state.SetIterationTime(taken);
    seconds += taken;
  }
  state.counters["per_s"] = static_cast<double>(state.max_iterations) / seconds;
  state.counters["heap_mib"] = MebibytesSince(empty);
}

void PlanGang(benchmark::State& state, const std::string& workload,
              int members) {
  Rig rig(workload, 5'000, 150'000,
          members * static_cast<int>(state.max_iterations),
          Rig::FrontEnd::kLoop);
  double longest = 0;
  while (state.KeepRunning()) {
    const double taken = rig.ScheduleGang();
    state.SetIterationTime(taken);
    longest = std::max(longest, taken);
  }
  state.counters["longest_ms"] = 1e3 * longest;
}

// Another thread plays the watch: 2,000 times a second it decodes a running
// pod, and deletes it or puts it back.
void ChooseUnderEvents(benchmark::State& state) {
  Rig rig("mixed", 5'000, 150'000, Decisions(state));
  std::vector<std::string> pods;
  int seen = 0;
  rig.workload().ForEachRunning([&](const k8s::Pod& pod) {
    if (seen++ % 29 == 0) pods.push_back(pod.SerializeAsString());
  });
  std::atomic<bool> done = false;
  size_t events = 0;
  const auto start = SteadyClock::now();
  std::thread watch([&] {
    for (auto due = start; !done; ++events) {
      std::this_thread::sleep_until(due += std::chrono::microseconds(500));
      k8s::Pod message;
      CHECK(message.ParseFromString(pods[events / 2 % pods.size()]));
      if (events % 2 == 0) {
        rig.engine().Erase(*ToPod(message));
      } else {
        rig.engine().Upsert(ToPod(message));
      }
    }
  });
  Timings timings(rig);
  while (state.KeepRunning()) state.SetIterationTime(timings.TimeOne());
  timings.Report("", state);
  done = true;
  watch.join();
  const std::chrono::duration<double> elapsed = SteadyClock::now() - start;
  state.counters["events_per_s"] =
      static_cast<double>(events) / elapsed.count();
}

// Gives a pod of the mixed workload a name, a label and a selector of its own.
void Rename(int index, k8s::Pod& pod) {
  const std::string name = absl::StrCat("job-", index);
  pod.mutable_metadata()->set_name(name);
  pod.mutable_metadata()->set_uid(workload::MakeUid(0xe, index));
  (*pod.mutable_metadata()->mutable_labels())["app"] = name;
  auto& term = *pod.mutable_spec()
                    ->mutable_affinity()
                    ->mutable_podantiaffinity()
                    ->mutable_requiredduringschedulingignoredduringexecution(0);
  (*term.mutable_labelselector()->mutable_matchlabels())["app"] = name;
}

// Each iteration sees a pod pending, filters it, sees it bound, and deletes an
// older one. The offer is small, since only memory is of interest.
void Churn(benchmark::State& state) {
  constexpr int kNodes = 5'000;
  const int64_t before = HeapInUse();
  Rig rig("mixed", kNodes, 15'000, /*decisions=*/1);
  Extender& extender = rig.extender();
  k8s::Pod message = rig.workload().Pending(0, 0).message;
  std::deque<PodPtr> alive;
  int created = 0;
  while (state.KeepRunning()) {
    Rename(created, message);
    message.mutable_spec()->clear_nodename();
    const PodPtr pending = ToPod(message);
    rig.engine().Upsert(pending);
    const std::string node = workload::NodeName(created % kNodes);
    const auto result = extender.Filter(pending, {absl::string_view(node)});
    CHECK(result.ok() && result->passed.size() == 1) << result.status();
    message.mutable_spec()->set_nodename(node);
    rig.engine().Upsert(alive.emplace_back(ToPod(message)));
    if (alive.size() > 1'000) {
      rig.engine().Erase(*alive.front());
      alive.pop_front();
    }
    if (++created % 1'000 == 0) {
      rig.engine().Tick();
      extender.Tick();
    }
    if (created == 100'000 || created == state.max_iterations) {
      state.counters[created == 100'000 ? "early_heap_mib" : "heap_mib"] =
          MebibytesSince(before);
    }
  }
}

// Counts are fixed: left to itself, the library would rebuild each cluster
// several times in search of one.
void Register() {
  const auto timed = [](benchmark::internal::Benchmark* added, int decisions) {
    added->Iterations(decisions)->UseManualTime()->Unit(
        benchmark::kMicrosecond);
  };
  constexpr Size kLight{5'000, 15'000};
  constexpr Size kFull{5'000, 150'000};
  std::vector<std::string> singles = workload::Workload::Names();
  std::erase_if(singles, [](const std::string& name) {
    return name.starts_with("gangs") || name == "preemption" ||
           name == "devices";
  });
  for (const int members : {8, 64, 1000}) {
    const std::string size = std::to_string(members);
    timed(benchmark::RegisterBenchmark(("PlanGang/" + size).c_str(), PlanGang,
                                       "gangs-" + size, members),
          20);
  }
  for (const std::string& workload : singles) {
    timed(benchmark::RegisterBenchmark(("Choose/" + workload).c_str(), Choose,
                                       workload, kLight, kFull),
          workload == "mixed" ? 10'000 : 4'000);
  }
  for (const std::string& workload : singles)
    timed(benchmark::RegisterBenchmark(("Schedule/" + workload).c_str(),
                                       Schedule, workload, kFull),
          4'000);
  for (const int nodes : {50'000, 100'000})
    timed(benchmark::RegisterBenchmark(
              ("ScheduleOn/" + std::to_string(nodes)).c_str(), Schedule,
              "mixed", Size{nodes, 30 * nodes}),
          4'000);
  timed(benchmark::RegisterBenchmark("ChooseTenfold", Choose, "mixed", kFull,
                                     Size{50'000, 1'500'000}),
        10'000);
  timed(benchmark::RegisterBenchmark("ChooseUnderEvents", ChooseUnderEvents),
        20'000);
  benchmark::RegisterBenchmark("Churn", Churn)
      ->Iterations(1'000'000)
      ->Unit(benchmark::kMicrosecond);
}

}  // namespace
}  // namespace lodestone

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  lodestone::Register();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
