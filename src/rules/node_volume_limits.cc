// How many volumes each storage driver can attach to a node.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/counts.h"
#include "base/symbol.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "index/object_store.h"
#include "model/kind.h"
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

constexpr Cause kTooMany = {"node(s) exceed max volume count"};

// A handle in the objects that hold it.
using Handle = std::pair<absl::string_view, absl::string_view>;
using Handles = absl::flat_hash_set<Handle>;

// Gives `add` each volume of `pod`. A claim with no volume yet
// stands for the one that it will get, so its namespace tells it apart.
void AddHandles(const ObjectStore& objects, const Pod& pod,
                absl::FunctionRef<void(const Symbol& driver, Handle)> add) {
  if (!pod.claims) return;
  for (const InlineDisk& disk : pod.claims->disks)
    add(disk.handle.driver, {"", disk.handle.id});
  for (const Mount& mount : pod.claims->mounts) {
    const Claim* claim = FindClaim(objects, pod.ns, mount.claim);
    if (!claim) continue;
    if (const Volume* volume = VolumeOf(objects, *claim)) {
      add(volume->handle.driver, {"", volume->handle.id});
    } else if (const StorageClass* storage_class = ClassOf(objects, *claim)) {
      add(storage_class->driver, {claim->ns.view(), claim->name});
    }
  }
}

struct Usage {
  int64_t used = 0;
  int64_t added = 0;
  int64_t limit = 0;
};

// Nothing if the node can take `wanted`.
std::optional<Usage> Excess(const CompiledPod& incoming, NodeId node,
                            const Symbol& driver, const Handles& wanted) {
  const ObjectStore& objects = incoming.objects();
  const NodeState& state = incoming.nodes()[node];
  const auto* csi_node =
      objects.Find<CsiNode>(Kind::kCsiNode, Symbol(), state.name.view());
  const CsiNode::Driver* registered =
      csi_node ? csi_node->Find(driver) : nullptr;
  if (!registered || !registered->max_volumes) return std::nullopt;
  const int64_t limit = *registered->max_volumes;
  // Most nodes are under the limit even if every mount and attachment differs.
  const size_t attachments =
      objects.CountInGroup(Kind::kVolumeAttachment, state.name);
  if (state.mounts + state.inline_disks +
          static_cast<int64_t>(attachments + wanted.size()) <=
      limit)
    return std::nullopt;

  Handles used;
  used.reserve(state.mounts + state.inline_disks);
  for (const Pod* pod : state.pods) {
    AddHandles(objects, *pod, [&](const Symbol& of, Handle handle) {
      if (of == driver) used.insert(handle);
    });
  }
  const int64_t added = std::ranges::count_if(
      wanted, [&](const Handle& handle) { return !used.contains(handle); });
  for (const auto* attachment :
       objects.InGroup<VolumeAttachment>(Kind::kVolumeAttachment, state.name)) {
    const auto* volume = objects.Find<Volume>(Kind::kPersistentVolume, Symbol(),
                                              attachment->volume);
    if (attachment->attacher == driver && volume && volume->csi)
      used.emplace("", volume->handle.id);
  }
  if (added == 0 || std::ssize(used) + added <= limit) return std::nullopt;
  return Usage{std::ssize(used), added, limit};
}

bool Applies(const CompiledPod& incoming) {
  return !incoming.claims().disks.empty() || !incoming.claims().mounts.empty();
}

void Filter(const CompiledPod& incoming, Findings& findings) {
  std::map<Symbol, Handles> by_driver;
  AddHandles(incoming.objects(), incoming.pod(),
             [&](const Symbol& driver, Handle handle) {
               if (!driver.empty() &&
                   !absl::StartsWith(driver.view(), "kubernetes.io/"))
                 by_driver[driver].insert(handle);
             });
  if (by_driver.empty()) return;
  // Without these the count can only be too low, so a rejection still holds.
  LacksAnyOf({Kind::kCsiNode, Kind::kVolumeAttachment}, incoming, findings);
  for (const auto& wanted : by_driver) {
    NodeSet full;
    absl::flat_hash_map<NodeId, Usage> usages;
    for (const NodeId node : findings.candidates()) {
      const std::optional<Usage> usage =
          Excess(incoming, node, wanted.first, wanted.second);
      if (!usage) continue;
      full.Insert(node);
      usages[node] = *usage;
    }
    findings.Reject(
        std::move(full), {&kTooMany}, Remedy::kEviction, [&](NodeId node) {
          const Usage& usage = usages[node];
          return absl::StrCat(wanted.first.view(), " attaches at most ",
                              Several(usage.limit, "volume"), "; the node has ",
                              usage.used, " and the pod adds ", usage.added);
        });
  }
}

Influence InfluenceOf(const CompiledPod& incoming, const Pod& other) {
  return {.hinders = incoming.MayShareNodeWith(other) && other.claims};
}

}  // namespace

extern const Rule kNodeVolumeLimits = {.name = "NodeVolumeLimits",
                                       .use = Rule::Use::kNever,
                                       .applies = Applies,
                                       .filter = Filter,
                                       .influence = InfluenceOf};

}  // namespace lodestone
