#include "rules/framework/neighbours.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "glog/logging.h"

namespace lodestone {

Neighbours::Neighbours(const Index& index, const NodeTally& tally,
                       const Symbol& key,
                       std::function<bool(const Pod&)> is_one)
    : nodes_(index.nodes()),
      key_(key),
      topology_(nodes_.topology(key)),
      tally_(tally),
      is_one_(std::move(is_one)) {}

Neighbours::Neighbours(const Index& index, const PodQuery& query,
                       const Symbol& key, const NodeSet* near)
    : Neighbours(index,
                 near ? index.CountNear(query, key, *near) : index.Count(query),
                 key, [query, &index](const Pod& pod) {
                   return query.Matches(pod, index.objects());
                 }) {}

Neighbours::Neighbours(const Index& index, const TermIndex::Entry& term)
    : Neighbours(index, term.second, term.first.topology_key,
                 [&term](const Pod& pod) {
                   return std::ranges::count(pod.spec->terms, term.first) > 0;
                 }) {}

NodeSet Neighbours::Near(const NodeSet& wanted) const {
  // For one node, a walk of its domain ends at the first that has such a pod.
  if (tally_.size() < 64 || wanted.size() != 1) return Near();
  for (const NodeId node : topology_.Around(*wanted.begin())) {
    if (tally_.contains(node)) return wanted;
  }
  return {};
}

std::vector<const Pod*> Neighbours::Around(NodeId node, size_t enough) const {
  NodeSet hosts = topology_.Around(node);
  for (const NodeId member : hosts) {
    if (!tally_.contains(member)) hosts.Erase(member);
  }
  std::vector<const Pod*> pods;
  for (const NodeId host : nodes_.ByName(hosts, enough)) {
    const auto earlier = std::ssize(pods);
    for (const Pod* pod : nodes_[host].pods) {
      if (is_one_(*pod)) pods.push_back(pod);
    }
    std::sort(pods.begin() + earlier, pods.end(),
              [](const Pod* a, const Pod* b) {
                return std::tie(a->name, a->ns) < std::tie(b->name, b->ns);
              });
    if (pods.size() >= enough) break;
  }
  return pods;
}

const Pod& Neighbours::Witness(NodeId node) const {
  const Pod*& witness = witnesses_[topology_.DomainOf(node)];
  if (!witness) witness = Around(node, 1).at(0);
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
