// Holds the own loop against a naive model. Pods and gangs come and go in a
// seeded order, while the watch lags and writes are refused or lost.
// LODESTONE_PROPERTY_SEEDS=N runs more seeds.

#include <glog/logging.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <deque>
#include <functional>
#include <map>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "engine/stand_in.h"
#include "scheduler/scheduler.h"
#include "tests/support/fake_clock.h"
#include "tests/support/model_pod.h"

namespace lodestone {
namespace {

constexpr int kGangSize = 3;

class LoopModel final : public Cluster {
 public:
  LoopModel(int seed, std::set<std::string>& met) : random_(seed), met_(met) {
    for (const KindInfo& info : kKinds) engine_.BeginList(info.kind);
    for (const KindInfo& info : kKinds) engine_.EndList(info.kind);
    for (int i = 0; i < 6; ++i) {
      const std::string name = absl::StrCat("n", i);
      engine_.Upsert(
          MakeNode({.name = name,
                    .labels = absl::StrCat("zone: z", zones_[name] = i % 3)}));
    }
    scheduler_.Lead(/*fence=*/false);
    // Then many plans are too slow to be made under the lock.
    if (seed % 3 == 0) clock_.AdvanceAtEachReading(absl::Milliseconds(5));
  }

  void Step() {
    const int roll = Below(100);
    if (roll < 28) return RunNext(events_, 0);
    if (roll < 50) return RunNext(requests_, Below(3));
    if (roll < 55) return Create();
    if (roll < 60) return Disturb();
    if (roll < 63) return Wait(absl::Seconds(Below(4) == 0 ? 70 : 2));
    if (roll < 68 && scheduler_.StepSlowly()) met_.insert("planned slowly");
    if (roll >= 68) Schedule();
  }

