// Holds the whole engine against a naive model. A seeded scheduler filters,
// binds and preempts, while the watch lags, writes are lost and others bind
// pods too. LODESTONE_PROPERTY_SEEDS=N runs more seeds.

#include <glog/logging.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdlib>
#include <deque>
#include <functional>
#include <map>
#include <random>
#include <set>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "client/cluster.h"
#include "engine/decision.h"
#include "engine/engine.h"
#include "engine/index_replica.h"
#include "engine/transaction.h"
#include "engine/victims.h"
#include "engine/view.h"
#include "extender/extender.h"
#include "extender/options.h"
#include "extender/verbs.h"
#include "index/index.h"
#include "index/node_set.h"
#include "model/kind.h"
#include "model/object.h"
#include "model/pod.h"
#include "tests/support/fake_clock.h"
#include "tests/support/model_pod.h"
#include "tests/support/objects.h"

namespace lodestone {
namespace {

using Names = std::set<std::string>;

constexpr int kNodes = 6;

// A pod comes and goes on a node that the engine does not know.
void ChangeNoVerdict(Engine& engine, const std::string& name) {
  const PodPtr pod =
      MakePod({.name = name, .node = "unknown", .labels = "app: other"});
  engine.Upsert(pod);
  engine.Erase(*pod);
}

// It plays the API server and the scheduler, and works out by plain scanning
// what the engine should know and answer.
class Model final : public Cluster {
 public:
  Model(int seed, Names& met) : random_(seed), met_(met) {
    for (const KindInfo& info : kKinds) engine_.BeginList(info.kind);
    for (const KindInfo& info : kKinds) engine_.EndList(info.kind);
    for (int i = 0; i < kNodes; ++i) SeeNode(absl::StrCat("n", i), i % 3);
  }

  Engine& engine() { return engine_; }
  Extender& extender() { return extender_; }

  void Step() {
    const int roll = Below(100);
    if (roll < 26) {
      RunNext(events_, 0);
    } else if (roll < 44) {
      RunNext(requests_, Below(3));
    } else if (roll < 54) {
      Create();
    } else if (roll < 62) {
      Disturb();
    } else if (roll < 63) {
      Wait();
    } else if (!asked_.empty()) {
      const ModelPod pod = Any(asked_)->second;
      roll < 80 ? Filter(pod) : roll < 94 ? Bind(pod) : Preempt(pod);
    }
    Compare();
  }

  // Lets every request and event arrive, after which nothing may be left open.
  void Finish() {
    for (int round = 0; round < 50 && (round == 0 || !open_.empty()); ++round) {
      Wait();
      while (!requests_.empty()) RunNext(requests_, 0);
      while (!events_.empty()) RunNext(events_, 0);
      Compare();
    }
    EXPECT_EQ(open_.size(), 0);
    EXPECT_EQ(unanswered_, 0);
  }

 private:
  enum class State {
    kPreempting,
    kSteered,
    kReserved,
    kBinding,
    kUnsettled,
    kBound
  };
  struct Open {
    bool held() const { return state < State::kReserved; }

    ModelPod pod;
    State state;
    Names victims;
  };
  struct Delayed {
    // The name of the object that it is about.
    std::string name;
    std::function<void()> run;
  };
  using Queue = std::deque<Delayed>;

  int Below(size_t bound) { return static_cast<int>(random_() % bound); }
  template <typename Map>
  typename Map::iterator Any(Map& map) {
    return std::next(map.begin(), Below(map.size()));
  }
  static void RunNext(Queue& queue, size_t position) {
    if (position >= queue.size()) return;
    const auto next = queue.begin() + static_cast<ptrdiff_t>(position);
    const std::function<void()> run = next->run;
    queue.erase(next);
    run();
  }

  // The API server.

  void Create() {
    if (stored_.size() > 20) return;
    constexpr std::array kApps = {"host", "zone", "limit", "limit", "plain"};
    ModelPod pod{.name = absl::StrCat("p", ++created_),
                 .app = kApps[Below(kApps.size())],
                 .cpu = Below(4)};
    if (pod.app != "limit") pod.priority = Below(3);
    if (pod.app == "limit" && Below(3) == 0)
      pod = {.name = pod.name, .app = "limit", .served = false};
    asked_[pod.name] = pod;
    Store(pod);
  }

