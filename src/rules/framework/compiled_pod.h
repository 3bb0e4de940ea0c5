#ifndef LODESTONE_RULES_FRAMEWORK_COMPILED_POD_H_
#define LODESTONE_RULES_FRAMEWORK_COMPILED_POD_H_

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/time/time.h"
#include "index/index.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "model/node.h"
#include "model/pod.h"
#include "model/pod_selector.h"
#include "model/spread.h"
#include "rules/framework/counted.h"
#include "rules/framework/profile.h"

namespace lodestone {

struct Rule;

// A pod that wants a node, resolved against the cluster once for a decision.
// What does not depend on the cluster is in its PodSpec, which replicas share.
//
// Pods may come and go while this lives, but no other object may change.
class CompiledPod {
 public:
  // All three must outlive this. `in_gang` says that the pod has a gang, and
  // that it is kept whole.
  CompiledPod(const Index& index, const Profile& profile, const Pod& pod,
              absl::Time now, bool in_gang = false);

  const Index& index() const { return index_; }
  const NodeTable& nodes() const { return index_.nodes(); }
  const Node& node(NodeId id) const { return *index_.nodes()[id].node; }
  const Profile& profile() const { return profile_; }
  const Pod& pod() const { return pod_; }
  const PodSpec& spec() const { return *pod_.spec; }
  // Empty for a pod that has none.
  const PodClaims& claims() const;
  const ObjectStore& objects() const { return index_.objects(); }
  const Features& features() const { return index_.features(); }
  absl::Time now() const { return now_; }
  bool in_gang() const { return in_gang_; }

  // False if the rule's filter would pass every node.
  bool Needs(const Rule& rule) const {
    return std::ranges::find(filters_, &rule) != filters_.end();
  }

  // The nodes that meet the pod's nodeSelector and required node affinity.
  const NodeSet& AffineNodes() const;
  // The nodes with a taint that keeps the pod off.
  const NodeSet& UntoleratedNodes() const;
  // Its own constraints; the profile's defaults if it has none of either sort.
  const std::vector<SpreadConstraint>& Spread(bool required) const;
  // The nodes that have the key of each of those.
  const NodeSet& NodesWithSpreadKeys(bool required) const;
  // What the rules declare, and the profile's required default constraints.
  void ForEachCounted(CountedVisitor visit) const;

  // Of a Clause or a Counted.
  bool Requires(const auto& part) const {
    return part.RequiredAt(pod_.AgeAt(now_));
  }
  bool Selects(const SelectorRef& selector, const Pod& other) const {
    return index_.objects().Selects(*selector, other);
  }
  bool MayShareNodeWith(const Pod& other) const {
    return pod_.node_name.empty() || pod_.node_name == other.node_name;
  }
  // Whether a filter counts just one of the two.
  bool TellsApart(const Pod& a, const Pod& b) const;

 private:
  const Index& index_;
  const Profile& profile_;
  const Pod& pod_;
  const absl::Time now_;
  const bool in_gang_;
  absl::InlinedVector<const Rule*, 8> filters_;
  // Each is worked out when it is first asked for.
  mutable std::optional<NodeSet> affine_;
  mutable std::optional<NodeSet> untolerated_;
  mutable std::optional<std::vector<SpreadConstraint>> required_spread_;
  mutable std::optional<std::vector<SpreadConstraint>> preferred_spread_;
  mutable std::optional<NodeSet> with_required_keys_;
  mutable std::optional<NodeSet> with_preferred_keys_;
};

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_COMPILED_POD_H_
