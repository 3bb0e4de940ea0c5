// Reads what kubelets and other components report.

#ifndef LODESTONE_KUBE_CONVERT_EVIDENCE_H_
#define LODESTONE_KUBE_CONVERT_EVIDENCE_H_

#include <cstdint>

#include "base/interned.h"
#include "k8s/cluster.pb.h"
#include "k8s/evidence.pb.h"
#include "k8s/pod.pb.h"
#include "model/evidence.h"
#include "model/pod.h"

namespace lodestone {

// The condition that a kubelet sets once the pod's sandbox is up.
inline constexpr absl::string_view kSandboxCondition =
    "PodReadyToStartContainers";

// In Unix seconds.
int64_t LastSeen(const k8s::Event& event);
void Read(const k8s::Event& from, Event& to);

// As Pod::start.
Interned<StartStatus> ToStartStatus(const k8s::Pod& message);

// Whether it is one of Kubernetes' own conditions, and not as it should be.
bool IsTrouble(const k8s::NodeCondition& condition);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_CONVERT_EVIDENCE_H_
