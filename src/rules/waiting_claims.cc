#include "rules/waiting_claims.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "base/symbol.h"
#include "index/node_set.h"
#include "index/object_store.h"
#include "index/volume_pools.h"
#include "model/kind.h"
#include "model/node.h"
#include "model/object.h"
#include "model/resources.h"
#include "model/selector.h"
#include "model/storage.h"
#include "rules/framework/claims.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"
#include "rules/node_affinity.h"

namespace lodestone {
namespace {

constexpr Cause kNoneAvailable = {
    "node(s) didn't find available persistent volumes to bind"};
constexpr Cause kNoRoom = {"node(s) did not have enough free storage"};
constexpr Cause kMayRunOut = {
    "whether the StorageClass $0 has room for all the new volumes, which "
    "kube-scheduler does not add up"};

std::vector<const StorageCapacity*> CapacitiesOf(const ObjectStore& objects,
                                                 const Claim& claim) {
  return objects.InGroup<StorageCapacity>(Kind::kCsiStorageCapacity,
                                          claim.shape.storage_class);
}

// Works on all nodes at once. A node has only the reason of its first failure.
class Matcher {
 public:
  Matcher(const CompiledPod& incoming, Findings& findings)
      : incoming_(incoming),
        findings_(findings),
        open_(findings.candidates()) {}

  void KeepToSelectedNode(const Claim& claim) {
    const std::optional<NodeId> selected =
        incoming_.nodes().Find(claim.selected_node.view());
    Fail(selected ? open_ - NodeSet::Of(*selected) : open_, kNoneAvailable,
         [&](NodeId) {
           return absl::StrCat("claim ", claim.name, " has the selected-node ",
                               claim.selected_node.view(),
                               selected ? "" : ", which does not exist");
         });
  }

  // Returns, for each claim, the nodes on which no volume is left for it.
  std::vector<NodeSet> Match(std::vector<WaitingClaim>& claims) {
    std::vector<NodeSet> unmatched(claims.size(), findings_.candidates());
    std::vector<const Claim*> choosing;
    std::vector<size_t> positions;
    for (size_t i = 0; i < claims.size(); ++i) {
      const Claim& claim = *claims[i].claim;
      if (!claim.selected_node.empty()) continue;
      const Volume* reserved = VolumeReservedFor(incoming_.objects(), claim);
      if (!reserved) {
        choosing.push_back(&claim);
        positions.push_back(i);
        continue;
      }
      unmatched[i] = open_;
      // A claim that is mounted twice has taken it already.
      if (std::ranges::count(claims, reserved, &WaitingClaim::match) > 0)
        continue;
      unmatched[i] -= incoming_.nodes().Matching(reserved->affinity);
      if (unmatched[i] != open_) claims[i].match = reserved;
    }
    for (size_t next = 0;
         VolumePools::Match & match :
         incoming_.index().volume_pools().MatchOn(choosing, open_)) {
      const size_t i = positions[next++];
      unmatched[i] = std::move(match.unmatched);
      claims[i].match = match.volume;
    }
    return unmatched;
  }

  void CheckProvisioning(const Claim& claim, const NodeSet& nodes) {
    const ObjectStore& objects = incoming_.objects();
    const StorageClass& storage_class = *ClassOf(objects, claim);
    if (!storage_class.provisions()) {
      return Fail(nodes, kNoneAvailable, [&](NodeId) {
        return absl::StrCat("no free volume here suits claim ", claim.name,
                            " (", claim.shape.ToString(),
                            "), and its StorageClass ", storage_class.name,
                            " provisions none");
      });
    }
    Fail(nodes - incoming_.nodes().Matching(storage_class.allowed_topologies),
         kNoneAvailable, [&](NodeId node) {
           return absl::StrCat(
               "claim ", claim.name, ": allowedTopologies of the StorageClass ",
               storage_class.name, " ",
               DescribeMismatch(*storage_class.allowed_topologies,
                                incoming_.node(node)));
         });
    if (objects.IsUnlisted(Kind::kCsiDriver))
      return findings_.LeaveUnjudged(nodes, Unlisted(Kind::kCsiDriver));
    const auto* driver = objects.Find<CsiDriver>(
        Kind::kCsiDriver, Symbol(), storage_class.provisioner.view());
    if (driver && driver->publishes_capacity) CheckCapacity(claim, nodes);
  }

