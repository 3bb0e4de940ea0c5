#include "rules/framework/neighbours.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "glog/logging.h"

namespace lodestone {

Neighbours::Neighbours(const Subject& subject, const NodeTally& tally,
                       const Symbol& key, Predicate is_one)
    : nodes_(subject.nodes()),
      key_(key),
      topology_(nodes_.topology(key)),
      tally_(topology_, tally),
      is_one_(std::move(is_one)) {}

Neighbours::Neighbours(const Subject& subject, const PodQuery& query,
                       const Symbol& key)
    : Neighbours(subject, subject.index.Count(query), key,
                 [query, &objects = subject.index.objects()](const Pod& pod) {
                   return query.Matches(pod, objects);
                 }) {}

Neighbours::Neighbours(const Subject& subject, const TermIndex::Entry& term)
    : Neighbours(subject, term.second, term.first.topology_key,
                 [&term](const Pod& pod) {
                   return std::ranges::find(pod.spec->terms, term.first) !=
                          pod.spec->terms.end();
                 }) {}

const Pod& Neighbours::Witness(NodeId node) const {
  const DomainId domain = topology_.DomainOf(node);
  const Pod*& witness = witnesses_[domain];
  if (witness) return *witness;
  NodeSet members;
  members |= topology_.domains()[domain].nodes;
  for (const NodeId member : members& tally_.hosts()) {
    for (const Pod* pod : nodes_[member].pods) {
      if (is_one_(*pod) && (!witness || pod->name < witness->name))
        witness = pod;
    }
    if (witness) break;
  }
  CHECK(witness) << "a tally counts a pod that is not there";
  return *witness;
}

std::string Neighbours::DomainOf(NodeId node) const {
  const Symbol& value = topology_.domains()[topology_.DomainOf(node)].value;
  return key_.empty() ? absl::StrCat("node ", value.view())
                      : absl::StrCat(key_.view(), "=", value.view());
}

std::string Neighbours::DescribePresence(NodeId node,
                                         absl::string_view wanted) const {
  return absl::StrCat(Witness(node).FullName(), " matches ", wanted,
                      " and runs in ", DomainOf(node));
}

std::string Neighbours::DescribeAbsence(NodeId node,
                                        absl::string_view wanted) const {
  if (!labelled().Contains(node)) {
    return absl::StrCat("the node has no ", key_.view(), " label");
  }
  return absl::StrCat("no pod matching ", wanted, " runs in ", DomainOf(node));
}

}  // namespace lodestone
