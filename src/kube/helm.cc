#include "kube/helm.h"

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "kube/convert_parts.h"

namespace lodestone {

bool IsHelmHook(const k8s::ObjectMeta& metadata) {
  return !FindAnnotation(metadata, kHelmHookAnnotation).empty();
}

std::optional<HelmPhase> HelmPhaseOf(const k8s::ObjectMeta& metadata,
                                     bool is_upgrade) {
  if (!IsHelmHook(metadata)) return HelmPhase::kRelease;
  std::optional<HelmPhase> phase;
  for (const absl::string_view word :
       absl::StrSplit(FindAnnotation(metadata, kHelmHookAnnotation), ',')) {
    const std::string event =
        absl::AsciiStrToLower(absl::StripAsciiWhitespace(word));
    // One that runs at both times has least room at the second.
    if (event == (is_upgrade ? "post-upgrade" : "post-install"))
      return HelmPhase::kAfter;
    if (event == (is_upgrade ? "pre-upgrade" : "pre-install"))
      phase = HelmPhase::kBefore;
  }
  return phase;
}

int HelmWeightOf(const k8s::ObjectMeta& metadata) {
  int weight = 0;
  return absl::SimpleAtoi(FindAnnotation(metadata, "helm.sh/hook-weight"),
                          &weight)
             ? weight
             : 0;
}

}  // namespace lodestone