 private:
  void CheckCapacity(const Claim& claim, const NodeSet& nodes) {
    if (incoming_.objects().IsUnlisted(Kind::kCsiStorageCapacity))
      return findings_.LeaveUnjudged(nodes,
                                     Unlisted(Kind::kCsiStorageCapacity));
    NodeSet allowed;
    NodeSet roomy;
    const int64_t total = provisioned_[claim.shape.storage_class] +=
        claim.shape.bytes;
    for (const StorageCapacity* capacity :
         CapacitiesOf(incoming_.objects(), claim)) {
      if (capacity->max_bytes < claim.shape.bytes) continue;
      const NodeSet served = incoming_.nodes().Matching(capacity->nodes);
      allowed |= served;
      if (capacity->free_bytes.value_or(total) >= total) roomy |= served;
    }
    findings_.LeaveUnjudged(nodes - roomy,
                            {&kMayRunOut, claim.shape.storage_class});
    Fail(nodes - allowed, kNoRoom, [&](NodeId) {
      return absl::StrCat("claim ", claim.name, " needs ",
                          FormatAmount(Symbol(), claim.shape.bytes),
                          ", and no CSIStorageCapacity of the StorageClass ",
                          claim.shape.storage_class.view(),
                          " offers that here");
    });
  }

  void Fail(const NodeSet& nodes, const Cause& cause, Findings::Detail detail) {
    findings_.Reject(nodes & open_, {&cause}, Remedy::kNone, detail);
    open_ -= nodes;
  }

  const CompiledPod& incoming_;
  Findings& findings_;
  // The nodes that have not failed yet.
  NodeSet open_;
  // The bytes that the pod's claims ask of each class.
  absl::flat_hash_map<Symbol, int64_t> provisioned_;
};

// A driver keeps a volume to the node's values of its topology keys. Of any
// other provisioner, it is safest to assume that a volume for one node stays
// there.
NodeAffinity AffinityOfNewVolume(const CompiledPod& incoming,
                                 const Claim& claim,
                                 const StorageClass& storage_class,
                                 const Node& node) {
  const auto* csi_node =
      incoming.objects().Find<CsiNode>(Kind::kCsiNode, Symbol(), node.name);
  const CsiNode::Driver* driver =
      csi_node ? csi_node->Find(storage_class.driver) : nullptr;
  NodeTerm term;
  if (driver) {
    for (const Symbol& key : driver->topology_keys) {
      if (const Symbol* value = node.labels.Find(key))
        term.labels.requirements.push_back({.key = key, .values = {*value}});
    }
  } else if ((claim.shape.access_modes & (VolumeShape::kReadOnlyMany |
                                          VolumeShape::kReadWriteMany)) == 0) {
    term = NodeTerm::Named(Symbol(node.name));
  }
  return term == NodeTerm() ? storage_class.allowed_topologies
                            : NodeAffinity::Of(std::vector{term});
}

// Those with a selected node come first, and then the smallest.
void SortForMatching(std::vector<const Claim*>& claims) {
  std::ranges::stable_sort(claims, {}, [](const Claim* claim) {
    return claim->selected_node.empty() ? claim->shape.bytes : -1;
  });
}

struct StorageUse {
  int64_t PercentFree() const {
    if (capacity == 0 || requested > capacity) return 0;
    return kMaxScore -
           static_cast<int64_t>(absl::int128(requested) * kMaxScore / capacity);
  }

