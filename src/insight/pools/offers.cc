#include "insight/pools/offers.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/quantity.h"
#include "insight/pools/karpenter.h"
#include "rules/framework/claims.h"
#include "rules/framework/counted.h"

namespace lodestone {
namespace {

using Requirements = std::vector<Requirement>;

// For one size and zone, and for one key.
constexpr size_t kMaxVariants = 16;
constexpr size_t kMaxValues = 4;

// The labels that Karpenter would choose for a pod.
class LabelChoice {
 public:
  LabelChoice(const View& view, const Pool& pool, const Pod& pod)
      : nodes_(view.nodes()), pool_(pool) {
    Want(pod.spec->node_selector);
    for (const NodeTerm& term :
         pod.spec->required_nodes.value_or(std::vector<NodeTerm>()))
      Want(term.labels);
    for (const Mount& mount :
         pod.claims ? pod.claims->mounts : std::vector<Mount>()) {
      const Claim* claim = FindClaim(view.objects(), pod.ns, mount.claim);
      const Volume* volume = claim ? VolumeOf(view.objects(), *claim) : nullptr;
      if (!volume || !volume->affinity) continue;
      for (const NodeTerm& term : *volume->affinity) Want(term.labels);
    }
    ForEachCounted(*pod.spec, [&](const Counted& counted) {
      wanted_[counted.topology_key];
    });
    for (const Requirement& requirement : pool.requirements.requirements)
      allowed_[requirement.key].push_back(requirement);
  }

  void AddVariants(const NodeTemplate& size, bool of_any_size,
                   std::vector<NodeTemplate>& offers) const {
    std::vector<NodeTemplate> variants = {size};
    std::set<Symbol> keys;
    for (const auto* map : {&allowed_, &wanted_}) {
      for (const auto& [key, requirements] : *map) keys.insert(key);
    }
    for (const Symbol& key : keys) {
      const bool is_open =
          (allowed_.contains(key) || IsWellKnownToKarpenter(key)) &&
          !pool_.any_size->labels.Find(key) && !IsZoneKey(key);
      if (is_open) Vary(key, ValuesOf(key, size.node, of_any_size), variants);
    }
    const std::set<Symbol> zones = Zones(size.node, of_any_size);
    for (const NodeTemplate& variant : variants) {
      if (zones.empty() && !allowed_.contains(ZoneKey()))
        offers.push_back(variant);
      for (const Symbol& zone : zones)
        Move(zone, offers.emplace_back(variant).node);
    }
  }

 private:
  void Want(const LabelSelector& selector) {
    for (const Requirement& requirement : selector.requirements)
      wanted_[requirement.key].push_back(requirement);
  }

  static const Requirements& At(const std::map<Symbol, Requirements>& map,
                                const Symbol& key) {
    static const Requirements& none = *new Requirements;
    const auto found = map.find(key);
    return found == map.end() ? none : found->second;
  }

  bool Allows(const Symbol& key, const Symbol& value) const {
    return std::ranges::all_of(At(allowed_, key),
                               [&](const Requirement& requirement) {
                                 return requirement.Accepts(&value);
                               });
  }

  // Values that would meet the requirement.
  static void AddExamples(const Requirement& requirement,
                          std::vector<Symbol>& values) {
    using Operator = Requirement::Operator;
    if (requirement.op == Operator::kIn)
      values.insert(values.end(), requirement.values.begin(),
                    requirement.values.end());
    if (requirement.op == Operator::kExists) values.emplace_back("any");
    if (requirement.op != Operator::kGt && requirement.op != Operator::kLt)
      return;
    const int64_t bound = std::clamp<int64_t>(
        ParseInteger(requirement.values.front().view()).value_or(0),
        -kMaxAmount, kMaxAmount);
    values.emplace_back(
        absl::StrCat(bound + (requirement.op == Operator::kGt ? 1 : -1)));
  }

  // Empty to leave the label as it is.
  std::vector<Symbol> ValuesOf(const Symbol& key, const Node& node,
                               bool of_any_size) const {
    const Symbol* own = node.labels.Find(key);
    std::vector<Symbol> values;
    if (own) values.push_back(*own);
    for (const Requirement& requirement : At(allowed_, key))
      AddExamples(requirement, values);
    // A known size is of one instance type, whatever else the pool allows.
    if (!of_any_size && TellsInstanceType(key))
      return own || values.size() != 1 ? std::vector<Symbol>() : values;
    for (const Requirement& requirement : At(wanted_, key))
      AddExamples(requirement, values);
    std::erase_if(values,
                  [&](const Symbol& value) { return !Allows(key, value); });
    // Those that meet most of what the pod asks come first.
    std::ranges::stable_sort(values, std::greater(), [&](const Symbol& value) {
      return std::ranges::count_if(At(wanted_, key),
                                   [&](const Requirement& requirement) {
                                     return requirement.Accepts(&value);
                                   });
    });
    std::vector<Symbol> distinct;
    for (const Symbol& value : values) {
      if (distinct.size() < (wanted_.contains(key) ? kMaxValues : 1) &&
          std::ranges::count(distinct, value) == 0)
        distinct.push_back(value);
    }
    return distinct;
  }