  void Disturb() {
    const int roll = Below(10);
    if (roll == 0) {
      const std::string node = Any(zones_)->first;
      events_.emplace_back(
          node, [this, node, zone = Below(3)] { SeeNode(node, zone); });
    } else if (!stored_.empty()) {
      const std::string name = Any(stored_)->first;
      roll < 3 ? Assign(name, Any(zones_)->first).IgnoreError()
               : Delete(name).IgnoreError();
    }
  }

  void Store(const ModelPod& pod) {
    stored_[pod.name] = pod;
    events_.emplace_back(pod.name, [this, pod] {
      seen_[pod.name] = pod;
      if (!pod.node.empty()) {
        open_.erase(pod.name);
        asked_.erase(pod.name);
      }
      engine_.Upsert(Make(pod));
    });
  }

  absl::Status Assign(const std::string& name, const std::string& node) {
    if (!stored_.contains(name)) return absl::NotFoundError("gone");
    ModelPod pod = stored_[name];
    if (!pod.node.empty()) return absl::AbortedError("already assigned");
    pod.node = node;
    Store(pod);
    return absl::OkStatus();
  }

  absl::Status Delete(const std::string& name) {
    const auto gone = stored_.extract(name);
    if (!gone) return absl::NotFoundError("gone");
    events_.emplace_back(name, [this, pod = gone.mapped()] {
      seen_.erase(pod.name);
      open_.erase(pod.name);
      // Now and then the scheduler lags behind the watch.
      if (Below(4) > 0) asked_.erase(pod.name);
      engine_.Erase(*Make(pod));
    });
    return absl::OkStatus();
  }

  void SeeNode(const std::string& name, int zone) {
    zones_[name] = zone;
    engine_.Upsert(
        MakeNode({.name = name, .labels = absl::StrCat("zone: z", zone)}));
  }

  bool Is(const std::string& name, State state) {
    return open_.contains(name) && open_[name].state == state;
  }

  void Bind(const PodRef& pod, const std::string& node, Done done) override {
    requests_.emplace_back(pod.name, [=, this, name = pod.name] {
      // The request may be refused or lost, and so may its answer.
      const int fate = Below(8);
      absl::Status outcome =
          fate < 2 ? absl::UnavailableError("refused") : Assign(name, node);
      if (fate == 1 || fate == 2) outcome = absl::UnknownError("timed out");
      met_.insert(
          absl::StrCat("Binding ", absl::StatusCodeToString(outcome.code())));
      if (Is(name, State::kBinding)) {
        open_[name].state = outcome.ok() ? State::kBound : State::kUnsettled;
        if (!outcome.ok() && !absl::IsUnknown(outcome) &&
            !absl::IsAborted(outcome))
          open_.erase(name);
      }
      done(outcome);
    });
  }

  void GetPod(const PodRef& pod,
              std::function<void(absl::StatusOr<PodPtr>)> done) override {
    const bool settles = Is(pod.name, State::kUnsettled);
    requests_.emplace_back(pod.name, [=, this, name = pod.name] {
      if (Below(4) == 0) return done(absl::UnavailableError("down"));
      const bool exists = stored_.contains(name);
      if (settles && Is(name, State::kUnsettled)) {
        open_[name].state = State::kBound;
        open_[name].pod.node = exists ? stored_[name].node : "";
        met_.insert(open_[name].pod.node.empty() ? "read as unbound"
                                                 : "read as bound");
        if (open_[name].pod.node.empty()) open_.erase(name);
      } else if (!settles && !exists && open_.contains(name) &&
                 open_[name].state <= State::kReserved) {
        met_.insert("read as deleted");
        open_.erase(name);
      }
      exists ? done(Make(stored_[name])) : done(absl::NotFoundError("gone"));
    });
  }

