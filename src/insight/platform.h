// The operating system and processor of a node, as a pod selects them.

#ifndef LODESTONE_INSIGHT_PLATFORM_H_
#define LODESTONE_INSIGHT_PLATFORM_H_

#include <algorithm>

#include "absl/strings/match.h"
#include "base/symbol.h"
#include "model/node.h"
#include "model/pod.h"
#include "model/selector.h"

namespace lodestone {

inline bool IsOperatingSystemKey(const Symbol& key) {
  return absl::EndsWith(key.view(), "kubernetes.io/os") ||
         key == "node.kubernetes.io/windows-build";
}

inline bool IsPlatformKey(const Symbol& key) {
  return IsOperatingSystemKey(key) ||
         absl::EndsWith(key.view(), "kubernetes.io/arch");
}

inline bool IsWindows(const Node& node) {
  const Symbol* os = node.labels.Find(Symbol("kubernetes.io/os"));
  return os && *os == "windows";
}

inline bool SelectsOperatingSystem(const PodSpec& spec) {
  const auto selects = [](const LabelSelector& selector) {
    return std::ranges::any_of(selector.requirements, IsOperatingSystemKey,
                               &Requirement::key);
  };
  return selects(spec.node_selector) ||
         (spec.required_nodes &&
          std::ranges::any_of(*spec.required_nodes, selects,
                              &NodeTerm::labels));
}

}  // namespace lodestone

#endif  // LODESTONE_INSIGHT_PLATFORM_H_
