#ifndef LODESTONE_MODEL_POD_SELECTOR_H_
#define LODESTONE_MODEL_POD_SELECTOR_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/interned.h"
#include "base/symbol.h"
#include "model/cattle_label.h"
#include "model/labels.h"
#include "model/object.h"
#include "model/selector.h"

namespace lodestone {

// Which pods a rule is about. It does not depend on the pod that carries it, so
// replicas share one, and with it one entry of the index.
struct PodSelector {
  // `namespace_labels` are those of the pod's namespace.
  bool Matches(const Pod& pod, const Labels& namespace_labels) const;
  std::string ToString() const;

  bool operator==(const PodSelector&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const PodSelector& s) {
    return H::combine(std::move(hash), s.namespaces, s.namespace_selector,
                      s.labels, s.cattle_label.value_or(CattleLabel()), s.name);
  }

  // A pod's namespace must be listed, or match the selector.
  std::vector<Symbol> namespaces;
  LabelSelector namespace_selector = LabelSelector::Nothing();
  LabelSelector labels;
  // Cattle's ways to name pods. The label may be an implied one.
  std::optional<CattleLabel> cattle_label;
  Symbol name;
};

using SelectorRef = Interned<PodSelector>;

// Whether the pod has `label`, itself or as one that Cattle implies.
bool HasCattleLabel(const Pod& pod, const CattleLabel& label);

}  // namespace lodestone

#endif  // LODESTONE_MODEL_POD_SELECTOR_H_
