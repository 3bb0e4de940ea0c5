#include "insight/explain/node_state.h"

#include <array>
#include <cstddef>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "workloads/caveats.h"

namespace lodestone {

Closure Closure::Of(const PodSpec& spec, const Node& node) {
  std::vector<Taint> taints = node.taints ? *node.taints : std::vector<Taint>();
  if (node.unschedulable) taints.push_back({.key = Symbol(kCordonTaint)});
  Closure gravest;
  for (const Taint& taint : taints) {
    if (!spec.IsKeptOffBy(taint)) continue;
    const KnownTaint* known = FindKnownTaint(taint.key.view());
    if (gravest.taint.key.empty() ||
        (known && (!gravest.known || known->meaning < gravest.known->meaning)))
      gravest = {taint, known};
  }
  return gravest;
}

std::string Closure::State() const {
  // In the order of KnownTaint::Meaning.
  constexpr std::array kStates = {"is being removed",
                                  "is not healthy",
                                  "is not initialised yet",
                                  "belongs to the control plane",
                                  "stands for a serverless service",
                                  "has another operating system or processor",
                                  "is cordoned"};
  if (known && !known->MayBeTolerated())
    return kStates[static_cast<size_t>(known->meaning)];
  return absl::StrCat("has the taint ", taint.ToString(),
                      ", which the pod does not tolerate");
}

std::string Closure::Background(const Node& node) const {
  if (!known || known->MayBeTolerated() ||
      known->meaning == KnownTaint::Meaning::kCordoned)
    return "";
  std::string text = AsSentence(absl::StrCat(
      known->set_by, " set the taint ", taint.key.view(),
      known->lifted.empty() ? "" : ", which is lifted ", known->lifted));
  if (const NodeTrouble* trouble = node.FindTrouble(
          known->condition.empty() ? "Ready" : known->condition))
    absl::StrAppend(&text, " ",
                    AsSentence(absl::StrCat("The node ", node.name,
                                            " says: ", WordsOf(*trouble))));
  return text;
}

std::string WordsOf(const NodeTrouble& trouble) {
  return absl::StrCat(
      trouble.reason.empty() ? trouble.type.view() : trouble.reason.view(),
      trouble.message.empty() ? "" : ": ", Excerpt(trouble.message));
}

}  // namespace lodestone
