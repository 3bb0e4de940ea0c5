// What the rules for volumes and devices share.

#ifndef LODESTONE_RULES_FRAMEWORK_CLAIMS_H_
#define LODESTONE_RULES_FRAMEWORK_CLAIMS_H_

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "base/symbol.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "index/object_store.h"
#include "model/kind.h"
#include "model/object.h"
#include "model/storage.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"

namespace lodestone {

// Each is null if there is no such object.
const Claim* FindClaim(const ObjectStore& objects, const Symbol& ns,
                       const Symbol& name);
const Volume* VolumeOf(const ObjectStore& objects, const Claim& claim);
const StorageClass* ClassOf(const ObjectStore& objects, const Claim& claim);

// Whether the claim is to be bound or provisioned once its pod has a node.
bool WaitsForConsumer(const ObjectStore& objects, const Claim& claim);

// The volume that is reserved for `claim` and suits it, or null.
const Volume* VolumeReservedFor(const ObjectStore& objects, const Claim& claim);
// The volumes that could be bound to `claim`, smallest first. If one is
// reserved for the claim, it is the only one.
std::vector<const Volume*> VolumesFor(const ObjectStore& objects,
                                      const Claim& claim);

// Whether a claim of the pod has yet to be given a volume, a node or devices.
bool MayTakeClaims(const ObjectStore& objects, const Pod& pod);
// Adds `claim` and `volume` as they are once they are bound to each other.
void BindClaim(Claim claim, Volume volume, std::vector<ObjectPtr>& changed);
// What the provisioner of its class would make for `claim`.
Volume NewVolume(const Claim& claim, const StorageClass& storage_class,
                 NodeAffinity affinity);

// True if any of `kinds` is unlisted. Then `findings` say that it is not
// judged.
bool LacksAnyOf(std::initializer_list<Kind> kinds, const CompiledPod& incoming,
                Findings& findings);

// That an answer depends on `kind`, which is unlisted.
Reason Unlisted(Kind kind);
bool IsAboutUnlistedKind(const Reason& reason);

}  // namespace lodestone

#endif  // LODESTONE_RULES_FRAMEWORK_CLAIMS_H_
