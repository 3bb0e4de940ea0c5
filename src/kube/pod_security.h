#ifndef LODESTONE_KUBE_POD_SECURITY_H_
#define LODESTONE_KUBE_POD_SECURITY_H_

#include "codec/json.h"
#include "lodestone/v1/insight.pb.h"

namespace lodestone {

// What each level of the Pod Security Standards forbids in a pod or a template,
// as of Kubernetes 1.34.
v1::Workload::PodSecurity CheckPodSecurity(JsonValue pod);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_POD_SECURITY_H_
