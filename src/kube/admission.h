// What the API server does to a pod that is being created, as far as scheduling
// can tell.

#ifndef LODESTONE_KUBE_ADMISSION_H_
#define LODESTONE_KUBE_ADMISSION_H_

#include "absl/status/status.h"
#include "k8s/pod.pb.h"

namespace lodestone {

// Checks the name, the namespace and the labels.
absl::Status CheckIdentity(const k8s::ObjectMeta& metadata);

// Refuses what the API server would. Lodestone's annotations are not its
// concern, so a bad one passes. An error names the field.
absl::Status CheckPod(const k8s::Pod& pod);

// Requests from limits, and hostNetwork's ports. Safe to repeat.
void ApplyResourceDefaults(k8s::PodSpec& spec);

// Those, matchLabelKeys and the default tolerations.
void ApplyDefaults(k8s::Pod& pod);

// Adds a toleration of any value of `key`.
k8s::Toleration& Tolerate(const char* key, const char* effect,
                          k8s::PodSpec& spec);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_ADMISSION_H_
