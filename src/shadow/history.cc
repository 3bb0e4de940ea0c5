#include "shadow/history.h"

#include <algorithm>
#include <memory>

#include "engine/ledger.h"
#include "model/node.h"

namespace lodestone {
namespace {

Symbol NominationOf(const Pod& pod) {
  return pod.pending ? pod.pending->nominated_node : Symbol();
}

}  // namespace

bool BearsOnVerdicts(const Index::Change& change) {
  if (change.before == change.after) return false;
  const Kind kind = change.latest().kind;
  if (kind == Kind::kPod && change.after) {
    const auto& after = static_cast<const Pod&>(*change.after);
    if (!change.before) return !after.pending;
    const auto& before = static_cast<const Pod&>(*change.before);
    return before.uid != after.uid || before.node_name != after.node_name ||
           !LooksAlike(before, after) ||
           before.terminating != after.terminating ||
           before.preempted != after.preempted ||
           NominationOf(before) != NominationOf(after);
  }
  if (kind == Kind::kNode && change.before && change.after) {
    const auto& before = static_cast<const Node&>(*change.before);
    Node rest = static_cast<const Node&>(*change.after);
    rest.images = before.images;
    rest.troubles = before.troubles;
    return rest != before;
  }
  return IsReadByRules(kind);
}

void History::Add(const Index::Change& change, const Instant& at) {
  if (!change.before && !change.after) return;
  const Kind kind = change.latest().kind;
  if (kind == Kind::kPod) NoteWait(change, at);
  if (listing_[kind] || !BearsOnVerdicts(change)) return;
  Log& log = LogOf(kind);
  log.changes.emplace_back(at.uptime, change);
  if (log.changes.size() <= kMaxChanges) return;
  log.lost_until = std::max(log.lost_until, log.changes.front().first);
  log.changes.pop_front();
}

void History::NoteWait(const Index::Change& change, const Instant& at) {
  const PodPtr pod = std::static_pointer_cast<const Pod>(change.after);
  const auto* before = static_cast<const Pod*>(change.before.get());
  if (!pod || !pod->pending || !pod->spec->details.gates.empty()) {
    if (before && before->pending) waits_.erase({before->ns, before->name});
    return;
  }
  Wait& wait = waits_[{pod->ns, pod->name}];
  if (!wait.pod || wait.pod->uid != pod->uid) {
    // A pod that had a gate could not be scheduled until now.
    wait = {pod, at.uptime,
            before ? at.uptime : at.uptime - pod->AgeAt(at.wall)};
  }
  wait.is_whole &= !listing_[Kind::kPod] && LooksAlike(*wait.pod, *pod);
  wait.pod = pod;
}

void History::BeginList(Kind kind) {
  if (!std::exchange(listing_[kind], true) && IsReadByRules(kind))
    ++LogOf(kind).lists;
}

void History::EndList(Kind kind, Uptime at, const Index& index) {
  if (!std::exchange(listing_[kind], false) || !IsReadByRules(kind)) return;
  --LogOf(kind).lists;
  // A pod that comes after the first list is judged by what that showed.
  if (std::exchange(listed_[kind], true)) LogOf(kind).lost_until = at;
  if (kind != Kind::kPod) return;
  absl::erase_if(waits_, [&](const auto& entry) {
    return !index.FindPod(entry.first.first, entry.first.second);
  });
}

const History::Wait* History::WaitOf(const Pod& pod) const {
  const auto found = waits_.find({pod.ns, pod.name});
  return found == waits_.end() ? nullptr : &found->second;
}

std::optional<History::Changes> History::Since(const Log& log, Uptime time) {
  if (log.lists > 0 || log.lost_until >= time) return std::nullopt;
  Changes changes;
  for (auto each = log.changes.rbegin();
       each != log.changes.rend() && each->first >= time; ++each)
    changes.push_back(each->second);
  return changes;
}

}  // namespace lodestone
