#include "insight/advice/node_changes.h"

#include <algorithm>
#include <array>
#include <functional>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/counts.h"
#include "insight/platform.h"
#include "insight/pools/pool.h"
#include "insight/simulate/node_edits.h"
#include "model/known_taints.h"

namespace lodestone {
namespace {

using Meaning = KnownTaint::Meaning;

std::vector<Taint> TaintsAgainst(const PodSpec& spec, const Node& node) {
  std::vector<Taint> taints = node.taints ? *node.taints : std::vector<Taint>();
  std::erase_if(taints,
                [&](const Taint& taint) { return !spec.IsKeptOffBy(taint); });
  return taints;
}

bool IsOfStartUp(const Taint& taint) {
  const KnownTaint* known = FindKnownTaint(taint.key.view());
  return known && (known->meaning == Meaning::kUninitialized ||
                   taint.key == kNotReadyTaint ||
                   known->condition == "NetworkUnavailable");
}

bool IsUp(const Node& node) {
  return !NodeIs(Meaning::kUnwell, node) &&
         !NodeIs(Meaning::kUninitialized, node);
}

// If no node is up, something else is wrong than that this one is new.
bool IsStartingUp(const View& view, const Node& node) {
  if (node.created == 0 || view.AgeOfReport(node.created) >= kProvisionTime ||
      !node.taints || std::ranges::none_of(*node.taints, IsOfStartUp))
    return false;
  for (const NodeId other : view.nodes().all()) {
    if (IsUp(*view.nodes()[other].node)) return true;
  }
  return false;
}

// For the name of a resource, or the key or value of a taint.
bool IsAccelerator(const Symbol& resource) {
  constexpr std::array kWords = {"gpu",    "tpu",   "mig-",
                                 "neuron", "gaudi", "fpga"};
  const absl::string_view name =
      resource.view().substr(resource.view().find('/') + 1);
  return std::ranges::any_of(
      kWords, [&](const char* word) { return absl::StrContains(name, word); });
}

// Whatever its key, the taint of a node with accelerators is there for them.
bool GuardsDevices(const Taint& taint, const Node& node) {
  const KnownTaint* known = FindKnownTaint(taint.key.view());
  return (known && known->meaning == Meaning::kDevice) ||
         std::ranges::any_of(node.allocatable.extended,
                             [&](const auto& resource) {
                               return resource.first == taint.key ||
                                      IsAccelerator(resource.first);
                             }) ||
         std::ranges::any_of(node.unavailable, IsAccelerator);
}

bool AsksForDevices(const CompiledPod& incoming, const Taint& taint) {
  return !incoming.claims().devices.empty() ||
         std::ranges::any_of(incoming.spec().demand.requests.extended,
                             [&](const auto& request) {
                               return request.first == taint.key ||
                                      IsAccelerator(request.first);
                             });
}

// The node served ordinary pods before, and no pod has been meant for it since.
bool SeemsLeftBehind(const View& view, const Taint& taint,
                     const NodeState& state) {
  if (FindKnownTaint(taint.key.view()) ||
      std::ranges::none_of(state.pods, [&](const Pod* pod) {
        return !pod->spec->tied_to_node && pod->spec->IsKeptOffBy(taint);
      }))
    return false;
  bool is_tolerated = false;
  view.objects().ForEach(Kind::kPod, [&](const ObjectPtr& pod) {
    is_tolerated |=
        std::ranges::count(static_cast<const Pod&>(*pod).spec->tolerations,
                           taint.key, &Toleration::key) > 0;
  });
  return !is_tolerated;
}

Change Mend(Change::Sort sort, std::string text, const Node& node,
            std::function<void(Node&)> mend) {
  return {.sort = sort,
          .text = std::move(text),
          .mend = std::move(mend),
          .node = Symbol(node.name)};
}

void RemoveTaints(absl::FunctionRef<bool(const Taint&)> which, Node& node) {
  for (const Taint& taint : node.taints ? *node.taints : std::vector<Taint>()) {
    if (which(taint)) ChangeTaint({taint, /*remove=*/true}, node);
  }
}

void ProposeForTaint(const View& view, const CompiledPod& incoming, NodeId id,
                     const Taint& taint, std::vector<Change>& out) {
  const Node& node = incoming.node(id);
  const KnownTaint* known = FindKnownTaint(taint.key.view());
  const bool guards_devices = GuardsDevices(taint, node);
  const bool asks_for_devices = AsksForDevices(incoming, taint);
  if ((known && !known->MayBeTolerated()) ||
      (guards_devices && !asks_for_devices))
    return;
  // A pod that asks for these very nodes has only forgotten the toleration.
  const NodeSet& selected = incoming.AffineNodes();
  const bool is_meant =
      guards_devices ||
      (selected.Contains(id) && selected != incoming.nodes().all() &&
       incoming.spec().pinned_node.empty() &&
       (selected - incoming.UntoleratedNodes()).empty());
  // The node may have devices that it does not list.
  if (!is_meant && !asks_for_devices &&
      (IsAccelerator(taint.key) || IsAccelerator(taint.value)))
    return;
  if (!is_meant && SeemsLeftBehind(view, taint, incoming.nodes()[id])) {
    out.push_back(Mend(
        Change::Sort::kMend,
        absl::StrCat("remove the taint ", taint.ToString(), " from ", node.name,
                     ", if it was left behind: no pod tolerates it"),
        node, [taint](Node& mended) {
          ChangeTaint({taint, /*remove=*/true}, mended);
        }));
    return;
  }
  out.push_back(
      {.sort = is_meant ? Change::Sort::kCorrect : Change::Sort::kEnter,
       .text = "tolerate " + taint.ToString(),
       .edit = [taint](PodSpec& spec) {
         spec.tolerations.push_back(
             {.key = taint.key, .value = taint.value, .effect = taint.effect});
       }});
}

Change RaiseMaxPods(const NodePtr& node, int64_t running, int by) {
  const int64_t limit = running + by;
  Change change =
      Mend(Change::Sort::kMend,
           absl::StrCat("raise the kubelet's maxPods on ", node->name, " from ",
                        node->max_pods, " to ", limit),
           *node, [limit](Node& mended) { mended.max_pods = limit; });
  change.scaled = [node, running](int size) {
    return RaiseMaxPods(node, running, size);
  };
  return change;
}

// Most images are for Linux, and nothing but a selector keeps them off Windows.
bool MayRunOn(const PodSpec& spec, const Node& node) {
  return !IsWindows(node) || SelectsOperatingSystem(spec);
}

}  // namespace

bool MayAdviseOn(const View& view, const PodSpec& spec, const Node& node) {
  if (NodeIs(Meaning::kLeaving, node) || NodeIs(Meaning::kServerless, node) ||
      !MayRunOn(spec, node))
    return false;
  const bool is_starting = IsStartingUp(view, node);
  return (is_starting || !node.FindTrouble("Ready")) &&
         std::ranges::all_of(
             TaintsAgainst(spec, node), [&](const Taint& taint) {
               const KnownTaint* known = FindKnownTaint(taint.key.view());
               return !known || known->MayBeTolerated() ||
                      known->meaning == Meaning::kCordoned ||
                      (is_starting && IsOfStartUp(taint));
             });
}

bool MayCopy(const PodSpec& spec, const Node& node) {
  return IsUp(node) && MayRunOn(spec, node) &&
         !NodeIs(Meaning::kLeaving, node) &&
         !NodeIs(Meaning::kControlPlane, node) &&
         !NodeIs(Meaning::kServerless, node);
}

void ProposeForNode(const View& view, const CompiledPod& incoming, NodeId id,
                    std::vector<Change>& out) {
  const NodeState& state = incoming.nodes()[id];
  const Node& node = *state.node;
  if (IsStartingUp(view, node)) {
    out.push_back(
        Mend(Change::Sort::kWait,
             absl::StrCat("wait for ", node.name, ", which is ",
                          Roughly(view.AgeOfReport(node.created)),
                          " old, to come up"),
             node, [](Node& mended) { RemoveTaints(IsOfStartUp, mended); }));
  }
  if (node.unschedulable) {
    out.push_back(Mend(
        Change::Sort::kMend, "uncordon " + node.name, node, [](Node& mended) {
          mended.unschedulable = false;
          RemoveTaints(
              [](const Taint& taint) { return taint.key == kCordonTaint; },
              mended);
        }));
  }
  if (node.max_pods > 0 && std::ssize(state.pods) >= node.max_pods)
    out.push_back(RaiseMaxPods(state.node, std::ssize(state.pods), 1));
  for (const Taint& taint : TaintsAgainst(incoming.spec(), node))
    ProposeForTaint(view, incoming, id, taint, out);
}

Change AddNodesLike(const Symbol& node, int count) {
  count = std::min<int>(count, kMaxNewNodes);
  return {.sort = Change::Sort::kMend,
          .text = absl::StrCat("add ",
                               count == 1 ? "a node" : Several(count, "node"),
                               " like ", node.view()),
          .copies = count,
          .node = node,
          .scaled = [node](int size) { return AddNodesLike(node, size); }};
}

}  // namespace lodestone
