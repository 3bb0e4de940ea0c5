#include "insight/simulate/backlog.h"

#include <optional>
#include <utility>

#include "insight/gangs.h"
#include "model/selector.h"

namespace lodestone {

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
  bool progress = false;
  const Pod* failed = nullptr;
  for (auto next = entries_.begin(); next != entries_.end();) {
    Entry& entry = next->second;
    const Pod& pod = *entry.pod;
    const bool tried = std::exchange(entry.tried, true);
    if ((tried && pass.untried_only) || (failed && FailsAlike(*failed, pod))) {
      ++next;
      continue;
    }
    if (!view.CheckStopped().ok()) break;
    const auto find = [&] {
      return FindPlacement(view, pod, CandidatesOf(view, pod, entry.only_node),
                           pass.resort);
    };
    std::optional<Placement> placement = find();
    if (!placement && pass.add_nodes && pass.add_nodes(pod)) placement = find();
    failed = placement ? nullptr : &pod;
    if (placement) place(entry, *std::move(placement));
    next = failed ? std::next(next) : entries_.erase(next);
    progress |= !failed;
  }
  return progress;
}

bool Backlog::Any(absl::FunctionRef<bool(const Pod&)> test) const {
  const Pod* last = nullptr;
  for (const auto& [rank, entry] : entries_) {
    if (last && FailsAlike(*last, *entry.pod)) continue;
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
