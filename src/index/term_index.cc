
#include "index/term_index.h"

#include <algorithm>

#include "index/traits.h"

namespace lodestone {
namespace {

bool Repels(const AffinityTerm& term) {
  return term.type == AffinityTerm::Type::kRequiredAntiAffinity;
}

}  // namespace

void TermIndex::Update(const Pod& pod, NodeId node, int by) {
  for (const AffinityTerm& term : pod.spec->terms) {
    const auto [entry, is_new] = entries_.try_emplace(term);
    Adjust(entry->second, node, by);
    if (!is_new && !entry->second.empty()) continue;
    Terms& terms =
        Repels(term)
            ? repelling_.try_emplace(term.topology_key, postings_).first->second
            : scoring_;
    if (is_new) {
      terms.Insert(&*entry, *term.selector);
      continue;
    }
    terms.Erase(&*entry);
    entries_.erase(entry);
    if (Repels(term) && terms.size() == 0) repelling_.erase(term.topology_key);
  }
}

TermIndex::Entries TermIndex::Repelling(const Pod& pod,
                                        const NodeSet& nodes) const {
  if (repelling_.empty()) return {};
  Entries found;
  const Traits traits = TraitsOf(pod);
  for (const auto& [key, terms] : repelling_) {
    // One domain's pods may be far fewer than the terms that select this pod.
    const auto domain =
        nodes_.SmallDomain(key, nodes, terms.Estimate(pod, traits));
    if (!domain) {
      const Entries candidates = terms.Find(pod, traits);
      found.insert(found.end(), candidates.begin(), candidates.end());
      continue;
    }
    for (const NodeId node : *domain) {
      for (const Pod* carrier : nodes_[node].pods) {
        for (const AffinityTerm& term : carrier->spec->terms) {
          if (Repels(term) && term.topology_key == key)
            found.push_back(&*entries_.find(term));
        }
      }
    }
  }
  std::sort(found.begin(), found.end());
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return OnlySelecting(pod, found);
}

TermIndex::Entries TermIndex::Scoring(const Pod& pod) const {
  return OnlySelecting(pod, scoring_.Find(pod, TraitsOf(pod)));
}

TermIndex::Entries TermIndex::OnlySelecting(const Pod& pod,
                                            const Entries& entries) const {
  Entries selecting;
  for (const Entry* entry : entries) {
    if (objects_.Selects(*entry->first.selector, pod))
      selecting.push_back(entry);
  }
  return selecting;
}

}  // namespace lodestone
