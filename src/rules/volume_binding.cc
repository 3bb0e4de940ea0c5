// Whether a pod's claims have volumes that a node can reach, or can get them
// there.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/symbol.h"
#include "index/node_set.h"
#include "index/object_store.h"
#include "model/features.h"
#include "model/kind.h"
#include "model/object.h"
#include "model/pod.h"
#include "model/pod_claims.h"
#include "model/storage.h"
#include "rules/framework/claims.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/node_classes.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"
#include "rules/node_affinity.h"
#include "rules/waiting_claims.h"

namespace lodestone {
namespace {

constexpr Cause kNoClaim = {
    .message = R"(persistentvolumeclaim "$0" not found)", .of_whole_pod = true};
constexpr Cause kNotMade = {
    .message =
        R"(waiting for ephemeral volume controller to create the persistentvolumeclaim "$0")",
    .of_whole_pod = true};
constexpr Cause kLost = {.message = "persistentvolumeclaim $0",
                         .of_whole_pod = true};
constexpr Cause kClaimDeleted = {
    .message = R"(persistentvolumeclaim "$0" is being deleted)",
    .of_whole_pod = true};
constexpr Cause kNotOwned = {.message = "PVC $0 (pod is not owner)",
                             .of_whole_pod = true};
constexpr Cause kUnbound = {
    .message = "pod has unbound immediate PersistentVolumeClaims",
    .of_whole_pod = true};
constexpr Cause kNoVolume = {
    "node(s) unavailable due to one or more pvc(s) bound to non-existent "
    "pv(s)"};
constexpr Cause kOutOfReach = {
    "node(s) didn't match PersistentVolume's node affinity"};
constexpr Cause kPlaceUnknown = {
    "where the volume of claim $0 is provisioned, as its class does not wait "
    "for the pod"};

std::string WhyUnbound(const ObjectStore& objects, const Claim& claim) {
  if (!claim.volume.empty())
    return absl::StrCat("names the volume ", claim.volume,
                        ", but is not bound to it");
  const absl::string_view name = claim.shape.storage_class.view();
  if (name.empty()) return "has no StorageClass, and no volume is bound to it";
  const StorageClass* storage_class = ClassOf(objects, claim);
  if (!storage_class)
    return absl::StrCat("names the StorageClass ", name,
                        ", which does not exist");
  if (!storage_class->provisions())
    return absl::StrCat("has no volume, and its StorageClass ", name,
                        " provisions none");
  return absl::StrCat("waits for ", storage_class->provisioner.view(),
                      " to provision it, for the StorageClass ", name);
}

// The claim, unless it rules out every node.
const Claim* UsableClaim(const CompiledPod& incoming, const Mount& mount,
                         Findings& findings) {
  const Pod& pod = incoming.pod();
  const Claim* claim = FindClaim(incoming.objects(), pod.ns, mount.claim);
  const auto refuse = [&](const Reason& reason, absl::string_view detail) {
    findings.Reject(findings.candidates(), reason, Remedy::kNone, [&](NodeId) {
      return absl::StrCat("claim ", pod.ns.view(), "/", mount.claim.view(), " ",
                          detail);
    });
    return nullptr;
  };
  if (!claim)
    return refuse({mount.ephemeral ? &kNotMade : &kNoClaim, mount.claim},
                  "does not exist");
  if (claim->lost)
    return refuse({&kLost, Symbol(absl::StrCat(
                               "\"", claim->name,
                               "\" bound to non-existent persistentvolume \"",
                               claim->volume, "\""))},
                  "has lost its volume");
  if (claim->terminating)
    return refuse({&kClaimDeleted, mount.claim}, "is terminating");
  if (mount.ephemeral && claim->owner_uid.value_or(pod.uid) != pod.uid) {
    return refuse({&kNotOwned, Symbol(absl::StrCat(claim->FullName(),
                                                   " was not created for pod ",
                                                   pod.FullName()))},
                  "has the name that the pod's ephemeral volume needs");
  }
  if (claim->bound || WaitsForConsumer(incoming.objects(), *claim))
    return claim;
  return refuse({&kUnbound}, WhyUnbound(incoming.objects(), *claim));
}

// A node has the reason of the first claim that it fails, and the details of
// all that give that reason.
void FilterByBound(const CompiledPod& incoming,
                   const std::vector<const Claim*>& claims,
                   Findings& findings) {
  NodeSet out_of_reach;
  for (const Claim* claim : claims) {
    const Volume* volume = VolumeOf(incoming.objects(), *claim);
    if (!volume) {
      return findings.Reject(findings.candidates() - out_of_reach, {&kNoVolume},
                             Remedy::kNone, [&](NodeId) {
                               return absl::StrCat(
                                   "claim ", claim->FullName(), " is bound to ",
                                   claim->volume, ", which does not exist");
                             });
    }
    if (volume->guessed)
      findings.LeaveUnjudged(findings.candidates(),
                             {&kPlaceUnknown, Symbol(claim->name)});
    if (!volume->affinity) continue;
    const NodeSet failing =
        findings.candidates() - incoming.nodes().Matching(volume->affinity);
    out_of_reach |= failing;
    findings.Reject(failing, {&kOutOfReach}, Remedy::kNone, [&](NodeId node) {
      return absl::StrCat(
          "volume ", volume->name, " of claim ", claim->name, " ",
          DescribeMismatch(*volume->affinity, incoming.node(node)));
    });
  }
}

bool Applies(const CompiledPod& incoming) {
  return !incoming.claims().mounts.empty();
}

// Returns how the claims that wait for the pod get their volumes.
std::vector<WaitingClaim> CheckClaims(const CompiledPod& incoming,
                                      Findings& findings) {
  if (LacksAnyOf({Kind::kPersistentVolumeClaim, Kind::kPersistentVolume,
                  Kind::kStorageClass},
                 incoming, findings))
    return {};
  std::vector<const Claim*> bound;
  std::vector<const Claim*> waiting;
  for (const Mount& mount : incoming.claims().mounts) {
    if (const Claim* claim = UsableClaim(incoming, mount, findings))
      (claim->bound ? bound : waiting).push_back(claim);
  }
  FilterByBound(incoming, bound, findings);
  return MatchWaitingClaims(incoming, waiting, findings);
}

void Filter(const CompiledPod& incoming, Findings& findings) {
  CheckClaims(incoming, findings);
}

// Empty if the cluster does not score by it.
absl::flat_hash_map<NodeId, int64_t> ScoresOn(const CompiledPod& incoming,
                                              const NodeSet& nodes) {
  if (!incoming.features().Has(Gate::kStorageCapacityScoring)) return {};
  std::vector<const Claim*> waiting;
  for (const Mount& mount : incoming.claims().mounts) {
    const Claim* claim =
        FindClaim(incoming.objects(), incoming.pod().ns, mount.claim);
    if (claim && WaitsForConsumer(incoming.objects(), *claim))
      waiting.push_back(claim);
  }
  if (waiting.empty()) return {};
  return StorageLeftFree(incoming, std::move(waiting), nodes);
}

void Score(const CompiledPod& incoming, const FeasibleNodes& feasible,
           absl::Span<int64_t> scores) {
  auto by_node = ScoresOn(incoming, feasible.all());
  for (size_t i = 0; !by_node.empty() && i < feasible.size(); ++i)
    scores[i] = by_node[feasible[i]];
}

void Split(const CompiledPod& incoming, NodeClasses& classes) {
  auto by_node = ScoresOn(incoming, classes.nodes());
  if (!by_node.empty())
    classes.SplitBy([&](NodeId node) { return by_node[node]; });
}

void Take(const CompiledPod& incoming, NodeId node,
          std::vector<ObjectPtr>& changed) {
  Findings findings(NodeSet::Of(node), Details::kOmit);
  for (const WaitingClaim& waiting : CheckClaims(incoming, findings)) {
    if (waiting.match) {
      BindClaim(*waiting.claim, *waiting.match, changed);
    } else {
      Provision(incoming, *waiting.claim, node, changed);
    }
  }
}

}  // namespace

extern const Rule kVolumeBinding = {.name = "VolumeBinding",
                                    .use = Rule::Use::kNever,
                                    .applies = Applies,
                                    .filter = Filter,
                                    .take = Take,
                                    .reports_every_reason = true,
                                    .kubelet_checks = true,
                                    .follows_volumes = true,
                                    .score_gate = Gate::kStorageCapacityScoring,
                                    .score = Score,
                                    .split = Split,
                                    .default_weight = 1};

}  // namespace lodestone
