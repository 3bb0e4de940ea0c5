#include "workloads/platform.h"

#include <algorithm>
#include <climits>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "kube/admission.h"
#include "kube/convert.h"
#include "model/node.h"
#include "model/pod.h"
#include "workloads/blueprint.h"

namespace lodestone {
namespace {

constexpr size_t kMaxViolationsNamed = 8;

bool AnyNode(const ObjectStore& objects,
             absl::FunctionRef<bool(const Node&)> holds) {
  bool found = false;
  objects.ForEach(Kind::kNode, [&](const ObjectPtr& node) {
    found = found || holds(static_cast<const Node&>(*node));
  });
  return found;
}

bool AnyNodeHasLabel(const ObjectStore& objects,
                     std::initializer_list<absl::string_view> prefixes) {
  return AnyNode(objects, [&](const Node& node) {
    return std::ranges::any_of(node.labels, [&](const Label& label) {
      return std::ranges::any_of(prefixes, [&](absl::string_view prefix) {
        return absl::StartsWith(label.first.view(), prefix);
      });
    });
  });
}

// Whether admission adds `added`, by the pods that request its resource.
// Nothing if they do not tell.
std::optional<bool> IsAdded(const ObjectStore& objects,
                            const Toleration& added) {
  const auto has_it = [&](const Pod& pod) {
    return std::ranges::count(pod.spec->tolerations, added) > 0;
  };
  std::optional<bool> is_added;
  objects.ForEach(Kind::kPod, [&](const ObjectPtr& object) {
    const auto& pod = static_cast<const Pod&>(*object);
    const PodSpec& spec = *pod.spec;
    if (is_added == true || spec.demand.requests.Get(added.key) == 0) return;
    if (!has_it(pod)) {
      is_added = false;
    } else if (const auto owner = Blueprint::Load(
                   objects, spec.owner_kind, pod.ns, spec.owner_name.str());
               owner && owner->has_template() &&
               !has_it(*ToPod(owner->pod_template()))) {
      is_added = true;
    }
  });
  return is_added;
}

}  // namespace

absl::Status EnforcePodSecurity(const ObjectStore& objects, const Symbol& ns,
                                const v1::Workload& workload,
                                Caveats& caveats) {
  const Labels& labels = objects.NamespaceLabels(ns);
  const Symbol* level =
      labels.Find(Symbol("pod-security.kubernetes.io/enforce"));
  if (!level || *level == "privileged") return absl::OkStatus();
  const Symbol* pinned =
      labels.Find(Symbol("pod-security.kubernetes.io/enforce-version"));
  int version = 0;
  if (!pinned ||
      !absl::SimpleAtoi(absl::StripPrefix(pinned->view(), "v1."), &version))
    version = INT_MAX;
  std::vector<std::string> broken;
  for (const auto& violation : workload.pod_security().violations()) {
    if ((violation.level() == "baseline" || *level != "baseline") &&
        version >= violation.since() &&
        (!violation.has_before() || version < violation.before()))
      broken.push_back(violation.text());
  }
  // OpenShift first fills in a securityContext by itself.
  if (!workload.has_pod_security() ||
      (!broken.empty() && AnyNodeHasLabel(objects, {"node.openshift.io/"}))) {
    caveats.NotJudged(
        "pod-security",
        absl::StrCat("Pod Security, which the namespace ", ns.view(),
                     " enforces at the level ", level->view(), "."));
    return absl::OkStatus();
  }
  if (broken.empty()) return absl::OkStatus();
  if (const size_t count = broken.size(); count > kMaxViolationsNamed) {
    broken.resize(kMaxViolationsNamed);
    broken.push_back(
        absl::StrCat("and ", count - kMaxViolationsNamed, " more"));
  }
  return Invalid("the namespace ", ns.view(),
                 " enforces Pod Security at the level ", level->view(), ", so ",
                 absl::StrJoin(broken, "; "));
}

void TolerateExtendedResources(const ObjectStore& objects, k8s::Pod& pod,
                               Caveats& caveats) {
  const PodPtr read = ToPod(pod);
  for (const auto& request : read->spec->demand.requests.extended) {
    const Symbol& name = request.first;
    const Toleration added{.key = name,
                           .op = Toleration::Operator::kExists,
                           .effect = Effect::kNoSchedule};
    const auto keeps_it_off = [&](const Node& node) {
      return node.taints &&
             std::ranges::any_of(*node.taints, [&](const Taint& taint) {
               return added.Tolerates(taint) && read->spec->IsKeptOffBy(taint);
             });
    };
    if (!AnyNode(objects, keeps_it_off)) continue;
    const std::optional<bool> is_added = IsAdded(objects, added);
    if (is_added ? !*is_added
                 : !AnyNodeHasLabel(
                       objects, {"cloud.google.com/gke-", "eks.amazonaws.com/",
                                 "kubernetes.azure.com/"}))
      continue;
    Tolerate(name.str().c_str(), "NoSchedule", *pod.mutable_spec());
    is_added
        ? caveats.Note(absl::StrCat(
              "The cluster lets a pod that requests ", name.view(),
              " tolerate the taint of that name, as its pods show."))
        : caveats.NotJudged(
              "added-tolerations",
              absl::StrCat(
                  "Whether the cluster lets a pod that requests ", name.view(),
                  " tolerate the taint of that name, as GKE, EKS and AKS do."));
  }
}

}  // namespace lodestone