  // With no more faults, the loop must come to rest with no pod stranded.
  void Finish() {
    faulty_ = false;
    for (int round = 0; round < 40; ++round) {
      Wait(absl::Seconds(40));
      for (const auto& [name, pod] : std::map(stored_)) {
        if (pod.terminating) Remove(name);
      }
      for (int steps = 0; !events_.empty() || !requests_.empty() ||
                          Schedule() || scheduler_.StepSlowly();
           ++steps) {
        ASSERT_LT(steps, 10'000) << "the loop does not come to rest";
        RunNext(requests_, 0);
        RunNext(events_, 0);
      }
    }
    const EngineStats stats = engine_.GetStats();
    EXPECT_EQ(stats.open_reservations + stats.open_nominations, 0);
    for (const auto& [name, pod] : stored_) {
      if (!pod.node.empty() || !pod.served || !pod.gang.empty()) continue;
      met_.insert("fitted nowhere");
      EXPECT_EQ(pod.reason, "Unschedulable") << name;
      EXPECT_EQ(pod.nominated, "") << name;
      std::vector<ModelPod> others = Counted(name);
      for (const auto& [node, zone] : zones_) {
        std::vector<ModelPod> left = others;
        std::erase_if(
            left, [&, &pod = pod, &node = node](const ModelPod& other) {
              return other.node == node && other.priority < pod.priority;
            });
        EXPECT_FALSE(FitsAmong(pod, node, left, zones_))
            << name << " could have " << node;
      }
    }
  }

 private:
  struct StoredPod : ModelPod {
    std::string gang;
    int version = 0;
    std::string reason;
    std::string message;
    std::string nominated;
    std::string held;
    bool preempted = false;
    bool terminating = false;
  };
  using Queue = std::deque<std::function<void()>>;

  static PodPtr ToModel(const StoredPod& pod) {
    PodYaml yaml = YamlOf(pod);
    yaml.metadata = absl::StrCat(
        "resourceVersion: '", pod.version, "'",
        pod.terminating ? ", deletionTimestamp: '2026-01-01T00:00:00Z'" : "");
    if (!pod.gang.empty())
      yaml.annotations = RulesAnnotation(absl::StrCat(
          "gang: {name: ", pod.gang, ", minPods: ", kGangSize, "}"));
    if (pod.cpu % 2 == 1) yaml.spec += ", restartPolicy: Never";
    yaml.status = absl::StrCat(
        "nominatedNodeName: '", pod.nominated,
        "', conditions: [{type: PodScheduled, status: 'False', reason: '",
        pod.reason, "', message: \"", pod.message,
        "\"}, {type: lodestone.scheduling/Held, message: '", pod.held, "'}",
        pod.preempted ? ", {type: DisruptionTarget, status: 'True', reason: "
                        "PreemptionByScheduler}]"
                      : "]");
    return MakePod(yaml);
  }

  int Below(size_t bound) { return static_cast<int>(random_() % bound); }
  bool Fails(int one_in) { return faulty_ && Below(one_in) == 0; }
  static void RunNext(Queue& queue, size_t position) {
    if (position >= queue.size()) return;
    const auto next = queue.begin() + static_cast<ptrdiff_t>(position);
    const std::function<void()> run = *next;
    queue.erase(next);
    run();
  }
  void Wait(absl::Duration time) {
    clock_.Advance(time);
    engine_.Tick();
  }

  // The API server.

  void Create() {
    if (stored_.size() > 18) return;
    constexpr std::array kApps = {"host", "zone", "limit", "plain", "plain"};
    StoredPod pod{{.app = kApps[Below(kApps.size())], .cpu = Below(5)}};
    if (pod.app != "limit") pod.priority = Below(3);
    if (pod.app == "limit" && Below(2) == 0) {
      pod.served = false;
      pod.node = absl::StrCat("n", Below(zones_.size()));
    } else if (pod.app != "limit" && Below(3) == 0) {
      pod.gang = absl::StrCat("g", created_);
    }
    for (int i = pod.gang.empty() ? 1 : kGangSize; i > 0; --i) {
      pod.name = absl::StrCat("p", ++created_);
      Store(pod);
    }
  }
  void Disturb() {
    if (!stored_.empty())
      Remove(std::next(stored_.begin(), Below(stored_.size()))->first);
  }
  void Store(StoredPod pod) {
    ++pod.version;
    events_.emplace_back([this, pod = stored_[pod.name] = pod] {
      seen_[pod.name] = pod;
      if (!pod.node.empty()) sent_.erase(pod.name);
      engine_.Upsert(ToModel(pod));
    });
  }
  void Remove(const std::string& name) {
    events_.emplace_back([this, pod = stored_.extract(name).mapped()] {
      seen_.erase(pod.name);
      sent_.erase(pod.name);
      engine_.Erase(*ToModel(pod));
    });
  }
  absl::Status Edit(const std::string& name, const std::string& version,
                    const std::function<void(StoredPod&)>& edit) {
    if (!stored_.contains(name)) return absl::NotFoundError("gone");
    StoredPod pod = stored_[name];
    if (!version.empty() && version != absl::StrCat(pod.version))
      return absl::AbortedError("changed");
    edit(pod);
    Store(pod);
    return absl::OkStatus();
  }

  // It is called under the engine's lock, when the decision has just been made.
  void Bind(const PodRef& ref, const std::string& node, Done done) override {
    const StoredPod& pod = seen_.at(ref.name);
    EXPECT_TRUE(FitsAmong(pod, node, Counted(pod.name), zones_))
        << pod.name << " breaks a rule on " << node;
    EXPECT_FALSE(sent_.contains(pod.name)) << pod.name << " is bound twice";
    (sent_[pod.name] = pod).node = node;
    if (!pod.gang.empty()) binding_member_ = pod.name;
    requests_.emplace_back([=, this] {
      const bool lost = Fails(8);
      const absl::Status outcome =
          Fails(6) ? absl::UnavailableError("refused")
                   : Edit(ref.name, ref.resource_version,
                          [&](StoredPod& each) { each.node = node; });
      met_.insert(absl::StrCat(
          "Binding ",
          lost ? "lost" : absl::StatusCodeToString(outcome.code())));
      if (!outcome.ok()) sent_.erase(ref.name);
      done(lost ? absl::UnknownError("timed out") : outcome);
    });
  }
  void GetPod(const PodRef& pod,
              std::function<void(absl::StatusOr<PodPtr>)> done) override {
    requests_.emplace_back([=, this] {
      if (Fails(4)) return done(absl::UnavailableError("down"));
      if (stored_.contains(pod.name)) return done(ToModel(stored_[pod.name]));
      sent_.erase(pod.name);
      done(absl::NotFoundError("gone"));
    });
  }
  void PatchStatus(const PodRef& pod, const StatusPatch& patch,
                   Done done) override {
    const bool marks = patch.condition_type == kDisruptionCondition;
    if (marks) marked_.insert(pod.name);
    if (patch.held_node.value_or("") != "") met_.insert("held room");
    requests_.emplace_back([=, this] {
      done(Fails(8)
               ? absl::UnavailableError("down")
               : Edit(pod.name, patch.resource_version, [&](StoredPod& each) {
                   each.preempted |= marks;
                   if (marks) return;
                   each.reason = patch.reason;
                   each.message = patch.message;
                   each.held = patch.held_node.value_or(each.held);
                   if (patch.clears_nomination || !patch.nominated_node.empty())
                     each.nominated = patch.nominated_node;
                 }));
    });
  }
  void DeletePod(const PodRef& pod, absl::Duration /*timeout*/,
                 Done done) override {
    met_.insert("deleted a victim");
    requests_.emplace_back([=, this] {
      done(
          Edit(pod.name, "", [](StoredPod& each) { each.terminating = true; }));
    });
  }
  void EvictPod(const PodRef& pod, absl::Duration /*timeout*/,
                Done /*done*/) override {
    ADD_FAILURE() << "the loop evicts " << pod.name;
  }
  void RecordEvent(const PodEvent& /*event*/, Done /*done*/) override {}
  void WriteDeviceClaim(const DeviceClaimWrite& /*write*/,
                        Done /*done*/) override {
    ADD_FAILURE() << "no pod has a device";
  }
  void PatchObject(const Object& /*object*/, const std::string& /*patch*/,
                   Done /*done*/) override {
    ADD_FAILURE() << "no pod has a claim";
  }

  // The checks.

  // The other pods that the loop knows to have nodes.
  std::vector<ModelPod> Counted(const std::string& but) const {
    std::vector<ModelPod> others;
    for (const auto* pods : {&seen_, &sent_}) {
      for (const auto& [name, pod] : *pods) {
        if (name != but && !pod.node.empty()) others.push_back(pod);
      }
    }
    return others;
  }

  bool Schedule() {
    const bool worked = scheduler_.Step();
    engine_.Transact([&](Transaction& transaction) {
      const Index& index = transaction.index();
      if (const std::string name = std::exchange(binding_member_, "");
          !name.empty() && begun_.insert(seen_.at(name).gang).second) {
        met_.insert("bound a gang");
        EXPECT_EQ(index.gangs().Of(*ToModel(seen_.at(name))).placed.size(),
                  kGangSize)
            << name << " is bound alone";
      }
      // Each victim makes room for a more important pod, which holds its node.
      for (const Pod* held : index.held()) {
        for (const PodRef& victim :
             transaction.FindReservation(RefOf(*held))->victims) {
          if (marked_.erase(victim.name) == 0) continue;
          EXPECT_LT(seen_.at(victim.name).priority, held->spec->priority)
              << victim.name;
          const StoredPod& pod = seen_.at(held->name);
          EXPECT_TRUE(!pod.gang.empty() ||
                      !FitsAmong(pod, held->node_name.str(),
                                 WithClaimants(index, pod), zones_))
              << victim.name << " need not go";
        }
      }
    });
    EXPECT_THAT(std::exchange(marked_, {}), testing::IsEmpty())
        << "they are evicted for nobody";
    return worked;
  }

  // The pods that take room from `pod`, with those that only mean to.
  std::vector<ModelPod> WithClaimants(const Index& index,
                                      const ModelPod& pod) const {
    std::vector<ModelPod> others = Counted(pod.name);
    for (const auto& [name, other] : seen_) {
      if (name == pod.name || !other.node.empty() || sent_.contains(name))
        continue;
      const Pod* assumed = index.FindAssumed(*ToModel(other));
      const std::string node =
          assumed ? assumed->node_name.str() : other.nominated;
      if (!node.empty()) others.emplace_back(other).node = node;
    }
    for (const Pod* held : index.held()) {
      if (IsStandIn(*held))
        others.push_back(
            {.app = held->labels.begin()->second.str(),
             .cpu = static_cast<int>(held->spec->demand.requests.cpu / 1000),
             .node = held->node_name.str()});
    }
    return others;
  }

  std::mt19937 random_;
  std::set<std::string>& met_;
  FakeClock clock_;
  Engine engine_{{.scheduled_names = {"ours"},
                  .max_staleness = absl::InfiniteDuration(),
                  .clock = clock_.AsClock()},
                 this};
  Scheduler scheduler_{engine_};
  std::map<std::string, int> zones_;
  bool faulty_ = true;
  int created_ = 0;
  // Pods as the API server has them, as the watch has shown them, and as their
  // Bindings would have them.
  std::map<std::string, StoredPod> stored_;
  std::map<std::string, StoredPod> seen_;
  std::map<std::string, StoredPod> sent_;
  Queue events_;
  Queue requests_;
  // What the current step has done.
  std::set<std::string> marked_;
  std::string binding_member_;
  // The gangs that have had a Binding.
  std::set<std::string> begun_;
};

TEST(LoopModelTest, TheLoopAgreesWithANaiveModel) {
  const char* more = std::getenv("LODESTONE_PROPERTY_SEEDS");
  // Hundreds of lines about lost writes would bury a failure's message.
  const int level = std::exchange(FLAGS_minloglevel, google::GLOG_ERROR);
  const absl::Cleanup restore = [level] { FLAGS_minloglevel = level; };
  std::set<std::string> met;
  for (int seed = 1; seed <= (more ? std::stoi(more) : 12); ++seed) {
    LoopModel model(seed, met);
    for (int step = 0; step < 1500; ++step) {
      model.Step();
      ASSERT_FALSE(HasFailure()) << "at step " << step << " of seed " << seed;
    }
    model.Finish();
    ASSERT_FALSE(HasFailure()) << "at the end of seed " << seed;
  }
  EXPECT_THAT(met,
              testing::IsSupersetOf(
                  {"Binding OK", "Binding lost", "Binding ABORTED",
                   "Binding UNAVAILABLE", "fitted nowhere", "deleted a victim",
                   "bound a gang", "held room", "planned slowly"}));
}

}  // namespace

}  // namespace lodestone
