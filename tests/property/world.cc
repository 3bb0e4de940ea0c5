#include "tests/property/world.h"

#include <glog/logging.h>

#include <iterator>
#include <type_traits>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "codec/decode.h"
#include "glog/logging.h"
#include "kube/convert.h"
#include "model/pod.h"

namespace lodestone {
namespace {

using reference::FullName;

void Merge(const std::string& yaml, google::protobuf::Message& message) {
  const absl::Status status = DecodeText(yaml, message, UnknownFields::kReject);
  CHECK(status.ok()) << status << " in " << yaml;
}

template <typename Store>
auto Any(Store& store, Generator& random) {
  return std::next(store.begin(), random.Below(static_cast<int>(store.size())));
}

}  // namespace

template <typename Visitor>
void World::ForEachStore(Visitor visit) {
  visit(Kind::kNamespace, cluster_.namespaces);
  visit(Kind::kNode, cluster_.nodes);
  visit(Kind::kPod, cluster_.pods);
  visit(Kind::kService, cluster_.services);
  visit(Kind::kReplicationController, cluster_.replication_controllers);
  visit(Kind::kReplicaSet, cluster_.replica_sets);
  visit(Kind::kStatefulSet, cluster_.stateful_sets);
  visit(Kind::kPersistentVolumeClaim, cluster_.claims);
  visit(Kind::kPersistentVolume, cluster_.volumes);
  visit(Kind::kStorageClass, cluster_.storage_classes);
}

World::World(int seed)
    : random_(seed),
      placement_(seed % 2 == 0 ? PlacementMode::kRank : PlacementMode::kChoose),
      engine_(Configure(seed)) {}

EngineOptions World::Configure(int seed) {
  EngineOptions options{

      .clock = clock_.AsClock()};
  Profile& profile = options.profile;
  if (seed % 3 == 0) {
    settings_.most_allocated = true;
    profile.strategy = Profile::Strategy::kMostAllocated;
    settings_.hard_pod_affinity_weight = profile.hard_pod_affinity_weight = 40;
    for (const char* name : {"example.com/gpu", "ephemeral-storage"}) {
      settings_.fit_resources[name] = 3;
      profile.fit_resources.push_back({Symbol(name), 3});
      settings_.balanced_resources.emplace_back(name);
      profile.balanced_resources.emplace_back(name);
    }
  }
  if (seed % 5 == 0) {
    settings_.system_default_constraints = false;
    profile.system_default_constraints = false;
    Merge("{maxSkew: 2, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}",
          settings_.default_constraints.emplace_back());
    Merge(
        "{maxSkew: 1, topologyKey: kubernetes.io/hostname, "
        "whenUnsatisfiable: DoNotSchedule}",
        settings_.default_constraints.emplace_back());
    profile.default_constraints = {
        {.topology_key = Symbol("rack"), .max_skew = 2, .required = false},
        {.topology_key = Symbol("kubernetes.io/hostname"), .required = true}};
  }
  return options;
}

template <typename Message>
Message World::Make(Kind kind) {
  Message message;
  Merge(random_.Object(kind), message);
  k8s::ObjectMeta& metadata = *message.mutable_metadata();
  metadata.set_uid(absl::StrCat("uid-", ++uids_));
  if (kind == Kind::kNode && random_.Chance(95)) {
    // Two nodes may claim one hostname.
    (*metadata.mutable_labels())["kubernetes.io/hostname"] =
        random_.Chance(95) ? metadata.name() : random_.NodeName();
  }
  if constexpr (std::is_same_v<Message, k8s::Pod>) {
    // Whether or not that node exists yet.
    if (random_.Chance(85)) {
      message.mutable_spec()->set_nodename(random_.NodeName());
    } else if (random_.Chance(70)) {
      message.mutable_status()->set_nominatednodename(random_.NodeName());
    }
  }
  return message;
}

template <typename Message>
void World::Change(Kind kind, Store<Message>& store) {
  if (random_.Chance(4)) {
    Relist(kind, store);
  } else if (!store.empty() && random_.Chance(kind == Kind::kPod ? 30 : 15)) {
    const auto gone = Any(store, random_);
    engine_.Erase(*ToObject(kind, gone->second));
    store.erase(gone);
  } else {
    auto message = Make<Message>(kind);
    Message& stored = store[FullName(message.metadata())];
    // An update, rather than a new object under an old name.
    if (kind != Kind::kPod && stored.has_metadata() && random_.Chance(70)) {
      message.mutable_metadata()->set_uid(stored.metadata().uid());
    }
    stored = message;
    engine_.Upsert(ToObject(kind, stored));
  }
}

// Objects come and go while the watch is down.
template <typename Message>
void World::Relist(Kind kind, Store<Message>& store) {
  if (!store.empty() && random_.Chance(30)) {
    // A list that breaks off.
    engine_.BeginList(kind);
    engine_.Upsert(ToObject(kind, Any(store, random_)->second));
  }
  std::erase_if(store, [&](const auto&) { return random_.Chance(15); });
  const auto added = Make<Message>(kind);
  store[FullName(added.metadata())] = added;
  engine_.BeginList(kind);
  for (const auto& [name, each] : store) engine_.Upsert(ToObject(kind, each));
  engine_.EndList(kind);
}

void World::UpdatePod(k8s::Pod pod) {
  const int roll = random_.Below(10);
  if (roll < 4) {
    pod.mutable_metadata()->clear_labels();
    Merge(random_.PodLabels(), *pod.mutable_metadata());
  } else if (pod.spec().nodename().empty()) {
    if (roll < 7) {
      pod.mutable_spec()->set_nodename(random_.NodeName());
    } else {
      pod.mutable_status()->set_nominatednodename(
          roll == 7 ? "" : random_.NodeName());
    }
  } else if (roll < 6) {
    pod.mutable_metadata()->mutable_deletiontimestamp()->set_seconds(1);
  } else if (roll < 9) {
    pod.clear_status();
    Merge(random_.ResizeStatus(), *pod.mutable_status());
  } else {
    pod.mutable_status()->set_phase("Succeeded");
  }
  Put(pod);
}

void World::Change() {
  const int roll = random_.Below(100);
  if (roll < 2) {
    clock_.Advance(absl::Seconds(45));
    engine_.Tick();
    extender_.Tick();
    replica_.FreeIfIdle();
    return;
  }
  if (roll < 22 && !cluster_.pods.empty()) {
    UpdatePod(Any(cluster_.pods, random_)->second);
    return;
  }
  Kind chosen = roll < 57 ? Kind::kPod : Kind::kNode;
  if (roll >= 72) chosen = kKinds[random_.Below(kKinds.size())].kind;
  ForEachStore([&](Kind kind, auto& store) {
    if (kind == chosen) Change(kind, store);
  });
}

void World::Clear() {
  ForEachStore([&](Kind kind, auto& store) {
    for (const auto& [name, each] : store) {
      engine_.Erase(*ToObject(kind, each));
    }
    store.clear();
  });
}

k8s::Pod World::Probe() {
  if (!cluster_.pods.empty() && random_.Chance(15)) {
    k8s::Pod pod = Any(cluster_.pods, random_)->second;
    pod.mutable_spec()->clear_nodename();
    pod.mutable_metadata()->clear_deletiontimestamp();
    pod.clear_status();
    return pod;
  }
  k8s::Pod pod = NewPod();
  if (random_.Chance(3)) pod.mutable_spec()->set_nodename(random_.NodeName());
  return pod;
}

k8s::Pod World::NewPod() {
  auto pod = Make<k8s::Pod>(Kind::kPod);
  pod.mutable_metadata()->set_name(absl::StrCat("new-", uids_));
  pod.mutable_spec()->clear_nodename();
  pod.clear_status();
  return pod;
}

void World::Put(const k8s::Pod& pod) {
  cluster_.pods[FullName(pod.metadata())] = pod;
  engine_.Upsert(ToPod(pod));
}

void World::Delete(const k8s::Pod& pod) {
  cluster_.pods.erase(FullName(pod.metadata()));
  engine_.Erase(*ToPod(pod));
}

void World::Assume(k8s::Pod pod, const std::string& node) {
  pod.mutable_spec()->set_nodename(node);
  cluster_.pods[FullName(pod.metadata())] = pod;
}

Verdicts World::Judge(const k8s::Pod& pod,
                      const std::vector<std::string>& nodes) const {
  return reference::Judge(cluster_, settings_, pod, nodes, clock_.Now());
}

std::vector<std::string> World::NodeNames() const {
  std::vector<std::string> names;
  names.reserve(cluster_.nodes.size());
  for (const auto& [name, node] : cluster_.nodes) names.push_back(name);
  return names;
}

std::string World::Describe() const {
  std::string text;
  for (const auto& [name, node] : cluster_.nodes) {
    absl::StrAppend(&text, "node ", node.ShortDebugString(), "\n");
  }
  for (const auto& [name, pod] : cluster_.pods) {
    absl::StrAppend(&text, "pod ", pod.ShortDebugString(), "\n");
  }
  return text;
}

}  // namespace lodestone
