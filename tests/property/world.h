#ifndef LODESTONE_TESTS_PROPERTY_WORLD_H_
#define LODESTONE_TESTS_PROPERTY_WORLD_H_

#include <map>
#include <string>
#include <vector>

#include "engine/index_replica.h"
#include "extender/extender.h"
#include "tests/property/generator.h"
#include "tests/support/fake_clock.h"
#include "tests/support/reference/reference.h"

namespace lodestone {

using Verdicts = std::map<std::string, reference::Verdict>;

// One random cluster, held twice: by an Extender, which is told of each change
// as a watch would tell it, and as plain messages for the reference.
class World {
 public:
  // The seed also picks the placement and the plugins' arguments.
  explicit World(int seed);

  // Adds, updates or deletes an object, relists a kind, or lets time pass.
  void Change();
  // Deletes everything.
  void Clear();

  // A pod to judge: mostly a new one, sometimes one that the cluster has.
  k8s::Pod Probe();
  // A pending pod with a name and a UID of its own.
  k8s::Pod NewPod();

  void Put(const k8s::Pod& pod);
  void Delete(const k8s::Pod& pod);
  // Tells only the reference that the pod is on `node`, as a reservation does.
  void Assume(k8s::Pod pod, const std::string& node);

  Verdicts Judge(const k8s::Pod& pod,
                 const std::vector<std::string>& nodes) const;
  std::vector<std::string> NodeNames() const;
  // The nodes and the pods, for a failure's message.
  std::string Describe() const;

  Extender& extender() { return extender_; }
  IndexReplica& replica() { return replica_; }
  PlacementMode placement() const { return placement_; }
  Generator& random() { return random_; }

 private:
  template <typename Message>
  using Store = std::map<std::string, Message>;

  // Calls `visit(kind, store)` for each kind.
  template <typename Visitor>
  void ForEachStore(Visitor visit);
  template <typename Message>
  Message Make(Kind kind);
  template <typename Message>
  void Change(Kind kind, Store<Message>& store);
  template <typename Message>
  void Relist(Kind kind, Store<Message>& store);
  void UpdatePod(k8s::Pod pod);
  EngineOptions Configure(int seed);

  Generator random_;
  FakeClock clock_;
  reference::Settings settings_;
  reference::Cluster cluster_;
  const PlacementMode placement_;
  Engine engine_;
  Extender extender_{engine_, {.placement = placement_}};
  IndexReplica replica_{engine_};
  int uids_ = 0;
};

}  // namespace lodestone

#endif  // LODESTONE_TESTS_PROPERTY_WORLD_H_
