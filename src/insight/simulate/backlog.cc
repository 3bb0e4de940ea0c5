#include "insight/simulate/backlog.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "insight/gangs.h"
#include "model/selector.h"
#include "rules/framework/evaluate.h"

namespace lodestone {

namespace {

// How many failed pods are tried again after each placement. The others wait
// for the next pass.
constexpr size_t kMaxWoken = 16;

}  // namespace

Candidates CandidatesOf(const View& view, const Pod& pod,
                        const Symbol& only_node) {
  Candidates candidates = Candidates::ForNew(view, pod);
  if (!only_node.empty())
    candidates.nodes = view.nodes().Matching(NodeTerm::Named(only_node));
  return candidates;
}

void Backlog::Add(View& view, Entry entry) {
  const Pod& pod = *entry.pod;
  if (view.index().FindPod(pod.ns, pod.name) != &pod) JoinGang(view, pod);
  // A pod that the simulation made is younger than any of the cluster's.
  const int64_t created = pod.created == 0 ? INT64_MAX : pod.created;
  entries_[{-int64_t{pod.spec->priority}, created, arrivals_++}] =
      std::move(entry);
}

bool Backlog::Schedule(View& view, const Pass& pass,
                       absl::FunctionRef<void(const Entry&, Placement)> place) {
  const auto find = [&](const Entry& entry) {
    return FindPlacement(view, *entry.pod,
                         CandidatesOf(view, *entry.pod, entry.only_node),
                         pass.fallback);
  };
  bool progress = false;
  // The first of each run of pods that have failed alike.
  std::vector<decltype(entries_)::iterator> failed;
  bool last_failed = false;
  bool skips_tried = pass.untried_only;
  auto next = entries_.begin();
  // As in the loop, an earlier pod that a change has helped goes next.
  const auto wake = [&](absl::FunctionRef<bool(const Pod&)> may_be_helped) {
    for (size_t i = 0; i < std::min(failed.size(), kMaxWoken); ++i) {
      const Entry& earlier = failed[i]->second;
      if (!may_be_helped(*earlier.pod)) continue;
      if (!find(earlier)) {
        GatherRoom(view, *earlier.pod);
        continue;
      }
      skips_tried = last_failed = false;
      next = failed[i];
      failed.resize(i);
    }
  };
  while (next != entries_.end() && view.CheckStopped().ok()) {
    const auto current = next++;
    Entry& entry = current->second;
    if (std::exchange(entry.tried, true) && skips_tried) continue;
    const bool is_hopeless =
        last_failed && FailsAlike(view, *failed.back()->second.pod, *entry.pod);
    std::optional<Placement> placement =
        is_hopeless ? std::nullopt : find(entry);
    if (!placement && !is_hopeless && pass.add_nodes &&
        pass.add_nodes(*entry.pod))
      placement = find(entry);
    last_failed = !placement;
    const bool was_nominated = !Nomination::Of(*entry.pod).node.empty();
    if (!placement) {
      entry.pod = ClearNomination(view, entry.pod);
      if (!is_hopeless)
        GatherRoom(view, *failed.emplace_back(current)->second.pod);
      if (was_nominated) wake([](const Pod& /*earlier*/) { return true; });
      continue;
    }
    const PodPtr placed = entry.pod->On(placement->node);
    const bool frees_room = !placement->victims.empty() ||
                            !placement->leaving.empty() || was_nominated ||
                            !placed->spec->gang.name.empty();
    place(entry, *std::move(placement));
    next = entries_.erase(current);
    progress = true;
    // A gang's members are bound together.
    if (std::ranges::any_of(view.index().gangs().Of(*placed).pending,
                            [&](const Pod* member) {
                              return view.index().FindAssumed(*member);
                            }))
      continue;
    wake([&](const Pod& earlier) {
      return frees_room ||
             InfluenceOf(view.Decide(earlier).incoming(), AllRules(), *placed)
                 .helps;
    });
  }
  return progress;
}

bool Backlog::Any(const View& view,
                  absl::FunctionRef<bool(const Pod&)> test) const {
  const Pod* last = nullptr;
  for (const auto& [rank, entry] : entries_) {
    if (last && FailsAlike(view, *last, *entry.pod)) continue;
    last = entry.pod.get();
    if (test(*last)) return true;
  }
  return false;
}

std::vector<int> Backlog::TakeAll() {
  std::vector<int> ids;
  ids.reserve(entries_.size());
  for (const auto& [rank, entry] : entries_) ids.push_back(entry.id);
  entries_.clear();
  return ids;
}

}  // namespace lodestone