  int64_t requested = 0;
  int64_t capacity = 0;
};

// By node, and then by class.
using StorageUses =
    absl::flat_hash_map<NodeId, absl::flat_hash_map<Symbol, StorageUse>>;

StorageUses UsesOfVolumes(const CompiledPod& incoming,
                          const std::vector<const Claim*>& claims,
                          const NodeSet& nodes) {
  StorageUses uses;
  const auto add = [&](const Claim& claim, const Volume& volume,
                       const NodeSet& where) {
    for (const NodeId node : where) {
      StorageUse& use = uses[node][volume.shape.storage_class];
      use.requested += claim.shape.bytes;
      use.capacity += volume.shape.bytes;
    }
  };
  std::vector<const Claim*> choosing;
  for (const Claim* claim : claims) {
    if (!claim->selected_node.empty()) continue;
    if (const Volume* reserved =
            VolumeReservedFor(incoming.objects(), *claim)) {
      add(*claim, *reserved,
          nodes & incoming.nodes().Matching(reserved->affinity));
    } else {
      choosing.push_back(claim);
    }
  }
  incoming.index().volume_pools().ForEachChoice(
      choosing, nodes,
      [&](size_t i, const Volume& volume, const NodeSet& where) {
        add(*choosing[i], volume, where);
      });
  return uses;
}

void AddUsesOfCapacity(const CompiledPod& incoming, const Claim& claim,
                       NodeSet nodes, StorageUses& uses) {
  const ObjectStore& objects = incoming.objects();
  const auto* driver = objects.Find<CsiDriver>(
      Kind::kCsiDriver, Symbol(), ClassOf(objects, claim)->provisioner.view());
  if (!driver || !driver->publishes_capacity) return;
  for (const StorageCapacity* capacity : CapacitiesOf(objects, claim)) {
    if (capacity->max_bytes < claim.shape.bytes) continue;
    const NodeSet served = nodes & incoming.nodes().Matching(capacity->nodes);
    nodes -= served;
    for (const NodeId node : served) {
      StorageUse& use = uses[node][claim.shape.storage_class];
      use.requested += claim.shape.bytes;
      use.capacity = capacity->free_bytes.value_or(0);
    }
  }
}

}  // namespace

absl::flat_hash_map<NodeId, int64_t> StorageLeftFree(
    const CompiledPod& incoming, std::vector<const Claim*> claims,
    const NodeSet& nodes) {
  SortForMatching(claims);
  StorageUses uses = UsesOfVolumes(incoming, claims, nodes);
  NodeSet provisioning = nodes;
  for (const auto& [node, by_class] : uses) provisioning.Erase(node);
  for (const Claim* claim : claims)
    AddUsesOfCapacity(incoming, *claim, provisioning, uses);
  absl::flat_hash_map<NodeId, int64_t> free;
  for (const auto& [node, by_class] : uses) {
    int64_t sum = 0;
    for (const auto& [name, use] : by_class) sum += use.PercentFree();
    // The mean, rounded to the nearest.
    free[node] = (2 * sum + std::ssize(by_class)) / (2 * std::ssize(by_class));
  }
  return free;
}

std::vector<WaitingClaim> MatchWaitingClaims(const CompiledPod& incoming,
                                             std::vector<const Claim*> claims,
                                             Findings& findings) {
  if (claims.empty()) return {};
  SortForMatching(claims);
  Matcher matcher(incoming, findings);
  std::vector<WaitingClaim> waiting;
  for (const Claim* claim : claims) {
    waiting.push_back({claim});
    if (!claim->selected_node.empty()) matcher.KeepToSelectedNode(*claim);
  }
  const std::vector<NodeSet> unmatched = matcher.Match(waiting);
  for (size_t i = 0; i < claims.size(); ++i) {
    if (!unmatched[i].empty())
      matcher.CheckProvisioning(*claims[i], unmatched[i]);
  }
  return waiting;
}

void Provision(const CompiledPod& incoming, const Claim& claim, NodeId node,
               std::vector<ObjectPtr>& changed) {
  const StorageClass& storage_class = *ClassOf(incoming.objects(), claim);
  const Node& host = incoming.node(node);
  BindClaim(
      claim,
      NewVolume(claim, storage_class,
                AffinityOfNewVolume(incoming, claim, storage_class, host)),
      changed);
  for (const StorageCapacity* capacity :
       CapacitiesOf(incoming.objects(), claim)) {
    if (!capacity->free_bytes || !capacity->nodes.Matches(host.labels))
      continue;
    // Another claim of this pod may have drawn on it already.
    const auto earlier = std::find_if(
        changed.rbegin(), changed.rend(), [&](const ObjectPtr& object) {
          return object->kind == capacity->kind &&
                 object->FullName() == capacity->FullName();
        });
    auto less = std::make_shared<StorageCapacity>(
        earlier == changed.rend()
            ? *capacity
            : static_cast<const StorageCapacity&>(**earlier));
    less->free_bytes = less->free_bytes.value_or(0) - claim.shape.bytes;
    changed.push_back(std::move(less));
    return;
  }
}

}  // namespace lodestone
