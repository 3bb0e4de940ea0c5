// Helm's hooks, as `helm template` prints them among the other manifests.

#ifndef LODESTONE_KUBE_HELM_H_
#define LODESTONE_KUBE_HELM_H_

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "k8s/meta.pb.h"

namespace lodestone {

inline constexpr absl::string_view kHelmHookAnnotation = "helm.sh/hook";

// When an object is applied.
enum class HelmPhase : uint8_t { kBefore, kRelease, kAfter };

bool IsHelmHook(const k8s::ObjectMeta& metadata);
// Nothing for a hook that only runs at other times, as a test does.
std::optional<HelmPhase> HelmPhaseOf(const k8s::ObjectMeta& metadata,
                                     bool is_upgrade);
// Whether it is applied before the release, if perhaps after it too.
bool IsAppliedBefore(const k8s::ObjectMeta& metadata, bool is_upgrade);
// Hooks of one phase run one after another, the lightest first.
int HelmWeightOf(const k8s::ObjectMeta& metadata);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_HELM_H_
