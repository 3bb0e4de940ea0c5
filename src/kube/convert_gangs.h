// Reads gangs as other schedulers and their operators declare them.

#ifndef LODESTONE_KUBE_CONVERT_GANGS_H_
#define LODESTONE_KUBE_CONVERT_GANGS_H_

#include "absl/strings/string_view.h"
#include "k8s/gangs.pb.h"
#include "model/gang.h"

namespace lodestone {

// Leaves the name of a gang that the rules annotation has given.
void ReadGang(const k8s::ObjectMeta& metadata, GangRef& gang);

void Read(const k8s::PodGroup& from, PodGroup& to);

// Whether ReadGang() reads the annotation.
bool IsGangAnnotation(absl::string_view key);

}  // namespace lodestone

#endif  // LODESTONE_KUBE_CONVERT_GANGS_H_
