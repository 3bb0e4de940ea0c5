#include "tests/support/workload/workload.h"

#include <glog/logging.h>

#include <algorithm>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "glog/logging.h"
#include "insight/simulate/replicas.h"
#include "tests/support/workload/shapes.h"

namespace lodestone::workload {

struct Recipe {
  Shape ShapeOf(int service) const { return shapes[service % shapes.size()]; }

  std::string name;
  // Services take these in turn.
  std::vector<Shape> shapes;
  int replicas = 50;
  int namespaces = 10;
  bool unique_labels = false;
  // The backlog adds a pod to each running service, rather than new services.
  bool joins_running = false;
  bool unique_selectors = false;
  // If set, each service of the backlog is a gang that keeps to a domain of
  // this key.
  const char* gang_key = nullptr;
  bool preempts = false;
  bool claims_devices = false;
};

namespace {

// Enough for fifty replicas to keep apart, in three equal zones.
constexpr int kMinNodes = 60;

const std::vector<Recipe>& Recipes() {
  using enum Shape;
  static const auto& mixed = *new std::vector{
      kHostAntiAffinity, kPreferredAntiAffinity, kHardSpread, kPlain};
  static const auto& recipes = *new std::vector<Recipe>{
      {"mixed", mixed},
      {"plain", {kPlain}},
      {.name = "hostname-affinity",
       .shapes = {kHostAffinity},
       .replicas = 10,
       .joins_running = true},
      {"anti-affinity", {kHostAntiAffinity}},
      {"hard-spread", {kHardSpread}},
      {"own-rules",
       {kCattleRequired, kTwoToARack, kStrictSpread, kCattleSoft,
        kIndependentAffinity}},
      {.name = "fresh-selectors",
       .shapes = mixed,
       .joins_running = true,
       .unique_selectors = true},
      {.name = "unique-labels", .shapes = mixed, .unique_labels = true},
      {"node-affinity", {kNodeAffinity}},
      {"soft-spread", {kSoftSpread}},
      {"preferred-affinity", {kPreferredAffinity}},
      {"preferred-anti-affinity", {kPreferredAntiAffinity}},
      {"zone-affinity", {kZoneAffinity}},
      {.name = "namespace-selector",
       .shapes = {kNamespaceSelector},
       .namespaces = 100},
      {.name = "gangs-8",
       .shapes = {kPlain, kHostAntiAffinity},
       .replicas = 8,
       .gang_key = kRack},
      {.name = "gangs-64",
       .shapes = {kPlain, kHostAntiAffinity},
       .replicas = 64,
       .gang_key = kZone},
      {.name = "gangs-1000",
       .shapes = {kPlain, kHostAntiAffinity},
       .replicas = 1000,
       .gang_key = kZone},
      {.name = "preemption", .shapes = mixed, .preempts = true},
      {.name = "devices", .shapes = mixed, .claims_devices = true},
  };
  return recipes;
}

template <typename Message>
Message Parse(const Fields& fields) {
  Message message;
  CHECK(message.ParseFromString(fields.wire));
  return message;
}

std::string NamespaceName(int index) {
  return absl::StrFormat("shop-%02d", index);
}

}  // namespace

std::vector<std::string> Workload::Names() {
  std::vector<std::string> names;
  for (const Recipe& recipe : Recipes()) names.push_back(recipe.name);
  return names;
}

absl::StatusOr<Workload> Workload::Create(absl::string_view name, int nodes,
                                          int running) {
  if (nodes < kMinNodes || running < nodes || running > int64_t{40} * nodes) {
    return absl::InvalidArgumentError(
        absl::StrCat("a workload needs at least ", kMinNodes,
                     " nodes, and from 1 to 40 running pods for each"));
  }
  for (const Recipe& recipe : Recipes()) {
    if (recipe.name == name) return Workload(recipe, nodes, running);
  }
  return absl::InvalidArgumentError(
      absl::StrCat("no workload is called \"", name,
                   "\"; choose from: ", absl::StrJoin(Names(), ", ")));
}

std::vector<k8s::Namespace> Workload::Namespaces() const {
  std::vector<k8s::Namespace> all;
  all.reserve(recipe_->namespaces);
  for (int i = 0; i < recipe_->namespaces; ++i) {
    all.push_back(Parse<k8s::Namespace>(NamespaceFields(NamespaceName(i), i)));
  }
  return all;
}

std::vector<k8s::Node> Workload::Nodes() const {
  std::vector<int> cpus(nodes_, Preempts() ? 0 : 64);
  for (int i = 0; Preempts() && i < running_; ++i)
    ++cpus[HomeOf({.id = i / recipe_->replicas}, i % recipe_->replicas)];
  std::vector<k8s::Node> all;
  all.reserve(nodes_);
  for (int i = 0; i < nodes_; ++i) {
    all.push_back(Parse<k8s::Node>(NodeFields(i, cpus[i])));
  }
  return all;
}

std::vector<k8s::ReplicaSet> Workload::ReplicaSets(int backlog) const {
  const int size = recipe_->replicas;
  const int added = recipe_->joins_running ? 0 : (backlog + size - 1) / size;
  std::vector<k8s::ReplicaSet> all;
  all.reserve(RunningServices() + added);
  for (int id = 0; id < RunningServices() + added; ++id) {
    all.push_back(
        Parse<k8s::ReplicaSet>(ReplicaSetFields(ServiceAt(id), size)));
  }
  return all;
}

void Workload::ForEachRunning(
    absl::FunctionRef<void(const k8s::Pod&)> visit) const {
  for (int id = 0; id < RunningServices(); ++id) {
    // Stamping one message is far quicker than writing each replica.
    const Service service = ServiceAt(id);
    Replica first = ReplicaOf(service, 0);
    first.node = NodeName(0);
    auto pod = Parse<k8s::Pod>(PodFields(service, first));
    const int size = recipe_->replicas;
    for (int number = 0; number < std::min(size, running_ - id * size);
         ++number) {
      const Replica replica = ReplicaOf(service, number);
      k8s::ObjectMeta& metadata = *pod.mutable_metadata();
      metadata.set_name(replica.name);
      metadata.set_uid(MakeUid(0xd, id * size + number));
      for (const auto& [key, value] : replica.extra_labels) {
        (*metadata.mutable_labels())[key] = value;
      }
      pod.mutable_spec()->set_nodename(NodeName(HomeOf(service, number)));
      visit(pod);
    }
  }
}

PendingPod Workload::Pending(int index, int round) const {
  const int size = recipe_->replicas;
  const int services = RunningServices();
  // A prime stride visits every service, but not in the order of their nodes.
  Service service =
      ServiceAt(recipe_->joins_running
                    ? static_cast<int>(int64_t{index} * 1'000'003 % services)
                    : services + index / size);
  Replica replica = ReplicaOf(
      service, recipe_->joins_running ? size + index / services : index % size);
  replica.uid = MakeUid(0x100 + round, index);
  replica.extra_labels.emplace_back(kRoundLabel, absl::StrCat(round));
  if (recipe_->unique_selectors) {
    service.spec = UniqueAntiAffinity(service, replica.uid);
  }
  if (recipe_->gang_key) {
    service.annotations = {
        {"lodestone.scheduling/rules",
         absl::StrCat("gang: {name: ", service.name, ", minPods: ", size,
                      ", topologyKey: ", recipe_->gang_key, "}")}};
  }
  if (ClaimsDevices())
    service.spec += Objects(39, "resourceClaims",
                            {{Text(1, "name", "gpus"),
                              Text(3, "resourceClaimName", replica.name)}});
  const Fields fields = PodFields(service, replica);
  return {absl::StrCat("{", fields.json, "}"), Parse<k8s::Pod>(fields)};
}

bool Workload::Preempts() const { return recipe_->preempts; }

bool Workload::ClaimsDevices() const { return recipe_->claims_devices; }

int Workload::GangSize() const {
  return recipe_->gang_key ? recipe_->replicas : 0;
}

const char* Workload::GangKey() const { return recipe_->gang_key; }

int Workload::RunningServices() const {
  return (running_ + recipe_->replicas - 1) / recipe_->replicas;
}

Service Workload::ServiceAt(int id) const {
  const int turn = id / static_cast<int>(recipe_->shapes.size());
  Service service{.id = id,
                  .ns = NamespaceName(turn % recipe_->namespaces),
                  .name = absl::StrFormat("service-%05d", id),
                  .priority = Preempts() && id >= RunningServices() ? 1000 : 0,
                  .is_uniform = Preempts()};
  ApplyShape(recipe_->ShapeOf(id), service);
  return service;
}

Replica Workload::ReplicaOf(const Service& service, int number) const {
  Replica replica{
      .name = absl::StrFormat("%s-%05d", ReplicaSetName(service), number)};
  if (recipe_->unique_labels) replica.extra_labels = {{"pod", replica.name}};
  return replica;
}

// Replicas take turns among the zones and never share a node, unless their
// rules hold them together. Services start at random, so nodes differ in load.
int Workload::HomeOf(const Service& service, int number) const {
  const Shape shape = recipe_->ShapeOf(service.id);
  if (shape == Shape::kHostAffinity) return service.id % nodes_;
  const bool one_zone = shape == Shape::kZoneAffinity ||
                        shape == Shape::kNodeAffinity ||
                        shape == Shape::kIndependentAffinity;
  const int zone = (service.id + (one_zone ? 0 : number)) % kZones;
  const int zone_size = nodes_ / kZones;
  const int stride = std::max(1, zone_size / recipe_->replicas);
  const int step = one_zone ? number : number / kZones;
  const int start = static_cast<int>(Scramble(~service.id) % zone_size);
  return (start + step * stride) % zone_size * kZones + zone;
}

}  // namespace lodestone::workload
