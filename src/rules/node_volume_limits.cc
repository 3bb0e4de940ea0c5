// How many volumes each storage driver can attach to a node.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "base/counts.h"
#include "index/attached_volumes.h"
#include "model/features.h"
#include "rules/framework/claims.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

constexpr Cause kTooMany = {"node(s) exceed max volume count"};
constexpr Cause kNotInstalled = {"$0 CSI driver is not installed on the node"};
constexpr Cause kDriverUnknown = {"whether a new node gets the CSI driver $0"};

struct Usage {
  int64_t used = 0;
  int64_t added = 0;
  int64_t limit = 0;
};

const CsiNode* CsiNodeOf(const CompiledPod& incoming, NodeId node) {
  return incoming.objects().Find<CsiNode>(Kind::kCsiNode, Symbol(),
                                          incoming.nodes()[node].name.view());
}

void CheckInstalled(const CompiledPod& incoming, const Symbol& name,
                    Findings& findings) {
  if (!incoming.features().Has(Gate::kVolumeLimitScaling) ||
      LacksAnyOf({Kind::kCsiDriver, Kind::kCsiNode}, incoming, findings))
    return;
  const auto* driver = incoming.objects().Find<CsiDriver>(
      Kind::kCsiDriver, Symbol(), name.view());
  if (!driver || !driver->must_be_installed) return;
  NodeSet lacking;
  NodeSet unknown;
  for (const NodeId node : findings.candidates()) {
    const CsiNode* csi_node = CsiNodeOf(incoming, node);
    if (!csi_node || !csi_node->Find(name))
      (!csi_node && incoming.node(node).imagined ? unknown : lacking)
          .Insert(node);
  }
  findings.LeaveUnjudged(std::move(unknown), {&kDriverUnknown, name});
  findings.Reject(std::move(lacking), {&kNotInstalled, name}, Remedy::kEviction,
                  [](NodeId) {
                    return "the CSIDriver sets preventPodSchedulingIfMissing, "
                           "and the node's CSINode does not list it";
                  });
}

// Nothing if the node can take `wanted`, which are all of `driver`.
std::optional<Usage> Excess(const CompiledPod& incoming, NodeId node,
                            const Symbol& driver,
                            const std::vector<VolumeKey>& wanted) {
  const ObjectStore& objects = incoming.objects();
  const NodeState& state = incoming.nodes()[node];
  const CsiNode* csi_node = CsiNodeOf(incoming, node);
  const CsiNode::Driver* registered =
      csi_node ? csi_node->Find(driver) : nullptr;
  if (!registered || !registered->max_volumes) return std::nullopt;
  Usage usage{.limit = *registered->max_volumes};
  // Most nodes are under the limit even if every mount and attachment differs.
  const size_t attachments =
      objects.CountInGroup(Kind::kVolumeAttachment, state.name);
  if (state.volumes + static_cast<int64_t>(attachments + wanted.size()) <=
      usage.limit)
    return std::nullopt;

  // As in kube-scheduler, a volume that only an attachment holds counts again.
  const AttachedVolumes::OfNode& attached = incoming.index().VolumesOn(node);
  const absl::Span<const VolumeKey> mounted(attached.keys.data(),
                                            attached.of_pods);
  usage.used =
      std::ranges::count(attached.keys, driver.view(), &VolumeKey::driver);
  usage.added = std::ranges::count_if(wanted, [&](const VolumeKey& key) {
    return std::ranges::count(mounted, key) == 0;
  });
  if (usage.added == 0 || usage.used + usage.added <= usage.limit)
    return std::nullopt;
  return usage;
}

bool Applies(const CompiledPod& incoming) {
  return !incoming.claims().disks.empty() || !incoming.claims().mounts.empty();
}

void Filter(const CompiledPod& incoming, Findings& findings) {
  std::vector<VolumeKey> keys;
  AddVolumeKeys(incoming.objects(), incoming.pod(), keys);
  std::map<Symbol, std::vector<VolumeKey>> by_driver;
  for (const VolumeKey& key : keys) {
    if (!key.driver.empty() && !absl::StartsWith(key.driver, "kubernetes.io/"))
      by_driver[Symbol(key.driver)].push_back(key);
  }
  if (by_driver.empty()) return;
  // Without these the count can only be too low, so a rejection still holds.
  LacksAnyOf({Kind::kCsiNode, Kind::kVolumeAttachment}, incoming, findings);
  for (const auto& [driver, wanted] : by_driver)
    CheckInstalled(incoming, driver, findings);
  for (const auto& wanted : by_driver) {
    const auto excess = [&](NodeId node) {
      return Excess(incoming, node, wanted.first, wanted.second);
    };
    NodeSet full;
    for (const NodeId node : findings.candidates())
      full.Set(node, excess(node).has_value());
    findings.Reject(
        std::move(full), {&kTooMany}, Remedy::kEviction, [&](NodeId node) {
          const Usage usage = excess(node).value_or(Usage());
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
