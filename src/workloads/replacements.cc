#include "workloads/replacements.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "kube/stored.h"
#include "model/kind.h"
#include "model/selector.h"
#include "workloads/blueprint.h"
#include "workloads/caveats.h"
#include "workloads/pod_maker.h"

namespace lodestone {
namespace {

constexpr absl::string_view kNoTemplate =
    "the template is unknown, so a replacement is taken to be like the old pod";
constexpr absl::string_view kNoPolicies =
    "replacements are not checked against ResourceQuotas and LimitRanges, "
    "which "
    "could not be read";
constexpr absl::string_view kLargerPods =
    "the pods request more than the template, so a webhook is taken to give a "
    "replacement as much";

template <typename List>
bool Includes(const List& all, const List& some) {
  return std::ranges::all_of(some, [&](const auto& item) {
    return std::ranges::find(all, item) != all.end();
  });
}

// Webhooks add, and do not take away. A list that lacks an item of the
// template's has come from an earlier template.
template <typename List>
void KeepIfAddedTo(const List& old, List& made) {
  if (Includes(old, made)) made = old;
}

void KeepAddedRules(const PodSpec& old, PodSpec& made) {
  KeepIfAddedTo(old.node_selector.requirements,
                made.node_selector.requirements);
  KeepIfAddedTo(old.terms, made.terms);
  KeepIfAddedTo(old.spread, made.spread);
  KeepIfAddedTo(old.ports, made.ports);
  const auto narrows_a_term = [&](const NodeTerm& term) {
    return std::ranges::any_of(*made.required_nodes, [&](const NodeTerm& own) {
      return Includes(term.labels.requirements, own.labels.requirements) &&
             Includes(term.names, own.names);
    });
  };
  if (!made.required_nodes ||
      (old.required_nodes &&
       std::ranges::all_of(*old.required_nodes, narrows_a_term)))
    made.required_nodes = old.required_nodes;
  if (!made.own_rules) made.own_rules = old.own_rules;
  if (made.gang.name.empty()) made.gang = old.gang;
  if (made.scheduler_name == "default-scheduler")
    made.scheduler_name = old.scheduler_name;
}

// The tolerations of `old` for which `wanted` holds.
void KeepTolerations(const PodSpec& old, PodSpec& made,
                     absl::FunctionRef<bool(const Toleration&)> wanted) {
  for (const Toleration& toleration : old.tolerations) {
    if (wanted(toleration) &&
        std::ranges::count(made.tolerations, toleration) == 0)
      made.tolerations.push_back(toleration);
  }
}

void RaiseTo(const Resources& other, Resources& resources) {
  for (const auto& [name, amount] : other.Items()) {
    if (amount > resources.Get(name))
      resources.Add(name, amount - resources.Get(name));
  }
}

Labels WithOtherKeysOf(const Labels& old, const Labels& made) {
  if (old == made) return made;
  std::vector<Label> labels(made.begin(), made.end());
  for (const Label& label : old) {
    if (!made.Find(label.first)) labels.push_back(label);
  }
  return Labels(std::move(labels));
}

// The old pod's claims, if it has all of the template's. They include those
// that were made for it, which stand for the replacement's.
Interned<PodClaims> ClaimsOf(const Pod& old, const Pod& made) {
  if (!old.claims || !made.claims) return old.claims ? old.claims : made.claims;
  std::vector<DeviceClaimRef> devices = old.claims->devices;
  for (DeviceClaimRef& device : devices) {
    if (!device.from_template.empty()) device.claim = Symbol();
  }
  return Includes(old.claims->mounts, made.claims->mounts) &&
                 Includes(old.claims->disks, made.claims->disks) &&
                 Includes(devices, made.claims->devices)
             ? old.claims
             : made.claims;
}

// Leaves out the claims that a controller has yet to create for `pod`.
Interned<PodClaims> ExistingClaims(const ObjectStore& objects, const Pod& pod) {
  if (!pod.claims) return {};
  PodClaims claims = *pod.claims;
  std::erase_if(claims.mounts, [&](const Mount& mount) {
    return (mount.ephemeral ||
            absl::EndsWith(mount.claim.view(), "-" + pod.name)) &&
           !objects.Get(Kind::kPersistentVolumeClaim, pod.ns,
                        mount.claim.view());
  });
  std::erase_if(claims.devices, [](const DeviceClaimRef& device) {
    return device.claim.empty();
  });
  return Interned<PodClaims>::Of(std::move(claims));
}

std::shared_ptr<Pod> Unbound(const Pod& pod, const Symbol& named_node) {
  auto copy = std::make_shared<Pod>(pod);
  copy->node_name = named_node;
  copy->created = 0;
  return copy;
}

}  // namespace

// The template of one stored controller.
class Replacements::Template {
 public:
  // `first` is any of its pods.
  Template(const ObjectStore& objects, const Controller& controller,
           const Pod& first)
      : objects_(objects),
        blueprint_(Load(objects, controller)),
        revision_(RevisionFor(first)),
        never_changes_(controller.kind == Kind::kJob ||
                       (controller.kind == Kind::kReplicaSet &&
                        !controller.owner.empty())),
        maker_(blueprint_, revision_, objects, about_admission_) {}

