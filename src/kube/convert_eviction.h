// Reads the annotations by which pods and nodes tell the descheduler and the
// autoscalers to leave them alone.

#ifndef LODESTONE_KUBE_CONVERT_EVICTION_H_
#define LODESTONE_KUBE_CONVERT_EVICTION_H_

#include "absl/strings/string_view.h"
#include "base/symbol.h"
#include "k8s/pod.pb.h"
#include "model/pod.h"

namespace lodestone {

// Leaves `rebalance`, which is in the rules annotation.
void ReadEvictionWishes(const k8s::Pod& pod, EvictionWishes& wishes);

// The annotation that protects a node. Empty if there is none.
Symbol OptOutOfNode(const k8s::ObjectMeta& metadata);

// Whether one of those two reads the annotation.
bool IsEvictionAnnotation(absl::string_view key);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_CONVERT_EVICTION_H_
