// Reads Cluster Autoscaler's status ConfigMap.

#ifndef LODESTONE_KUBE_AUTOSCALER_STATUS_H_
#define LODESTONE_KUBE_AUTOSCALER_STATUS_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "k8s/autoscalers.pb.h"

namespace lodestone {

inline constexpr char kAutoscalerStatusKey[] = "status";

// From the YAML of 1.30 and later, or the text before. It has no
// `autoscalerStatus` if it is neither.
k8s::AutoscalerStatus ReadAutoscalerStatus(const k8s::ConfigMap& map);

// In Unix seconds, from "2025-01-31 12:00:00.5 +0000 UTC". Zero if it is no
// such time.
int64_t ParseGoTime(absl::string_view text);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_AUTOSCALER_STATUS_H_