  // Below its partition, a StatefulSet remakes a pod from an earlier template.
  bool Replaces(const Pod& old) const {
    return blueprint_.has_template() &&
           (HasRevision(old) ||
            ReplicaOf(old) >= blueprint_.StrategyFor(1).partition);
  }

  Replacement For(const Pod& old) {
    if (!made_ || DependsOnName(*made_))
      made_ = maker_.Make(ReplicaOf(old), old.name);
    const bool unchanged = never_changes_ || HasRevision(old);
    Specs& specs = specs_[{old.spec, made_->spec, unchanged}];
    if (!specs.strict) specs = SpecsFor(*old.spec, unchanged);

    const std::shared_ptr<Pod> pod = Unbound(old, made_->node_name);
    pod->spec = specs.strict;
    pod->labels = WithOtherKeysOf(old.labels, made_->labels);
    pod->claims = ClaimsOf(old, *made_);
    Replacement replacement{.pod = pod, .refusal = maker_.refusal()};

    Pod lenient = *pod;
    lenient.spec = specs.lenient;
    lenient.claims = ExistingClaims(objects_, lenient);
    if (lenient != *pod)
      replacement.lenient = std::make_shared<Pod>(std::move(lenient));

    if (objects_.IsUnlisted(Kind::kResourceQuota) ||
        objects_.IsUnlisted(Kind::kLimitRange)) {
      replacement.is_known = false;
      replacement.assumption = kNoPolicies;
    }
    if (specs.strict->demand.requests != specs.lenient->demand.requests)
      replacement.assumption = kLargerPods;
    return replacement;
  }

 private:
  struct Specs {
    Interned<PodSpec> strict;
    Interned<PodSpec> lenient;
  };

  static Blueprint Load(const ObjectStore& objects,
                        const Controller& controller) {
    v1::Workload workload;
    LoadWorkload(objects, controller.kind, controller.ns, controller.name,
                 workload);
    return Blueprint::Of(std::move(workload), "").value();
  }

  const Symbol* RevisionOf(const Pod& pod) const {
    return pod.labels.Find(Symbol(blueprint_.revision_label()));
  }
  std::string RevisionFor(const Pod& pod) const {
    const std::string& next =
        blueprint_.workload().stateful_set().status().updaterevision();
    return next.empty() && RevisionOf(pod) ? RevisionOf(pod)->str() : next;
  }
  bool HasRevision(const Pod& pod) const {
    const Symbol* revision = RevisionOf(pod);
    return revision && *revision == revision_;
  }

  int ReplicaOf(const Pod& pod) const {
    const int64_t ordinal =
        ParseInteger(pod.name.substr(pod.name.rfind('-') + 1)).value_or(0);
    return static_cast<int>(std::clamp<int64_t>(ordinal, 0, INT32_MAX) -
                            std::max(blueprint_.first_ordinal(), 0));
  }

