#include "engine/moves/bystanders.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "engine/moves/running_pod.h"
#include "index/savepoint.h"
#include "index/topology.h"
#include "index/traits.h"
#include "rules/framework/counted.h"

namespace lodestone {

std::vector<const SpreadConstraint*> SpreadRulesOf(const CompiledPod& pod) {
  std::vector<const SpreadConstraint*> constraints;
  pod.ForEachCounted([&](const Counted& counted) {
    if (counted.spread && counted.force != Counted::Force::kScore)
      constraints.push_back(counted.spread);
  });
  return constraints;
}

Bystanders::Bystanders(View& view, const std::vector<PodPtr>& pods)
    : view_(view), terms_(view.index().postings()) {
  for (const PodPtr& pod : pods) {
    if (!pod->spec->invalid.empty()) continue;
    const auto [entry, is_new] = groups_.try_emplace(pod->spec);
    Group& group = entry->second;
    if (is_new) ReadTerms(*pod, group);
    if (!group.terms.empty())
      group.members.push_back(
          {pod, view.nodes().Find(pod->node_name.view()).value()});
  }
}

// Mutual terms are left out: the mover's own check honours them.
void Bystanders::ReadTerms(const Pod& pod, Group& group) {
  const Decision decision = view_.Decide(pod);
  decision.incoming().ForEachCounted([&](const Counted& counted) {
    if (counted.mutual || counted.force == Counted::Force::kScore) return;
    group.terms.push_back({&group, counted.selector, counted.topology_key,
                           counted.aim == Counted::Aim::kEven});
  });
  for (const Term& term : group.terms) terms_.Insert(&term, *term.selector);
}

// `terms` are those of one group that select the mover.
void Bystanders::AddSamples(const std::vector<const Term*>& terms,
                            const Pod& mover, NodeId to,
                            std::vector<Sample>& samples) {
  const NodeTable& nodes = view_.nodes();
  const NodeId from = nodes.Find(mover.node_name.view()).value();
  const Group& group = *terms.front()->group;
  NodeSet near;
  bool spreads = false;
  for (const Term* term : terms) {
    const Topology& topology = nodes.topology(term->topology_key);
    spreads |= term->is_spread;
    if (term->is_spread) continue;
    // A pod that counted in no domain may end another's right to be the first
    // of its group.
    near |= topology.DomainOf(from) == kNoDomain ? nodes.all()
                                                 : topology.Around(from);
    near |= topology.Around(to);
  }

  const Decision decision = view_.Decide(*group.members.front().pod);
  const CompiledPod& model = decision.incoming();
  absl::flat_hash_map<absl::InlinedVector<int64_t, 6>, size_t> by_place;
  for (const auto& [pod, node] : group.members) {
    if (pod.get() == &mover || (!spreads && !near.Contains(node))) continue;
    // Away from the mover, a pod matters only by how its spread constraints see
    // it.
    absl::InlinedVector<int64_t, 6> place = {
        near.Contains(node) ? int64_t{node} : -1,
        model.AffineNodes().Contains(node),
        model.UntoleratedNodes().Contains(node)};
    for (const Term& term : group.terms) {
      if (term.is_spread)
        place.push_back(nodes.topology(term.topology_key).DomainOf(node));
      place.push_back(model.Selects(term.selector, *pod));
    }
    if (pod->spec->own_rules)
      pod->spec->own_rules->ForEachClause([&](const Clause& clause) {
        place.push_back(clause.RequiredAt(pod->AgeAt(view_.now())));
      });
    const auto [entry, is_new] =
        by_place.try_emplace(std::move(place), samples.size());
    if (is_new) samples.push_back({pod});
    ++samples[entry->second].count;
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
  std::ranges::sort(samples, [](const Sample& a, const Sample& b) {
    return a.pod->ns == b.pod->ns ? a.pod->name < b.pod->name
                                  : a.pod->ns < b.pod->ns;
  });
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

void Bystanders::NoteMoved(const PodPtr& moved) {
  for (Member& member : groups_[moved->spec].members) {
    if (member.pod->name == moved->name && member.pod->ns == moved->ns)
      member = {moved, view_.nodes().Find(moved->node_name.view()).value()};
  }
}

}  // namespace lodestone
