#include "rules/framework/skew.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/counts.h"

namespace lodestone {

const SpreadTally& TallyOf(const CompiledPod& incoming,
                           const SpreadConstraint& constraint,
                           NodeSet eligible) {
  if (constraint.honor_node_affinity) eligible &= incoming.AffineNodes();
  if (constraint.honor_taints) eligible -= incoming.UntoleratedNodes();
  return incoming.index().CountSpread(
      SpreadQuery(constraint), constraint.topology_key, std::move(eligible));
}

Skew::Skew(const CompiledPod& incoming, const SpreadConstraint& constraint)
    : incoming_(incoming),
      constraint_(constraint),
      topology_(incoming.nodes().topology(constraint.topology_key)),
      tally_(TallyOf(incoming, constraint,
                     constraint.stands_alone
                         ? incoming.nodes().all()
                         : incoming.NodesWithSpreadKeys(/*required=*/true))) {
  if (std::cmp_greater_equal(tally_.domain_count(), constraint.min_domains))
    fewest_ = tally_.Fewest();
  const bool counts_self =
      incoming.Selects(constraint.selector, incoming.pod());
  limit_ = fewest_ + constraint.max_skew - (counts_self ? 1 : 0);
}

std::string Skew::ExplainMinimum() const {
  const auto domains = static_cast<int64_t>(tally_.domain_count());
  if (domains < constraint_.min_domains)
    return absl::StrCat(" (minDomains is ", constraint_.min_domains,
                        ", but nodes are in ", Several(domains, "domain"), ")");
  const NodeSet counted = tally_.counted() & labelled();
  Bitset usable;
  for (const NodeId node : counted - incoming_.UntoleratedNodes())
    usable.Insert(topology_.DomainOf(node));
  std::optional<Symbol> shut;
  for (const NodeId node : counted) {
    const DomainId domain = topology_.DomainOf(node);
    const Symbol& value = topology_.domains()[domain].value;
    if (!usable.Contains(domain) && tally_.CountIn(domain) == fewest_ &&
        (!shut || value < *shut))
      shut = value;
  }
  if (!shut) return "";
  return absl::StrCat(
      " (", shut->view(),
      " has only tainted nodes, which count unless nodeTaintsPolicy is Honor)");
}

std::string Skew::Describe(NodeId node) const {
  const absl::string_view key = constraint_.topology_key.view();
  const DomainId domain = topology_.DomainOf(node);
  if (domain == kNoDomain)
    return absl::StrCat("the node has no ", key, " label");
  if (!about_minimum_) about_minimum_ = ExplainMinimum();
  return absl::StrCat(key, "=", topology_.domains()[domain].value.view(),
                      " has ", tally_.CountIn(domain), " pod(s) matching ",
                      constraint_.selector->ToString(), "; the minimum is ",
                      fewest_, " and maxSkew is ", constraint_.max_skew,
                      *about_minimum_);
}

}  // namespace lodestone