  bool DependsOnName(const Pod& made) const {
    return blueprint_.kind() == Kind::kStatefulSet ||
           (made.claims &&
            std::ranges::any_of(made.claims->mounts, &Mount::ephemeral));
  }

  // Adds the containers that were injected into `old`.
  void KeepSidecars(const PodSpec& old, PodSpec& made) const {
    const k8s::PodSpec& own = blueprint_.pod_template().spec();
    std::vector<ContainerRequests> running = old.details.containers;
    std::erase_if(running, [](const ContainerRequests& container) {
      return container.role == ContainerRequests::Role::kInit;
    });
    // A lone container that the template lacks has only been renamed.
    if (running.size() < 2) return;
    for (const ContainerRequests& container : running) {
      const auto is_it = [&](const k8s::Container& each) {
        return container.name == each.name();
      };
      if (std::ranges::any_of(own.containers(), is_it) ||
          std::ranges::any_of(own.initcontainers(), is_it))
        continue;
      const Resources& requests = container.requests;
      made.demand.Add({requests.cpu, requests.memory, requests}, 1);
      made.details.containers.push_back(container);
    }
  }

  // `unchanged` says that `old` was made from this very template.
  Specs SpecsFor(const PodSpec& old, bool unchanged) const {
    PodSpec made = *made_->spec;
    // Whoever lifted the old pod's gates lifts these.
    made.details.gates.clear();
    if (objects_.IsUnlisted(Kind::kPriorityClass)) {
      made.priority = old.priority;
      made.may_preempt = old.may_preempt;
    }
    KeepSidecars(old, made);
    // The plugin ExtendedResourceToleration adds these.
    KeepTolerations(old, made, [&](const Toleration& toleration) {
      return made.demand.requests.Get(toleration.key) > 0;
    });

    PodSpec strict = made;
    KeepAddedRules(old, strict);
    PodSpec lenient = unchanged ? strict : made;
    KeepTolerations(old, lenient, [](const Toleration&) { return true; });
    RaiseTo(old.demand.requests, strict.demand.requests);
    RaiseTo(old.details.limits, strict.details.limits);
    if (strict.demand.requests == old.demand.requests) {
      if (lenient.demand.requests == old.demand.requests)
        lenient.demand = old.demand;
      strict.demand = old.demand;
    }
    return {Interned<PodSpec>::Of(std::move(strict)),
            Interned<PodSpec>::Of(std::move(lenient))};
  }

  const ObjectStore& objects_;
  const Blueprint blueprint_;
  const std::string revision_;
  const bool never_changes_;
  // The old pods have met all that these are about.
  Caveats about_admission_;
  const PodMaker maker_;
  // The latest pod that was made.
  PodPtr made_;
  absl::flat_hash_map<std::tuple<Interned<PodSpec>, Interned<PodSpec>, bool>,
                      Specs>
      specs_;
};

Replacements::Replacements(const ObjectStore& objects) : objects_(objects) {}
Replacements::~Replacements() = default;

Replacement Replacements::For(const Pod& pod) {
  if (const auto found = named_nodes_.find(pod.spec);
      found != named_nodes_.end())
    return {.pod = Unbound(pod, found->second)};
  const PodSpec& spec = *pod.spec;
  const std::optional<Kind> kind =
      spec.owner_kind_name == "Job" ? Kind::kJob : spec.owner_kind;
  if (const ObjectPtr controller =
          kind ? objects_.Get(*kind, pod.ns, spec.owner_name.view())
               : nullptr) {
    std::unique_ptr<Template>& known = templates_[controller];
    if (!known)
      known = std::make_unique<Template>(
          objects_, static_cast<const Controller&>(*controller), pod);
    if (known->Replaces(pod)) return known->For(pod);
  }
  return {.pod = Unbound(pod, Symbol()),
          .is_known = false,
          .assumption = kNoTemplate};
}

}  // namespace lodestone
