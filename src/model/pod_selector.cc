#include "model/pod_selector.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "model/pod.h"

namespace lodestone {

bool HasCattleLabel(const Pod& pod, const CattleLabel& label) {
  const Symbol& service = pod.spec->service;
  return label.Matches(pod.labels) ||
         label.Matches(kStackLabel, pod.ns.view()) ||
         (!service.empty() && label.Matches(kServiceLabel, service.view()));
}

bool PodSelector::Matches(const Pod& pod,
                          const Labels& namespace_labels) const {
  const bool listed = std::find(namespaces.begin(), namespaces.end(), pod.ns) !=
                      namespaces.end();
  return (listed || namespace_selector.Matches(namespace_labels)) &&
         labels.Matches(pod.labels) &&
         (!cattle_label || HasCattleLabel(pod, *cattle_label)) &&
         (name.empty() || absl::EqualsIgnoreCase(name.view(), pod.name));
}

std::string PodSelector::ToString() const {
  if (cattle_label) return cattle_label->ToString();
  return name.empty() ? labels.ToString() : absl::StrCat("name ", name.view());
}

}  // namespace lodestone
