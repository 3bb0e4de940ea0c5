#include "kube/helm.h"

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "kube/convert_parts.h"

namespace lodestone {

namespace {

bool HasEvent(const k8s::ObjectMeta& metadata, absl::string_view event) {
  for (const absl::string_view each :
       absl::StrSplit(FindAnnotation(metadata, kHelmHookAnnotation), ',')) {
    if (absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(each), event))
      return true;
  }
  return false;
}

}  // namespace

bool IsHelmHook(const k8s::ObjectMeta& metadata) {
  return !FindAnnotation(metadata, kHelmHookAnnotation).empty();
}

bool IsAppliedBefore(const k8s::ObjectMeta& metadata, bool is_upgrade) {
  return HasEvent(metadata, is_upgrade ? "pre-upgrade" : "pre-install");
}

std::optional<HelmPhase> HelmPhaseOf(const k8s::ObjectMeta& metadata,
                                     bool is_upgrade) {
  if (!IsHelmHook(metadata)) return HelmPhase::kRelease;
  // One that runs twice has less room the second time.
  if (HasEvent(metadata, is_upgrade ? "post-upgrade" : "post-install"))
    return HelmPhase::kAfter;
  if (IsAppliedBefore(metadata, is_upgrade)) return HelmPhase::kBefore;
  return std::nullopt;
}

int HelmWeightOf(const k8s::ObjectMeta& metadata) {
  int weight = 0;
  return absl::SimpleAtoi(FindAnnotation(metadata, "helm.sh/hook-weight"),
                          &weight)
             ? weight
             : 0;
}

}  // namespace lodestone
