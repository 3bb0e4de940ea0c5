#ifndef LODESTONE_INDEX_VOLUME_POOLS_H_
#define LODESTONE_INDEX_VOLUME_POOLS_H_

#include <cstddef>
#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "base/recently_used.h"
#include "base/symbol.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "index/object_store.h"
#include "model/selector.h"
#include "model/storage.h"

namespace lodestone {

// The PersistentVolumes that no claim has, by class and by where they are.
//
// On each node, a pod's claims choose in turn. Each takes the smallest volume
// that suits it, that the node reaches, and that no earlier one has taken.
class VolumePools {
 public:
  using Claims = absl::Span<const Claim* const>;
  struct Match {
    // The nodes on which no volume is left for the claim.
    NodeSet unmatched;
    // What it gets, if just one node was asked about.
    const Volume* volume = nullptr;
  };

  VolumePools(const ObjectStore& objects, const NodeTable& nodes)
      : objects_(objects), nodes_(nodes) {}

  // Follows a change of the store. Either may be null.
  void Update(const Volume* before, const Volume* after);

  // One for each claim. Replicas ask the same, so the answer for many nodes is
  // kept, and only nodes whose volumes have changed are matched again.
  std::vector<Match> MatchOn(Claims claims, const NodeSet& nodes);

  // Visits the position of a claim, a volume, and the nodes on which the claim
  // gets that volume. Nothing is kept.
  using ChoiceVisitor =
      absl::FunctionRef<void(size_t, const Volume&, const NodeSet&)>;
  void ForEachChoice(Claims claims, const NodeSet& nodes, ChoiceVisitor visit);

 private:
  // By size, and then by name.
  struct Smaller {
    using is_transparent = void;
    bool operator()(const Volume* a, const Volume* b) const;
    bool operator()(const Volume* volume, int64_t bytes) const {
      return volume->shape.bytes < bytes;
    }
  };
  // Volumes that the same nodes reach.
  using Pool = std::set<const Volume*, Smaller>;
  struct OfClass {
    // Those that one node reaches, and those that several do.
    absl::flat_hash_map<NodeId, Pool> local;
    absl::flat_hash_map<NodeAffinity, Pool> shared;
  };
  struct Answer {
    // What each claim asks for.
    std::vector<std::pair<VolumeShape, LabelSelector>> requests;
    std::vector<NodeSet> unmatched;
    // The nodes for which that may be wrong.
    NodeSet stale;
  };

  void DropIfNodesChanged();
  // Filed when it is first asked for.
  const OfClass& VolumesOf(const Symbol& storage_class);
  void File(const Volume& volume, bool present, OfClass& volumes);
  // The smallest `limit` that suit `claim` in each pool that `nodes` may reach.
  Pool Candidates(const Claim& claim, const NodeSet& nodes, size_t limit);
  std::vector<Match> MatchAfresh(Claims claims, const NodeSet& nodes);
  Answer& AnswerFor(Claims claims);

  const ObjectStore& objects_;
  const NodeTable& nodes_;
  uint64_t labels_version_ = 0;
  absl::flat_hash_map<Symbol, OfClass> classes_;
  // Only of classes that are filed.
  RecentlyUsed<Answer> answers_;
};

}  // namespace lodestone

#endif  // LODESTONE_INDEX_VOLUME_POOLS_H_
