
#include "rules/framework/compiled_pod.h"

#include <utility>

#include "model/kind.h"
#include "model/other_objects.h"
#include "model/selector.h"
#include "model/taint.h"
#include "rules/framework/rule.h"

namespace lodestone {
namespace {

// What the pod's Services and controller have in common; empty if it has none.
LabelSelector SiblingSelector(const Index& index, const Pod& pod) {
  LabelSelector siblings;
  std::vector<Requirement>& all = siblings.requirements;
  const auto add = [&](const SelectorObject& object) {
    for (const Requirement& requirement : object.selector.requirements) {
      // kube-scheduler merges this kind's map over the Services'.
      if (object.kind == Kind::kReplicationController) {
        std::erase_if(all, [&](const Requirement& r) {
          return r.key == requirement.key;
        });
      }
      if (std::ranges::find(all, requirement) == all.end())
        all.push_back(requirement);
    }
  };
  for (const SelectorObject* service : index.Selecting(Kind::kService, pod))
    add(*service);
  if (const auto& kind = pod.spec->owner_kind) {
    const auto* owner = index.objects().Find<SelectorObject>(
        *kind, pod.ns, pod.spec->owner_name.view());
    if (owner) add(*owner);
  }
  return siblings;
}

}  // namespace

CompiledPod::CompiledPod(const Index& index, const Profile& profile,
                         const Pod& pod, absl::Time now, bool in_gang)
    : index_(index),
      profile_(profile),
      pod_(pod),
      now_(now),
      in_gang_(in_gang) {
  for (const Rule* rule : AllRules()) {
    if (rule->filter && (!rule->applies || rule->applies(*this)))
      filters_.push_back(rule);
  }
}

const PodClaims& CompiledPod::claims() const {
  static const PodClaims& none = *new PodClaims;
  return pod_.claims ? *pod_.claims : none;
}

const NodeSet& CompiledPod::AffineNodes() const {
  if (affine_) return *affine_;
  affine_ = nodes().Matching(spec().node_selector);
  if (const auto& terms = spec().required_nodes)
    *affine_ &= nodes().Matching(*terms);
  return *affine_;
}

const NodeSet& CompiledPod::UntoleratedNodes() const {
  if (untolerated_) return *untolerated_;
  NodeSet& untolerated = untolerated_.emplace();
  for (const auto& [taints, tainted] : nodes().taint_sets()) {
    if (std::ranges::any_of(*taints, [&](const Taint& taint) {
          return spec().IsKeptOffBy(taint);
        })) {
      untolerated |= tainted;
    }
  }
  return untolerated;
}

const std::vector<SpreadConstraint>& CompiledPod::Spread(bool required) const {
  auto& known = required ? required_spread_ : preferred_spread_;
  if (known) return *known;
  std::vector<SpreadConstraint>& constraints = known.emplace();
  for (const SpreadConstraint& constraint : spec().spread) {
    if (constraint.required == required) constraints.push_back(constraint);
  }
  if (!spec().spread.empty()) return constraints;

  SelectorRef selector;
  for (const SpreadConstraint& constraint : profile_.default_constraints) {
    if (constraint.required != required) continue;
    if (!selector) {
      LabelSelector siblings = SiblingSelector(index_, pod_);
      if (siblings.requirements.empty()) break;
      selector = SelectorRef::Of(
          {.namespaces = {pod_.ns}, .labels = std::move(siblings)});
    }
    constraints.emplace_back(constraint).selector = selector;
  }
  return constraints;
}

const NodeSet& CompiledPod::NodesWithSpreadKeys(bool required) const {
  auto& known = required ? with_required_keys_ : with_preferred_keys_;
  if (known) return *known;
  known = nodes().all();
  for (const SpreadConstraint& constraint : Spread(required))
    *known &= nodes().topology(constraint.topology_key).nodes();
  return *known;
}

void CompiledPod::ForEachCounted(CountedVisitor visit) const {
  lodestone::ForEachCounted(spec(), visit);
  if (!spec().spread.empty()) return;
  for (const SpreadConstraint& constraint : Spread(/*required=*/true))
    visit(Counted::Of(constraint));
}

bool CompiledPod::TellsApart(const Pod& a, const Pod& b) const {
  bool differs = false;
  ForEachCounted([&](const Counted& counted) {
    differs |= counted.force != Counted::Force::kScore &&
               Selects(counted.selector, a) != Selects(counted.selector, b);
  });
  return differs;
}

}  // namespace lodestone
