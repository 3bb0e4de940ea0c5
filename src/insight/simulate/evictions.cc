#include "insight/simulate/evictions.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "insight/audit/violations.h"
#include "insight/placement.h"
#include "insight/simulate/drain_budgets.h"
#include "model/node.h"
#include "model/taint.h"

namespace lodestone {
namespace {

struct Evictee {
  PodPtr pod;
  Taint taint;
  int64_t after_seconds = 0;
};

// As the taint controller decides: the first toleration that matches each
// NoExecute taint counts, and the shortest time wins.
std::optional<Evictee> EvictionByTaint(const PodPtr& pod, const Node& node) {
  // The kubelet runs a static pod whatever becomes of its mirror.
  if (!node.taints || pod->spec->owner_kind_name == "Node") return std::nullopt;
  const std::vector<Toleration>& tolerations = pod->spec->tolerations;
  std::optional<Evictee> soonest;
  for (const Taint& taint : *node.taints) {
    if (taint.effect != Effect::kNoExecute) continue;
    const auto first = std::ranges::find_if(
        tolerations, [&](const Toleration& t) { return t.Tolerates(taint); });
    const std::optional<int64_t> seconds =
        first == tolerations.end() ? 0 : first->seconds;
    if (seconds && (!soonest || *seconds < soonest->after_seconds)) {
      soonest = {pod, taint, std::max<int64_t>(*seconds, 0)};
    }
  }
  return soonest;
}

void Drain(const NodeSet& nodes, Replacer& replacer) {
  for (const PodPtr& pod : PodsOn(replacer.view(), nodes)) {
    if (pod->spec->tied_to_node) continue;
    Remove(replacer.view(), *pod);
    replacer.Add(pod, Replacer::kDrain);
  }
  replacer.PlaceLatest();
}

// No kubelet confirms that the pod has ended, so it stays, and other pods'
// affinity still sees it.
void LeaveTerminating(const Pod& pod, Replacer& replacer) {
  if (pod.spec->owner_kind_name == "StatefulSet")
    return replacer.caveats().NotJudged(
        "force-delete",
        "Whether the pods of StatefulSets on failed nodes are deleted by "
        "force. They are taken to be, since none is "
        "replaced until then, or until its node is deleted or tainted "
        "out-of-service.");
  auto left = std::make_shared<Pod>(pod);
  absl::StrAppend(&left->name, "#terminating");
  left->terminating = true;
  replacer.view().index().Upsert(std::move(left));
}

void EvictByTaints(const Disruption& disruption, Replacer& replacer) {
  View& view = replacer.view();
  const auto node_of = [&](const Pod& pod) {
    return view.nodes().Find(pod.node_name.view()).value();
  };
  NodeSet nodes = disruption.tainted;
  std::vector<Evictee> evictees;
  for (const PodPtr& pod : PodsOn(view, nodes |= disruption.failed)) {
    const bool failed = disruption.failed.Contains(node_of(*pod));
    if (failed && pod->spec->tied_to_node) continue;
    if (auto evictee =
            EvictionByTaint(pod, *view.nodes()[node_of(*pod)].node)) {
      evictees.push_back(*std::move(evictee));
    } else if (failed) {
      replacer.Report(pod, Replacer::kOutage)
          .set_why_not("it tolerates an unreachable node for ever");
    }
  }
  std::ranges::stable_sort(evictees, {}, &Evictee::after_seconds);
  for (const auto& [pod, taint, after_seconds] : evictees) {
    Remove(view, *pod);
    const bool failed = disruption.failed.Contains(node_of(*pod));
    if (failed) LeaveTerminating(*pod, replacer);
    replacer.Add(pod,
                 failed ? std::string(Replacer::kOutage) : taint.ToString(),
                 after_seconds);
    if (!failed && after_seconds > 0)
      replacer.caveats().Note(
          "A pod that tolerates a NoExecute taint for a while can be scheduled "
          "onto a tainted node again, and is then evicted again.");
  }
}

}  // namespace

std::vector<PodPtr> PodsOn(const View& view, const NodeSet& nodes) {
  std::vector<PodPtr> pods;
  for (const NodeId node : nodes) {
    for (const Pod* pod : view.nodes()[node].pods) {
      const ObjectPtr& known =
          view.objects().Get(Kind::kPod, pod->ns, pod->name);
      if (known.get() == pod && !pod->terminating)
        pods.push_back(std::static_pointer_cast<const Pod>(known));
    }
  }
  std::ranges::sort(pods, [](const PodPtr& a, const PodPtr& b) {
    return std::tie(b->spec->priority, a->ns, a->name) <
           std::tie(a->spec->priority, b->ns, b->name);
  });
  return pods;
}

absl::Status BeginEvictions(const Disruption& disruption, Replacer& replacer) {
  for (const NodeSet& nodes : disruption.drains) {
    Drain(nodes - disruption.failed, replacer);
    RETURN_IF_ERROR(replacer.view().CheckStopped());
  }
  EvictByTaints(disruption, replacer);
  return absl::OkStatus();
}

absl::Status Evict(const Disruption& disruption, Replacer& replacer) {
  RETURN_IF_ERROR(BeginEvictions(disruption, replacer));
  RETURN_IF_ERROR(replacer.Run());
  JudgeBudgets(replacer);
  return absl::OkStatus();
}

}  // namespace lodestone
