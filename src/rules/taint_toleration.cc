#include "rules/taint_toleration.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "index/node_set.h"
#include "model/taint.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/evaluate.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"

namespace lodestone {
namespace {

constexpr Cause kUntolerated = {"node(s) had untolerated taint(s)",
                                "the node has untolerated taint(s)"};

void Filter(const CompiledPod& incoming, Findings& findings) {
  findings.Reject(incoming.UntoleratedNodes(), {&kUntolerated}, Remedy::kNone,
                  [&](NodeId node) {
                    std::string list;
                    for (const Taint& taint : *incoming.node(node).taints) {
                      if (!incoming.spec().IsKeptOffBy(taint)) continue;
                      absl::StrAppend(&list, list.empty() ? "" : ", ",
                                      taint.ToString());
                    }
                    return absl::StrCat("the pod does not tolerate ", list);
                  });
}

void Split(const CompiledPod& incoming, NodeClasses& classes) {
  for (const auto& [taints, nodes] : incoming.nodes().taint_sets()) {
    if (std::ranges::count(*taints, Effect::kPreferNoSchedule, &Taint::effect) >
        0)
      classes.Split(NodeSet() |= nodes);
  }
}

void Score(const CompiledPod& incoming, const FeasibleNodes& feasible,
           absl::Span<int64_t> scores) {
  absl::flat_hash_map<TaintSet, int64_t> dislikes;
  for (const auto& [taints, nodes] : incoming.nodes().taint_sets()) {
    const int64_t count =
        std::ranges::count_if(*taints, [&](const Taint& taint) {
          return taint.effect == Effect::kPreferNoSchedule &&
                 !Tolerates(incoming.spec().tolerations, taint);
        });
    if (count > 0) dislikes[taints] = count;
  }
  for (size_t i = 0; i < feasible.size() && !dislikes.empty(); ++i) {
    const auto found = dislikes.find(incoming.node(feasible[i]).taints);
    if (found != dislikes.end()) scores[i] = found->second;
  }
  ScaleToHighest(scores);
  for (int64_t& score : scores) score = kMaxScore - score;
}

}  // namespace

const Rule kTaintToleration = {.name = "TaintToleration",
                               .filter = Filter,
                               .picks_daemon_nodes = true,
                               .score = Score,
                               .split = Split,
                               .default_weight = 3};

}  // namespace lodestone
