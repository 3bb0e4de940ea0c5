#include "index/pod_counts.h"

#include <algorithm>
#include <iterator>
#include <optional>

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
    return known->second->tally;
  }
  while (entries_.size() >= kMaxQueries || cells_ > kMaxCells) {
    Drop(std::prev(entries_.end()));
  }
  Entry& entry = entries_.emplace_front(Entry{query});
  by_query_.emplace(query, entries_.begin());
  by_selector_.Insert(&entry, *query.all_of.front());
  Build(entry);
  cells_ += entry.tally.size();
  return entry.tally;
}

void PodCounts::Build(Entry& entry) {
  std::optional<Anchor> rarest;
  for (const SelectorRef& selector : entry.query.all_of) {
    if (selector->labels.matches_nothing) return;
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
  if (rarest) {
    postings_.ForEach(*rarest, [&](const Pod& pod) {
      if (entry.query.Matches(pod, objects_)) {
        Adjust(entry.tally, *nodes_.Find(pod.node_name.view()), 1);
      }
    });
    return;
  }
  // It requires no label and names no namespace, so any pod may match.
  for (const NodeId node : nodes_.all()) {
    for (const Pod* pod : nodes_[node].pods) {
      if (entry.query.Matches(*pod, objects_)) Adjust(entry.tally, node, 1);
    }
  }
}

void PodCounts::Update(const Pod& pod, const Traits& traits, NodeId node,
                       int by) {
  for (Entry* entry : by_selector_.Find(pod, traits)) {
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
