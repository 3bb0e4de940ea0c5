// The zone and region labels of bound volumes, which are older than their node
// affinity.

#include <cstddef>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/symbol.h"
#include "index/node_set.h"
#include "index/node_table.h"
#include "index/object_store.h"
#include "model/kind.h"
#include "model/pod_claims.h"
#include "model/selector.h"
#include "model/storage.h"
#include "rules/framework/claims.h"
#include "rules/framework/compiled_pod.h"
#include "rules/framework/findings.h"
#include "rules/framework/reason.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

constexpr Cause kNoVolume = {.message = R"(persistentvolume "$0" not found)",
                             .of_whole_pod = true};
constexpr Cause kOtherZone = {"node(s) had no available volume zone"};

// Each key's beta form, and then the one that replaced it.
constexpr auto kKeys = std::to_array<absl::string_view>(
    {"failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone",
     "failure-domain.beta.kubernetes.io/region",
     "topology.kubernetes.io/region"});

void FilterByLabel(const CompiledPod& incoming, const Claim& claim,
                   const Volume& volume, size_t position, Findings& findings) {
  const Symbol key(kKeys[position]);
  const Symbol* label = volume.labels.Find(key);
  if (!label) return;
  Requirement within{.key = key};
  for (const absl::string_view part : absl::StrSplit(label->view(), "__")) {
    if (within.values.emplace_back(absl::StripAsciiWhitespace(part)).empty())
      return;
  }
  const NodeTable& nodes = incoming.nodes();
  NodeSet failing;
  for (const absl::string_view any : kKeys)
    failing |= nodes.topology(Symbol(any)).nodes();
  failing -= nodes.Matching(LabelSelector{.requirements = {within}});
  // A node that lacks a beta key is judged by the newer one.
  within.key = Symbol(kKeys[position | 1]);
  failing -= nodes.Matching(LabelSelector{.requirements = {within}}) -
             nodes.topology(key).nodes();
  findings.Reject(
      std::move(failing), {&kOtherZone}, Remedy::kNone, [&](NodeId) {
        return absl::StrCat("volume ", volume.name, " of claim ", claim.name,
                            " has the label ", key.view(), "=", label->view());
      });
}

bool Applies(const CompiledPod& incoming) {
  return !incoming.claims().mounts.empty();
}

void Filter(const CompiledPod& incoming, Findings& findings) {
  const ObjectStore& objects = incoming.objects();
  if (objects.IsUnlisted(Kind::kPersistentVolume)) return;
  for (const Mount& mount : incoming.claims().mounts) {
    const Claim* claim = FindClaim(objects, incoming.pod().ns, mount.claim);
    if (mount.ephemeral || !claim || !claim->bound) continue;
    const Volume* volume = VolumeOf(objects, *claim);
    if (!volume) {
      findings.Reject(
          findings.candidates(), {&kNoVolume, Symbol(claim->volume)},
          Remedy::kNone, [&](NodeId) {
            return absl::StrCat("claim ", claim->FullName(), " is bound to it");
          });
      continue;
    }
    for (size_t i = 0; i < kKeys.size(); ++i)
      FilterByLabel(incoming, *claim, *volume, i, findings);
  }
}

}  // namespace

extern const Rule kVolumeZone = {.name = "VolumeZone",
                                 .use = Rule::Use::kNever,
                                 .applies = Applies,
                                 .filter = Filter,
                                 .follows_volumes = true};

}  // namespace lodestone
