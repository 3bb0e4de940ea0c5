// Times the own loop on a GPU cluster that is kept nearly full, under each
// packing strategy.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <memory>
#include <random>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "scheduler/scheduler.h"
#include "tests/support/objects.h"

namespace lodestone {
namespace {

constexpr int kNodes = 5'000;
constexpr int kShapes = 100;

void Pack(benchmark::State& state, Profile::Strategy strategy) {
  EngineOptions options{.scheduled_names = {"default-scheduler"}};
  options.profile.SetStrategy(strategy);
  options.profile.fit_resources.push_back({Symbol("nvidia.com/gpu"), 1});
  Engine engine(options);
  Scheduler scheduler(engine);
  scheduler.Lead(/*fence=*/false);
  for (int i = 0; i < kNodes; ++i)
    engine.Upsert(
        MakeNode({.name = absl::StrCat("n", i),
                  .allocatable =
                      "cpu: 96, memory: 768Gi, pods: 110, nvidia.com/gpu: 8"}));

  // A few shapes are common, and most take one GPU.
  std::mt19937 random(1);
  std::vector<PodPtr> shapes;
  for (int i = 0; i < kShapes; ++i) {
    const int gpus = i % 25 == 24 ? 8 : i % 10 == 9 ? 2 : i % 7 == 6 ? 0 : 1;
    shapes.push_back(
        MakePod({.spec = Requesting(absl::StrCat(
                     "cpu: ", (2 + i % 9) * std::max(gpus, 1),
                     ", memory: ", 8 + i, "Gi, nvidia.com/gpu: ", gpus))}));
  }
  std::geometric_distribution<> rank(0.05);
  std::vector<PodPtr> alive;
  int created = 0;
  const auto place_one = [&] {
    auto pod = std::make_shared<Pod>(*shapes[rank(random) % kShapes]);
    pod->name = pod->uid = absl::StrCat("p", created++);
    const auto start = std::chrono::steady_clock::now();
    engine.Upsert(alive.emplace_back(std::move(pod)));
    while (scheduler.Step()) {
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() -
                                         start)
        .count();
  };
  while (alive.size() < size_t{7} * kNodes) place_one();
  double seconds = 0;
  while (state.KeepRunning()) {
    std::swap(alive[random() % alive.size()], alive.back());
    engine.Erase(*alive.back());
    alive.pop_back();
    const double taken = place_one();
    state.SetIterationTime(taken);
    seconds += taken;
  }
  state.counters["mean_us"] =
      1e6 * seconds / static_cast<double>(state.max_iterations);
  state.counters["pending"] =
      static_cast<double>(scheduler.GetStats().pending.at("unschedulable"));
}

BENCHMARK_CAPTURE(Pack, MostAllocated, Profile::Strategy::kMostAllocated)
    ->Iterations(20'000)
    ->UseManualTime()
    ->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(Pack, LeastFragmented, Profile::Strategy::kLeastFragmented)
    ->Iterations(20'000)
    ->UseManualTime()
    ->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace lodestone