  static void Vary(const Symbol& key, const std::vector<Symbol>& values,
                   std::vector<NodeTemplate>& variants) {
    if (values.empty()) return;
    std::vector<NodeTemplate> varied;
    for (const Symbol& value : values) {
      for (size_t i = 0; i < variants.size() && varied.size() < kMaxVariants;
           ++i)
        SetLabel(key, &value, varied.emplace_back(variants[i]).node);
    }
    variants = std::move(varied);
  }

  // A pool that names no zones has those of its subnets. Only the ones that it
  // has used are known.
  std::set<Symbol> Zones(const Node& node, bool of_any_size) const {
    std::vector<Symbol> zones;
    for (const Requirement& requirement : At(allowed_, ZoneKey())) {
      if (requirement.op == Requirement::Operator::kIn)
        AddExamples(requirement, zones);
    }
    for (const Node* seen : {&node, &*pool_.any_size}) {
      if (const Symbol* zone = seen->labels.Find(ZoneKey()))
        zones.push_back(*zone);
    }
    if (pool_.any_size->labels.Find(ZoneKey())) return {zones.back()};
    for (const NodeTemplate& size : pool_.sizes) {
      if (const Symbol* zone = size.node.labels.Find(ZoneKey()))
        zones.push_back(*zone);
    }
    if (of_any_size) AddOtherZones(zones);
    std::erase_if(zones,
                  [&](const Symbol& zone) { return !Allows(ZoneKey(), zone); });
    return {zones.begin(), zones.end()};
  }

  void AddOtherZones(std::vector<Symbol>& zones) const {
    for (const Topology::Domain& domain :
         nodes_.topology(ZoneKey()).domains()) {
      if (!domain.nodes.empty()) zones.push_back(domain.value);
    }
    for (const auto& [key, requirements] : wanted_) {
      for (const Requirement& requirement : requirements) {
        if (absl::EndsWith(key.view(), "/zone") &&
            requirement.op == Requirement::Operator::kIn)
          AddExamples(requirement, zones);
      }
    }
  }

  // A storage driver labels a new node with its zone, under a key of its own.
  void Move(const Symbol& zone, Node& node) const {
    MoveToZone(nodes_, zone, node);
    for (const auto& [key, requirements] : wanted_) {
      if (absl::EndsWith(key.view(), "/zone") && !node.labels.Find(key))
        SetLabel(key, &zone, node);
    }
  }

  const NodeTable& nodes_;
  const Pool& pool_;
  // By key: what the pod and its volumes ask, and what the pool allows.
  std::map<Symbol, Requirements> wanted_;
  std::map<Symbol, Requirements> allowed_;
};

}  // namespace

std::vector<NodeTemplate> KnownOffers(const View& view, const Pool& pool,
                                      const Pod& pod) {
  if (!pool.any_size) return pool.sizes;
  const LabelChoice choice(view, pool, pod);
  std::vector<NodeTemplate> offers;
  for (auto size = pool.sizes.begin(); size != pool.sizes.end(); ++size) {
    // A size that was seen in several zones is offered in each of them once.
    const auto is_same = [&](const NodeTemplate& other) {
      return other.node.allocatable == size->node.allocatable;
    };
    if (std::none_of(pool.sizes.begin(), size, is_same))
      choice.AddVariants(*size, /*of_any_size=*/false, offers);
  }
  return offers;
}

std::vector<NodeTemplate> OffersOfAnySize(const View& view, const Pool& pool,
                                          const Pod& pod) {
  NodeTemplate huge{.node = pool.any_size.value(), .own_keys = {HostnameKey()}};
  huge.node.max_pods = kMaxAmount;
  for (const auto& [name, amount] : pod.spec->demand.requests.Items())
    huge.node.allocatable.Add(name, kMaxAmount);
  std::vector<NodeTemplate> offers;
  LabelChoice(view, pool, pod).AddVariants(huge, /*of_any_size=*/true, offers);
  return offers;
}

}  // namespace lodestone
