#include "rules/framework/skew.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "rules/node_affinity.h"
#include "rules/taint_toleration.h"

namespace lodestone {

NodeSet CountedNodes(const Subject& subject, const SpreadConstraint& constraint,
                     NodeSet nodes) {
  if (constraint.honor_node_affinity) nodes &= AffineNodes(subject);
  if (constraint.honor_taints) nodes -= UntoleratedNodes(subject);
  return nodes;
}

Skew::Skew(const Subject& subject, const SpreadConstraint& constraint,
           NodeSet eligible)
    : constraint_(constraint),
      topology_(subject.nodes().topology(constraint.topology_key)),
      counted_(CountedNodes(subject, constraint, std::move(eligible))),
      tally_(topology_, subject.index.Count(SpreadQuery(constraint)),
             &counted_) {
  const std::vector<DomainId>& occupied = tally_.occupied();
  if (std::ssize(occupied) >= constraint.min_domains &&
      occupied.size() == topology_.CountDomains(counted_)) {
    fewest_ = std::numeric_limits<int64_t>::max();
    for (const DomainId domain : occupied) {
      fewest_ = std::min<int64_t>(fewest_, tally_.CountIn(domain));
    }
  }
  const bool counts_self = subject.Selects(constraint.selector, subject.pod);
  limit_ = fewest_ + constraint.max_skew - (counts_self ? 1 : 0);
}

std::string Skew::Describe(NodeId node) const {
  const absl::string_view key = constraint_.topology_key.view();
  const DomainId domain = topology_.DomainOf(node);
  if (domain == kNoDomain)
    return absl::StrCat("the node has no ", key, " label");
  return absl::StrCat(key, "=", topology_.domains()[domain].value.view(),
                      " has ", tally_.CountIn(domain), " pod(s) matching ",
                      constraint_.selector->ToString(), "; the minimum is ",
                      fewest_, " and maxSkew is ", constraint_.max_skew);
}

}  // namespace lodestone
