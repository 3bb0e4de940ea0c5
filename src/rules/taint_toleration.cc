#include "rules/taint_toleration.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "rules/framework/evaluate.h"

namespace lodestone {
namespace {

bool Blocks(const Subject& subject, const Taint& taint) {
  return taint.KeepsPodsOff() && !Tolerates(subject.spec().tolerations, taint);
}

void Filter(const Subject& subject, Findings& findings) {
  findings.Reject(UntoleratedNodes(subject), "node(s) had untolerated taint(s)",
                  Remedy::kNone, [&](NodeId node) {
                    std::string list;
                    for (const Taint& taint : *subject.node(node).taints) {
                      if (!Blocks(subject, taint)) continue;
                      absl::StrAppend(&list, list.empty() ? "" : ", ",
                                      taint.ToString());
                    }
                    return absl::StrCat("the pod does not tolerate ", list);
                  });
}

void Score(const Subject& subject, absl::Span<const NodeId> feasible,
           absl::Span<int64_t> scores) {
  absl::flat_hash_map<TaintSet, int64_t> dislikes;
  for (const auto& [taints, nodes] : subject.nodes().taint_sets()) {
    const int64_t count =
        std::ranges::count_if(*taints, [&](const Taint& taint) {
          return taint.effect == Effect::kPreferNoSchedule &&
                 !Tolerates(subject.spec().tolerations, taint);
        });
    if (count > 0) dislikes[taints] = count;
  }
  for (size_t i = 0; i < feasible.size() && !dislikes.empty(); ++i) {
    const auto found = dislikes.find(subject.node(feasible[i]).taints);
    if (found != dislikes.end()) scores[i] = found->second;
  }
  ScaleToHighest(scores);
  for (int64_t& score : scores) score = kMaxScore - score;
}

}  // namespace

NodeSet UntoleratedNodes(const Subject& subject) {
  NodeSet untolerated;
  for (const auto& [taints, nodes] : subject.nodes().taint_sets()) {
    if (std::ranges::any_of(
            *taints, [&](const Taint& t) { return Blocks(subject, t); })) {
      untolerated |= nodes;
    }
  }
  return untolerated;
}

extern const Rule kTaintToleration = {.name = "TaintToleration",
                                      .filter = Filter,
                                      .score = Score,
                                      .default_weight = 3};

}  // namespace lodestone
