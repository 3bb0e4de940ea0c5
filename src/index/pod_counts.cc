#include "index/pod_counts.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <vector>

#include "model/kind.h"

namespace lodestone {

bool PodQuery::Matches(const Pod& pod, const ObjectStore& objects) const {
  if (skip_terminating && pod.terminating) return false;
  return std::ranges::all_of(all_of, [&](const SelectorRef& selector) {
    return objects.Selects(*selector, pod);
  });
}

const NodeTally& PodCounts::Get(const PodQuery& query) {
  if (const auto known = by_query_.find(query); known != by_query_.end()) {
    entries_.splice(entries_.begin(), entries_, known->second);
    known->second->idle = 0;
    return known->second->tally;
  }
  if (stopped_()) return scratch_ = {};
  while (entries_.size() >= kMaxQueries || cells_ > kMaxCells) {
    Drop(std::prev(entries_.end()));
  }
  Entry& entry = entries_.emplace_front(Entry{query, Build(query)});
  by_query_.emplace(query, entries_.begin());
  by_selector_.Insert(&entry, *query.all_of.front());

  cells_ += entry.tally.size();
  return entry.tally;
}

const NodeTally& PodCounts::GetNear(const PodQuery& query, const Symbol& key,
                                    const NodeSet& nodes) {
  if (by_query_.contains(query)) return Get(query);
  // A tally serves again, so it is built unless a scan is far cheaper.
  constexpr size_t kScansPerBuild = 16;
  const std::optional<Anchor> rarest = RarestAnchor(query);
  const size_t pods =
      rarest ? postings_.Estimate(*rarest) : objects_.Count(Kind::kPod);
  const auto domain = nodes_.SmallDomain(key, nodes, pods / kScansPerBuild);
  return domain ? scratch_ = Scan(query, *domain) : Get(query);
}

std::optional<Anchor> PodCounts::RarestAnchor(const PodQuery& query) const {
  std::optional<Anchor> rarest;
  for (const SelectorRef& selector : query.all_of) {
    if (selector->labels.matches_nothing) return std::make_optional<Anchor>();
    std::vector<Anchor> anchors = AnchorsOf(*selector);
    if (Anchor scope = NamespaceAnchorOf(*selector); !scope.empty()) {
      anchors.push_back(std::move(scope));
    }
    for (Anchor& anchor : anchors) {
      if (!rarest || postings_.Estimate(anchor) < postings_.Estimate(*rarest)) {
        rarest = std::move(anchor);
      }
    }
  }
  return rarest;
}

NodeTally PodCounts::Build(const PodQuery& query) const {
  const std::optional<Anchor> rarest = RarestAnchor(query);
  // Going node by node spares each pod the search for its node.
  if (!rarest || postings_.Estimate(*rarest) > objects_.Count(Kind::kPod) / 2) {
    return Scan(query, nodes_.all());
  }
  NodeTally tally;
  postings_.ForEach(*rarest, [&](const Pod& pod) {
    if (query.Matches(pod, objects_))
      ++tally[*nodes_.Find(pod.node_name.view())];
  });
  return tally;
}

NodeTally PodCounts::Scan(const PodQuery& query, const NodeSet& nodes) const {
  NodeTally tally;
  for (const NodeId node : nodes) {
    const auto count = std::ranges::count_if(
        nodes_[node].pods,
        [&](const Pod* pod) { return query.Matches(*pod, objects_); });
    if (count > 0) tally[node] = static_cast<int32_t>(count);
  }
  return tally;
}

void PodCounts::Update(const Pod& pod, const Traits& traits, NodeId node,
                       int by) {
  // No build looks at more pods than there are.
  const size_t most_idle = std::max<size_t>(objects_.Count(Kind::kPod), 64);
  for (Entry* entry : by_selector_.Find(pod, traits)) {
    if (++entry->idle > most_idle) {
      Drop(by_query_.at(entry->query));
      continue;
    }
    if (!entry->query.Matches(pod, objects_)) continue;
    cells_ -= entry->tally.size();
    Adjust(entry->tally, node, by);
    cells_ += entry->tally.size();
  }
}

void PodCounts::NamespaceChanged(const Labels& before, const Labels& after) {
  const auto affected = [&](const SelectorRef& selector) {
    return selector->namespace_selector.Matches(before) !=
           selector->namespace_selector.Matches(after);
  };
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    entry = std::ranges::any_of(entry->query.all_of, affected)
                ? Drop(entry)
                : std::next(entry);
  }
}

PodCounts::Entries::iterator PodCounts::Drop(Entries::iterator entry) {
  cells_ -= entry->tally.size();
  by_selector_.Erase(&*entry);
  by_query_.erase(entry->query);
  return entries_.erase(entry);
}

}  // namespace lodestone