  void PatchStatus(const PodRef& pod, const StatusPatch& patch,
                   Done done) override {
    if (patch.condition_type == kDisruptionCondition) marked_.insert(pod.name);
    requests_.emplace_back(pod.name, [=, this] {
      done(Below(8) == 0 ? absl::UnavailableError("down") : absl::OkStatus());
    });
  }

  void EvictPod(const PodRef& pod, absl::Duration /*timeout*/,
                Done /*done*/) override {
    ADD_FAILURE() << "the extender evicts " << pod.name;
  }

  void DeletePod(const PodRef& pod, absl::Duration /*timeout*/,
                 Done done) override {
    met_.insert("deleted a victim");
    EXPECT_TRUE(std::ranges::any_of(open_,
                                    [&](const auto& entry) {
                                      return entry.second.victims.contains(
                                          pod.name);
                                    }))
        << pod.name << " is deleted for nobody";
    requests_.emplace_back(pod.name,
                           [=, this, name = pod.name] { done(Delete(name)); });
  }

  void RecordEvent(const PodEvent&, Done) override {}
  void WriteDeviceClaim(const DeviceClaimWrite&, Done) override {
    ADD_FAILURE() << "the extender allocates no devices";
  }
  void PatchObject(const Object&, const std::string&, Done) override {
    ADD_FAILURE() << "the extender binds no claims";
  }

  // The rules.

  // The other pods that count, with the holds of at least that priority.
  std::vector<ModelPod> Others(const ModelPod& pod, int holds_from) const {
    std::vector<ModelPod> others;
    for (const auto& [name, other] : seen_) {
      if (name != pod.name && !other.node.empty()) others.push_back(other);
    }
    for (const auto& [name, other] : open_) {
      if (name != pod.name &&
          (!other.held() || other.pod.priority >= holds_from))
        others.push_back(other.pod);
    }
    return others;
  }

  bool Fits(const ModelPod& pod, const std::string& node, int holds_from,
            const Names& without = {}) const {
    std::vector<ModelPod> others = Others(pod, holds_from);
    std::erase_if(others, [&](const ModelPod& other) {
      return without.contains(other.name);
    });
    return FitsAmong(pod, node, others, zones_);
  }

  // The scheduler.

  void Put(ModelPod pod, const std::string& node, State state,
           const Names& victims = {}) {
    pod.node = node;
    open_[pod.name] = {pod, state, victims};
  }

  bool IsWritten(const ModelPod& pod) {
    return open_.contains(pod.name) && open_[pod.name].state >= State::kBinding;
  }

  void ReviewPreemption(const std::string& name) {
    if (Is(name, State::kPreempting) &&
        std::ranges::none_of(
            open_[name].victims, [&](const std::string& victim) {
              return seen_.contains(victim) || open_.contains(victim);
            })) {
      open_[name].state = State::kSteered;
    }
  }

  void ExpectGoodVictims(const ModelPod& pod, const Names& victims,
                         bool all_needed) {
    std::string node;
    for (const ModelPod& other : Others(pod, kNoHolds)) {
      if (!victims.contains(other.name)) continue;
      EXPECT_LT(other.priority, pod.priority) << other.name;
      node = other.node;
    }
    ASSERT_NE(node, "") << "the victims of " << pod.name << " count nowhere";
    EXPECT_TRUE(Fits(pod, node, pod.priority, victims)) << pod.name;
    for (const std::string& victim : all_needed ? victims : Names()) {
      Names fewer = victims;
      fewer.erase(victim);
      EXPECT_FALSE(Fits(pod, node, pod.priority, fewer))
          << victim << " need not go";
    }
    Put(pod, node, State::kPreempting, victims);
  }

