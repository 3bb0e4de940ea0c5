#ifndef LODESTONE_INDEX_GANG_TABLE_H_
#define LODESTONE_INDEX_GANG_TABLE_H_

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
#include "index/node_set.h"
#include "model/pod.h"

namespace lodestone {

// The members of each gang.
class GangTable {
 public:
  struct Members {
    // The nodes of the placed members of that PodSet.
    const NodeTally& NodesOf(const PodSet& pod_set) const;

    // As the snapshot has them, whether or not they are also assumed.
    absl::flat_hash_set<const Pod*> pending;
    // Those that count on a node firmly, and are not terminating.
    absl::flat_hash_set<const Pod*> placed;
    // Those for which a node is only held.
    absl::flat_hash_set<const Pod*> held;
    // How many have succeeded, by the name of their controller.
    std::map<Symbol, int> succeeded;
    std::map<PodSet, NodeTally> by_pod_set;
    // The nodes of the placed members that name any key.
    NodeTally keyed;
  };

  // Valid until the next change.
  const Members& Of(const GangId& gang) const;
  const Members& Of(const Pod& member) const { return Of(member.gang()); }

  const absl::node_hash_map<GangId, Members>& all() const { return gangs_; }
  std::vector<PodPtr> Succeeded() const;

  // The pod with the name of `named` is now `pod`, which is null if it is gone.
  void NoteSucceeded(const Object& named, const PodPtr& pod);
  void ForgetSucceeded();
  // `by` is 1 for a pod that comes, and -1 for one that goes. It must be in a
  // gang.
  void CountPending(const Pod& pod, int by);
  void CountOn(NodeId node, const Pod& pod, bool held, int by);

 private:
  void CountSucceeded(const Pod& pod, int by);
  void Edit(const Pod& pod, absl::FunctionRef<void(Members&)> edit);

  absl::node_hash_map<GangId, Members> gangs_;
  absl::flat_hash_map<std::pair<Symbol, std::string>, PodPtr> succeeded_;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_GANG_TABLE_H_
