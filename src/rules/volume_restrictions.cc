// Disks that two pods cannot share on a node, and claims that they cannot share
// at all.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "model/pod.h"
#include "model/pod_claims.h"
#include "model/storage.h"
#include "rules/framework/claims.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

constexpr Cause kDiskTaken = {"node(s) had no available disk"};
constexpr Cause kClaimTaken = {
    "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod "
    "access mode already in-use by another pod"};

// A disk that the pod wants and `other` has; null if there is none.
const InlineDisk* Clash(const CompiledPod& incoming, const Pod& other) {
  if (!other.claims) return nullptr;
  for (const InlineDisk& wanted : incoming.claims().disks) {
    for (const InlineDisk& taken : other.claims->disks) {
      if (wanted.ClashesWith(taken)) return &wanted;
    }
  }
  return nullptr;
}

const Pod* Occupant(const CompiledPod& incoming, NodeId node) {
  const NodeState& state = incoming.nodes()[node];
  const auto found = std::ranges::find_if(
      state.volume_users,
      [&](const Pod* other) { return Clash(incoming, *other); });
  return found == state.volume_users.end() ? nullptr : *found;
}

// Whether the pod must be the only one with this mount, which `other` has too.
bool CannotShare(const CompiledPod& incoming, const Mount& mount,
                 const Pod& other) {
  if (mount.ephemeral || other.ns != incoming.pod().ns || !other.claims ||
      std::ranges::count(other.claims->mounts, mount) == 0)
    return false;
  const Claim* claim = FindClaim(incoming.objects(), other.ns, mount.claim);
  return claim &&
         (claim->shape.access_modes & VolumeShape::kReadWriteOncePod) != 0;
}

bool Applies(const CompiledPod& incoming) {
  return !incoming.claims().disks.empty() || !incoming.claims().mounts.empty();
}

void Filter(const CompiledPod& incoming, Findings& findings) {
  if (!incoming.claims().disks.empty()) {
    NodeSet taken;
    for (const NodeId node : findings.candidates())
      taken.Set(node, Occupant(incoming, node) != nullptr);
    findings.Reject(std::move(taken), {&kDiskTaken}, Remedy::kEviction,
                    [&](NodeId node) {
                      const Pod& other = *Occupant(incoming, node);
                      return absl::StrCat(other.FullName(), " mounts ",
                                          Clash(incoming, other)->name.view());
                    });
  }
  for (const Mount& mount : incoming.claims().mounts) {
    const auto users =
        incoming.index().Mounting(incoming.pod().ns, mount.claim);
    if (users.empty() || !CannotShare(incoming, mount, *users.front()))
      continue;
    findings.Reject(
        findings.candidates(), {&kClaimTaken}, Remedy::kEviction, [&](NodeId) {
          return absl::StrCat(users.front()->FullName(), " mounts the claim ",
                              mount.claim.view(), " on ",
                              users.front()->node_name.view());
        });
  }
}

Influence InfluenceOf(const CompiledPod& incoming, const Pod& other) {
  return {.hinders =
              (incoming.MayShareNodeWith(other) && Clash(incoming, other)) ||
              std::ranges::any_of(incoming.claims().mounts,
                                  [&](const Mount& mount) {
                                    return CannotShare(incoming, mount, other);
                                  })};
}

}  // namespace

extern const Rule kVolumeRestrictions = {.name = "VolumeRestrictions",
                                         .use = Rule::Use::kNever,
                                         .applies = Applies,
                                         .filter = Filter,
                                         .influence = InfluenceOf};

}  // namespace lodestone