  void Filter(const ModelPod& pod) {
    std::vector<absl::string_view> offer;
    Names feasible;
    for (const auto& [node, zone] : zones_) {
      offer.emplace_back(node);
      if (!pod.served || Fits(pod, node, pod.priority)) feasible.insert(node);
    }
    const absl::StatusOr<FilterResult> result =
        extender_.Filter(Make(pod), offer);
    if (IsWritten(pod)) {
      EXPECT_FALSE(result.ok()) << pod.name;
      return;
    }
    ReviewPreemption(pod.name);
    if (!Is(pod.name, State::kPreempting)) open_.erase(pod.name);
    if (feasible.empty()) {
      EXPECT_TRUE(!result.ok() || result->passed.empty()) << pod.name;
      met_.insert(marked_.empty() ? "fitted nowhere" : "preempted at filter");
      if (!marked_.empty())
        ExpectGoodVictims(pod, std::exchange(marked_, {}), /*all_needed=*/true);
      return;
    }
    ASSERT_TRUE(result.ok()) << result.status();
    ASSERT_EQ(result->passed.size(), pod.served ? 1 : kNodes) << pod.name;
    const std::string node(offer[result->passed[0]]);
    EXPECT_THAT(feasible, testing::Contains(node)) << pod.name;
    if (pod.served) Put(pod, node, State::kReserved);
  }

  void Bind(const ModelPod& pod) {
    // The engine must have heard of the pod.
    if (!seen_.contains(pod.name) && !open_.contains(pod.name)) return;
    const bool reserved = Is(pod.name, State::kReserved) && Below(10) > 0;
    const std::string node =
        reserved ? open_[pod.name].pod.node : Any(zones_)->first;
    const size_t before = requests_.size();
    ++unanswered_;
    extender_.Bind({"default", pod.name, pod.name}, node,
                   [this](const absl::Status&) { --unanswered_; });
    const bool written = requests_.size() > before;
    if (IsWritten(pod)) {
      EXPECT_FALSE(written) << pod.name << " is bound twice";
    } else if (written) {
      // A reservation stands though a node was held since.
      EXPECT_TRUE(!pod.served || Fits(pod, node, kNoHolds))
          << pod.name << " breaks a rule on " << node;
      Put(pod, node, State::kBinding);
    } else {
      EXPECT_FALSE(!pod.served || Fits(pod, node, pod.priority))
          << pod.name << " is refused " << node;
      met_.insert(reserved ? "refused a reservation" : "refused a bind");
      open_.erase(pod.name);
    }
  }

  // Like kube-scheduler's, the candidate ignores Lodestone's rules. It may also
  // name a pod that the node is only held for.
  void Preempt(const ModelPod& pod) {
    if (!pod.served) return;
    Victims candidate{.node = Any(zones_)->first};
    for (const ModelPod& other : Others(pod, 0)) {
      const bool held = open_.contains(other.name) && open_[other.name].held();
      if (other.node == candidate.node &&
          (held || other.priority < pod.priority) && Below(2) == 0) {
        candidate.uids.push_back(other.name);
      }
    }
    const std::vector<Victims> kept =
        extender_.Preempt(Make(pod), {candidate}).value();
    ReviewPreemption(pod.name);
    if (!marked_.empty())
      return ExpectGoodVictims(pod, std::exchange(marked_, {}),
                               /*all_needed=*/true);
    if (kept.empty()) return;
    EXPECT_FALSE(IsWritten(pod) || Is(pod.name, State::kPreempting))
        << pod.name << " has two rounds";
    met_.insert("kept a candidate");
    ExpectGoodVictims(pod, Names(kept[0].uids.begin(), kept[0].uids.end()),
                      /*all_needed=*/false);
  }

  // For longer than any timeout.
  void Wait() {
    std::erase_if(open_, [](const auto& entry) {
      return entry.second.state == State::kReserved;
    });
    for (auto& [name, open] : open_) {
      if (open.state == State::kBound) open.state = State::kUnsettled;
    }
    const ptrdiff_t earlier = std::ssize(requests_);
    for (int i = 0; i < 2; ++i) {
      // Waiting pods are searched for only after a change, which must not be
      // left to the other threads.
      ChangeNoVerdict(engine_, "passing");
      clock_.Advance(absl::Minutes(12));
      engine_.Tick();
      extender_.Tick();
    }
    // A tick visits its pods in the order of a hash table.
    std::ranges::stable_sort(requests_.begin() + earlier, requests_.end(), {},
                             &Delayed::name);
    std::erase_if(open_, [](const auto& entry) { return entry.second.held(); });
  }

