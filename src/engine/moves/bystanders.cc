#include "engine/moves/bystanders.h"

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <utility>

#include "engine/moves/running_pod.h"
#include "index/savepoint.h"
#include "index/topology.h"
#include "index/traits.h"
#include "rules/framework/counted.h"
#include "rules/framework/skew.h"

namespace lodestone {
namespace {

bool ComesFirst(const PodPtr& a, const PodPtr& b) {
  return std::tie(a->ns, a->name) < std::tie(b->ns, b->name);
}

}  // namespace

Bystanders::Bystanders(View& view, const std::vector<PodPtr>& pods)
    : view_(view), terms_(view.index().postings()) {
  for (const PodPtr& pod : pods) Add(pod);
}

Bystanders::Group& Bystanders::GroupFor(const PodPtr& pod) {
  const auto [entry, is_new] = groups_.try_emplace(pod->spec);
  Group& group = entry->second;
  if (!is_new || !pod->spec->invalid.empty()) return group;
  group.model = pod;
  view_.Decide(*pod).incoming().ForEachCounted([&](const Counted& counted) {
    // The mover's own check honours a mutual term.
    if (counted.mutual || counted.force == Counted::Force::kScore) return;
    Term term{&group, counted.selector, counted.topology_key,
              counted.aim == Counted::Aim::kEven};
    if (counted.spread) term.spread = *counted.spread;
    group.terms.push_back(std::move(term));
  });
  for (const Term& term : group.terms) terms_.Insert(&term, *term.selector);
  return group;
}

void Bystanders::Add(const PodPtr& pod) {
  Group& group = GroupFor(pod);
  if (group.terms.empty()) return;
  const NodeId node = view_.nodes().Find(pod->node_name.view()).value();
  const Decision decision = view_.Decide(*pod);
  const CompiledPod& own = decision.incoming();
  std::vector<int32_t> likeness = {own.AffineNodes().Contains(node),
                                   own.UntoleratedNodes().Contains(node)};
  for (const Term& term : group.terms) {
    if (term.compares_domains)
      likeness.push_back(
          view_.nodes().topology(term.topology_key).DomainOf(node));
    likeness.push_back(own.Selects(term.selector, *pod));
  }
  if (const auto& rules = pod->spec->own_rules) {
    rules->ForEachClause([&](const Clause& clause) {
      likeness.push_back(own.Requires(clause));
    });
  }
  const auto [entry, is_new] =
      group.by_likeness.try_emplace(std::move(likeness), group.peers.size());
  if (is_new) group.peers.push_back({node});
  std::vector<Member>& members = group.peers[entry->second].members;
  members.insert(
      std::ranges::upper_bound(members, pod, ComesFirst, &Member::pod),
      {pod, node});
  homes_[{pod->ns, pod->name}] = {&group, entry->second};
}

void Bystanders::NoteMoved(const PodPtr& moved) {
  if (const auto home = homes_.extract({moved->ns, moved->name})) {
    const auto [group, position] = home.mapped();
    std::vector<Member>& members = group->peers[position].members;
    members.erase(
        std::ranges::lower_bound(members, moved, ComesFirst, &Member::pod));
  }
  Add(moved);
}

// The nodes on which a pod with `term`, which selects the mover, may notice the
// move.
NodeSet Bystanders::Reach(const Term& term, NodeId from, NodeId to) {
  const Topology& topology = view_.nodes().topology(term.topology_key);
  // A pod that counted in no domain may end another's right to be the first of
  // its group.
  bool everywhere =
      term.compares_domains || topology.DomainOf(from) == kNoDomain;
  // Of other domains, a spread constraint reads only the lowest count.
  if (term.spread)
    everywhere = Skew(view_.Decide(*term.group->model).incoming(), *term.spread)
                     .tally()
                     .MoveMayChangeFewest(from, to);
  if (everywhere) return view_.nodes().all();
  NodeSet nodes = topology.Around(from);
  nodes |= topology.Around(to);
  return nodes;
}

// `terms` are those of one group that select the mover.
void Bystanders::AddSamples(const std::vector<const Term*>& terms,
                            const Pod& mover, NodeId to,
                            std::vector<Sample>& samples) {
  const NodeId from = view_.nodes().Find(mover.node_name.view()).value();
  const Group& group = *terms.front()->group;
  // Each node of `near` is sampled. In `compared`, one pod stands for its
  // peers.
  NodeSet near;
  NodeSet compared;
  for (const Term* term : terms)
    (term->compares_domains ? compared : near) |= Reach(*term, from, to);

  const bool any_near = !near.empty();
  for (const auto& [first_node, members] : group.peers) {
    const bool is_compared = compared.Contains(first_node);
    if (!is_compared && !any_near) continue;
    absl::flat_hash_map<NodeId, Sample> by_node;
    Sample rest;
    for (const auto& [pod, node] : members) {
      if (pod.get() == &mover) continue;
      Sample& sample = near.Contains(node) ? by_node[node] : rest;
      if (sample.count++ == 0) sample.pod = pod;
    }
    for (const auto& [node, sample] : by_node) samples.push_back(sample);
    if (is_compared && rest.pod) samples.push_back(rest);
  }
}

Bystanders::Effect Bystanders::EffectOf(const Pod& mover, NodeId to) {
  absl::flat_hash_map<const Group*, std::vector<const Term*>> selecting;
  for (const Term* term : terms_.Find(mover, TraitsOf(mover))) {
    if (view_.objects().Selects(*term->selector, mover))
      selecting[term->group].push_back(term);
  }
  std::vector<Sample> samples;
  for (const auto& [group, terms] : selecting)
    AddSamples(terms, mover, to, samples);
  std::ranges::sort(samples, ComesFirst, &Sample::pod);
  std::vector<Misfit> before;
  before.reserve(samples.size());
  for (const Sample& sample : samples)
    before.push_back(Misfit::Of(view_, *sample.pod));

  const Savepoint moved(view_.index());
  view_.index().Upsert(mover.On(view_.nodes()[to].name));
  Effect effect;
  for (size_t i = 0; i < samples.size(); ++i) {
    const Misfit after = Misfit::Of(view_, *samples[i].pod);
    if (after.BreaksMoreThan(before[i])) return {samples[i].pod};
    effect.shortfall +=
        samples[i].count * (after.shortfall - before[i].shortfall);
  }
  return effect;
}

}  // namespace lodestone
