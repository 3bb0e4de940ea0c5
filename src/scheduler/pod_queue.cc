#include "scheduler/pod_queue.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/functional/function_ref.h"
#include "engine/ledger.h"
#include "glog/logging.h"

namespace lodestone {

QueuedPod* PodQueue::Find(const PodRef& pod) {
  const auto found = entries_.find(std::pair(Symbol(pod.ns), pod.name));
  return found != entries_.end() && SameUid(found->second.pod->uid, pod.uid)
             ? &found->second
             : nullptr;
}

QueuedPod& PodQueue::Add(PodPtr pod) {
  QueuedPod& entry = entries_[{pod->ns, pod->name}];
  CHECK(entry.pod == nullptr) << pod->FullName();
  entry.pod = std::move(pod);
  SendToBack(entry);
  Enter(entry, State::kGated);
  return entry;
}

void PodQueue::Erase(QueuedPod& entry) {
  Leave(entry);
  entries_.erase(std::pair(entry.pod->ns, entry.pod->name));
}

void PodQueue::Move(QueuedPod& entry, State state, Uptime deadline) {
  Leave(entry);
  Enter(entry, state);
  deadlines_.Set(&entry, deadline);
}

PodQueue::Group& PodQueue::Park(QueuedPod& entry) {
  Leave(entry);
  Enter(entry, State::kUnschedulable);
  Group& group = groups_[LikenessOf(entry)];
  group.pods[entry.order] = &entry;
  return group;
}

PodQueue::Group* PodQueue::FindGroup(const Likeness& likeness) {
  const auto found = groups_.find(likeness);
  return found == groups_.end() ? nullptr : &found->second;
}

QueuedPod* PodQueue::Next() {
  is_turn_of_reserved_ =
      !reserved_.empty() && (active_.empty() || !is_turn_of_reserved_);
  if (is_turn_of_reserved_) return reserved_.begin()->second;
  return active_.empty() ? nullptr : active_.begin()->second;
}

void PodQueue::ForEach(absl::FunctionRef<void(QueuedPod&)> visit) {
  for (auto& [name, entry] : entries_) visit(entry);
}

void PodQueue::Reorder(
    absl::FunctionRef<std::pair<bool, int64_t>(const Pod&)> rank) {
  std::vector<std::tuple<std::pair<bool, int64_t>, uint64_t, QueuedPod*>>
      ranked;
  for (auto& [name, entry] : entries_)
    ranked.emplace_back(rank(*entry.pod), entry.order, &entry);
  std::ranges::sort(ranked);
  for (const auto& [place, order, entry] : ranked) {
    Leave(*entry);
    SendToBack(*entry);
    Enter(*entry, entry->state);
  }
}

void PodQueue::Leave(QueuedPod& entry) {
  --counts_[static_cast<size_t>(entry.state)];
  deadlines_.Set(&entry, kNever);
  if (entry.state == State::kActive) active_.erase(RankOf(entry));
  if (entry.state == State::kReserved) reserved_.erase(entry.order);
  if (entry.state == State::kAwaitingClaims) awaiting_claims_.erase(&entry);
  if (entry.state != State::kUnschedulable) return;
  const auto group = groups_.find(LikenessOf(entry));
  CHECK(group != groups_.end() && group->second.pods.erase(entry.order) == 1)
      << entry.pod->FullName();
  if (group->second.pods.empty()) groups_.erase(group);
}

void PodQueue::Enter(QueuedPod& entry, State state) {
  entry.state = state;
  entry.serial = ++counter_;
  ++counts_[static_cast<size_t>(state)];
  if (state == State::kActive) active_[RankOf(entry)] = &entry;
  if (state == State::kReserved) reserved_[entry.order] = &entry;
  if (state == State::kAwaitingClaims) awaiting_claims_.insert(&entry);
}

}  // namespace lodestone
