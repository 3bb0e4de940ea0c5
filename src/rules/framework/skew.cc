#include "rules/framework/skew.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/counts.h"

namespace lodestone {

NodeSet CountedNodes(const CompiledPod& incoming,
                     const SpreadConstraint& constraint, NodeSet nodes) {
  if (constraint.honor_node_affinity) nodes &= incoming.AffineNodes();
  if (constraint.honor_taints) nodes -= incoming.UntoleratedNodes();
  return nodes;
}

Skew::Skew(const CompiledPod& incoming, const SpreadConstraint& constraint,
           NodeSet eligible)
    : incoming_(incoming),
      constraint_(constraint),
      topology_(incoming.nodes().topology(constraint.topology_key)),
      counted_(CountedNodes(incoming, constraint, std::move(eligible))),
      tally_(topology_, incoming.index().Count(SpreadQuery(constraint)),
             &counted_) {
  const std::vector<DomainId>& occupied = tally_.occupied();
  if (std::ssize(occupied) >= constraint.min_domains &&
      occupied.size() == topology_.CountDomains(counted_)) {
    fewest_ = std::numeric_limits<int64_t>::max();
    for (const DomainId domain : occupied) {
      fewest_ = std::min<int64_t>(fewest_, tally_.CountIn(domain));
    }
  }
  const bool counts_self =
      incoming.Selects(constraint.selector, incoming.pod());
  limit_ = fewest_ + constraint.max_skew - (counts_self ? 1 : 0);
}

std::string Skew::ExplainMinimum() const {
  const auto domains = static_cast<int64_t>(topology_.CountDomains(counted_));
  if (domains < constraint_.min_domains)
    return absl::StrCat(" (minDomains is ", constraint_.min_domains,
                        ", but nodes are in ", Several(domains, "domain"), ")");
  Bitset usable;
  for (const NodeId node :
       (counted_ & labelled()) - incoming_.UntoleratedNodes())
    usable.Insert(topology_.DomainOf(node));
  std::optional<Symbol> shut;
  for (const NodeId node : counted_& labelled()) {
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