  void Compare() {
    Names expected;
    for (const ModelPod& pod : Others({}, 0)) {
      expected.insert(absl::StrCat(
          pod.name, "@", pod.node,
          open_.contains(pod.name) && open_[pod.name].held() ? "?" : ""));
    }
    const auto expect_counted = [&](const Index& index) {
      Names counted;
      for (const NodeId node : index.nodes().all()) {
        for (const Pod* pod : index.nodes()[node].pods) {
          counted.insert(absl::StrCat(pod->name, "@", pod->node_name.view(),
                                      index.held().contains(pod) ? "?" : ""));
        }
      }
      EXPECT_EQ(counted, expected);
    };
    engine_.Transact(
        [&](Transaction& transaction) { expect_counted(transaction.index()); });
    if (Below(10) == 0) {
      EXPECT_EQ(
          replica_.Ask({}, [&](View& view) { expect_counted(view.index()); }),
          absl::OkStatus());
    }
  }

  static constexpr int kNoHolds = 100;

  std::mt19937 random_;
  Names& met_;
  FakeClock clock_;
  Engine engine_{{.scheduler_names = {"ours"},
                  .max_staleness = absl::InfiniteDuration(),
                  .clock = clock_.AsClock()},
                 this};
  Extender extender_{engine_,
                     {.placement = PlacementMode::kChoose, .preempt = true}};
  IndexReplica replica_{engine_};

  int created_ = 0;
  // Pods as the API server has them, as the watch has shown them, and those
  // that the scheduler takes to be pending.
  std::map<std::string, ModelPod> stored_;
  std::map<std::string, ModelPod> seen_;
  std::map<std::string, ModelPod> asked_;
  std::map<std::string, int> zones_;
  std::map<std::string, Open> open_;
  Queue events_;
  Queue requests_;
  // The victims that the current call has marked.
  Names marked_;
  int unanswered_ = 0;
};

// Other threads use the engine meanwhile, in ways that change no verdict.
std::vector<std::jthread> StartBystanders(Model& model) {
  std::vector<std::jthread> threads;
  threads.emplace_back([&](const std::stop_token& stop) {
    IndexReplica replica(model.engine());
    const PodPtr pod =
        Make({.name = "asker", .app = "zone", .cpu = 1, .priority = 2});
    while (!stop.stop_requested()) {
      replica
          .Ask(stop,
               [&](View& view) {
                 Decision decision = view.Decide(*pod);
                 FindMildestEviction(decision, view.nodes().all());
               })
          .IgnoreError();
      EXPECT_TRUE(model.extender().Prioritize(pod, {"n0", "n1"}).ok());
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  });
  threads.emplace_back([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      ChangeNoVerdict(model.engine(), "far");
      EXPECT_GE(model.extender().GetStats().open_reservations, 0);
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  });
  return threads;
}

TEST(ModelConcurrentTest, TheEngineAgreesWithANaiveModel) {
  const char* more = std::getenv("LODESTONE_PROPERTY_SEEDS");
  // Hundreds of lines about lost writes would bury a failure's message.
  const int level = std::exchange(FLAGS_minloglevel, google::GLOG_ERROR);
  const absl::Cleanup restore = [level] { FLAGS_minloglevel = level; };
  Names met;
  for (int seed = 1; seed <= (more ? std::stoi(more) : 12); ++seed) {
    Model model(seed, met);
    const std::vector<std::jthread> bystanders = StartBystanders(model);
    for (int step = 0; step < 1500; ++step) {
      model.Step();
      ASSERT_FALSE(HasFailure()) << "at step " << step << " of seed " << seed;
    }
    model.Finish();
    ASSERT_FALSE(HasFailure()) << "at the end of seed " << seed;
  }
  EXPECT_THAT(
      met, testing::IsSupersetOf(
               {"Binding OK", "Binding UNKNOWN", "Binding ABORTED",
                "Binding NOT_FOUND", "Binding UNAVAILABLE", "read as bound",
                "read as unbound", "read as deleted", "fitted nowhere",
                "preempted at filter", "kept a candidate", "deleted a victim",
                "refused a bind", "refused a reservation"}));
}

}  // namespace
}  // namespace lodestone
